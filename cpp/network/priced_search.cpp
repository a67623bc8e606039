#include "network/priced_search.hpp"

#include <algorithm>
#include <list>
#include <optional>
#include <utility>

#include "network/repricing.hpp"

namespace exactpgm::network {
namespace {

// A beam has this share of the width. It finds little unless the search covered so much of the gap.
constexpr double kBeam = 1.0 / 64, kCoveredForABeam = 0.35;
// New prices get this share of the work on states, as soon as it comes to so many set-ups.
constexpr double kForPrices = 0.5, kLeastSetUps = 4;
// Earlier prices stay in use while they drop this share of a layer.
constexpr double kLeastDropped = 0.1;

}  // namespace

class PricedSearch::Run {
public:
    explicit Run(const PricedSearch& search)
        : search_(search),
          resources_(search.resources_),
          layers_({0, 0, 0, search.bound_, {}, 0}, resources_),
          moves_(search.moves_),
          set_up_work_(search.set_up_work_) {}

    const Layers<PricedState>& layers() const { return layers_; }

    void advance(std::size_t width, double limit) {
        // The next layer takes about as much work as the last did for each state.
        const double credit = credit_ + kForPrices * work_a_state_ * layers_.last().size();
        if (credit > kLeastSetUps * set_up_work_) {
            const double began = resources_.monitor.work();
            reprice(limit, credit - set_up_work_);
            credit_ -= resources_.monitor.work() - began;
        }
        const std::size_t states = layers_.last().size();
        if (!states) return;
        const double began = resources_.monitor.work();
        moves_->suit(layers_.last(), limit);
        layers_.advance(width, limit, [&](auto some, std::uint32_t index, auto& dealer) {
            moves_->expand(some, index, dealer);
        });
        std::erase_if(earlier_, [&](Ledger& ledger) {
            const double before = layers_.last().size();
            revise(ledger, limit);
            return layers_.last().size() >= (1 - kLeastDropped) * before;
        });
        credit_ += kForPrices * (resources_.monitor.work() - began);
        work_a_state_ = (resources_.monitor.work() - began) / states;
    }

private:
    // Returns the most that a state which is left may still waste.
    double revise(Ledger& ledger, double limit) {
        std::vector<double> least(resources_.threads, with_round_off(limit));
        layers_.revise(limit, [&](std::span<PricedState> states, int thread) {
            double work = 0, own = least[thread];
            for (PricedState& state : states) {
                const double bound =
                    state.cost + ledger.account_of(state.placed, thread, work).rest;
                state.bound = std::max(state.bound, bound);
                own = std::min(own, bound);
            }
            least[thread] = own;
            resources_.monitor.spend(work);
        });
        return with_round_off(limit) - std::ranges::min(least);
    }

    void reprice(double limit, double work) {
        if (!relaxation_) relaxation_ = search_.root_;
        const auto prices = prices_for(layers_.last(), *relaxation_, limit, work, resources_);
        if (!prices) return void(credit_ = -kInfinity);
        const double began = resources_.monitor.work();
        Ledger ledger(*prices, limit, resources_.threads);
        const double room = revise(ledger, limit);
        const Families& families = *prices->families;
        Flags kept(families.size());
        for (int f = 0; f < families.size(); ++f)
            kept[f] = prices->waste(f) <= room + ledger.slack();
        // The dearest is mostly the empty set, with which every sample has some ending.
        for (int v = 0; v < families.variables; ++v) kept[families.starts[v + 1] - 1] = true;
        relaxation_->keep_only(kept);
        relaxation_->tidy();
        earlier_.push_front(moves_->ledger());
        moves_ = std::make_shared<PricedMoves>(*prices, std::move(ledger), room, resources_);
        set_up_work_ = resources_.monitor.work() - began;
    }

    const PricedSearch& search_;
    Resources& resources_;
    Layers<PricedState> layers_;
    std::shared_ptr<PricedMoves> moves_;
    std::list<Ledger> earlier_;
    std::optional<Relaxation> relaxation_;
    // What new prices take besides the linear programme, and the work that they are owed.
    double set_up_work_, credit_ = 0;
    double work_a_state_ = 0;
};

PricedSearch::PricedSearch(Relaxation root, Findings& findings, Resources& resources)
    : findings_(findings), resources_(resources), root_(std::move(root)) {
    const double threshold = findings.threshold();
    root_.keep_span_cuts(threshold, resources.monitor);
    const double began = resources.monitor.work();
    const SpanPrices prices = root_.span_prices(resources.monitor);
    bound_ = prices.bound;
    if (bound_ <= threshold) {
        Ledger ledger(prices, threshold, resources.threads);
        bound_ -= ledger.slack();
        const double room = with_round_off(threshold) - bound_;
        moves_ = std::make_shared<PricedMoves>(prices, std::move(ledger), room, resources);
    }
    set_up_work_ = resources.monitor.work() - began;
}

double PricedSearch::run(std::size_t width, double work) {
    if (!moves_) return bound_;
    const Monitor& monitor = resources_.monitor;
    const double began = monitor.work(), threshold = findings_.threshold();
    const auto beam = static_cast<std::size_t>(kBeam * width + 2);
    const Families& families = findings_.families();
    Run run(*this);
    const Layers<PricedState>& layers = run.layers();
    for (int size = 0; size < families.variables && !layers.last().empty(); ++size) {
        // With the proof lost, only the bound is sought, until a narrow beam can seek a network.
        const double reached = std::min(layers.least_dropped(), threshold);
        const bool is_near = reached - bound_ > kCoveredForABeam * (threshold - bound_);
        if (monitor.work() - began > work || (reached < threshold && layers.last().size() <= beam))
            width = beam;
        run.advance(width, width == beam && is_near ? threshold : reached);
        if (monitor.stopped()) return bound_;
        findings_.raise_bound(layers.bound());
    }
    if (!layers.last().empty()) findings_.offer(families, layers.network(families));
    return layers.least_dropped();
}

}  // namespace exactpgm::network
