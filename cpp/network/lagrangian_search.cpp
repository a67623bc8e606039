#include "network/lagrangian_search.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "network/options.hpp"
#include "network/reoptimisation.hpp"

namespace exactpgm::network {

class LagrangianSearch::Run {
public:
    explicit Run(const LagrangianSearch& search)
        : search_(search),
          resources_(search.resources_),
          layers_({0, 0, 0, search.bound_, {}, 0}, resources_),
          moves_(search.moves_),
          set_up_work_(search.set_up_work_) {}

    const Layers<LagrangianState>& layers() const { return layers_; }

    void advance(std::size_t width, double limit) {
        // The next layer takes about as much work as the last did for each state.
        const double allowance =
            allowance_ + options.reoptimise_share * work_a_state_ * layers_.last().size();
        if (allowance > options.reoptimise_set_ups * set_up_work_) {
            const double began = resources_.monitor.work();
            reoptimise(limit, allowance - set_up_work_);
            allowance_ -= resources_.monitor.work() - began;
        }
        const std::size_t states = layers_.last().size();
        if (!states) return;
        const double began = resources_.monitor.work();
        moves_->suit(layers_.last(), limit);
        layers_.advance(width, limit, [&](auto some, std::uint32_t index, auto& dealer) {
            moves_->expand(some, index, dealer);
        });
        allowance_ += options.reoptimise_share * (resources_.monitor.work() - began);
        work_a_state_ = (resources_.monitor.work() - began) / states;
    }

private:
    // Returns the widest gap between the limit and a state that is left.
    double revise(LagrangianBound& heuristic, double limit) {
        std::vector<double> least(resources_.lanes(), with_round_off(limit));
        layers_.revise(limit, [&](std::span<LagrangianState> states, int lane) {
            double work = 0, lowest = least[lane];
            for (LagrangianState& state : states) {
                const double bound =
                    state.cost + heuristic.prefix_of(state.placed, lane, work).rest;
                state.bound = std::max(state.bound, bound);
                lowest = std::min(lowest, bound);
            }
            least[lane] = lowest;
            resources_.monitor.spend(work);
        });
        return with_round_off(limit) - std::ranges::min(least);
    }

    void reoptimise(double limit, double work) {
        if (!relaxation_) relaxation_ = search_.root_;
        const auto duals = duals_for(layers_.last(), *relaxation_, limit, work, resources_);
        if (!duals) return void(allowance_ = -kInfinity);
        const double began = resources_.monitor.work();
        LagrangianBound heuristic(*duals, limit, resources_.lanes());
        const double gap = revise(heuristic, limit);
        const Families& families = *duals->families;
        Flags kept(families.size());
        for (int f = 0; f < families.size(); ++f)
            kept[f] = duals->reduced_cost(f) <= gap + heuristic.slack();
        // The dearest is mostly the empty set, with which every sample has some ending.
        for (int v = 0; v < families.variables; ++v) kept[families.starts[v + 1] - 1] = true;
        relaxation_->keep_only(kept);
        relaxation_->tidy();
        moves_ = std::make_shared<LagrangianMoves>(*duals, std::move(heuristic), gap, resources_);
        set_up_work_ = resources_.monitor.work() - began;
    }

    const LagrangianSearch& search_;
    Resources& resources_;
    Layers<LagrangianState> layers_;
    std::shared_ptr<LagrangianMoves> moves_;
    std::optional<Relaxation> relaxation_;
    // What new dual values take besides the linear programme, and the work that they are owed.
    double set_up_work_, allowance_ = 0;
    double work_a_state_ = 0;
};

LagrangianSearch::LagrangianSearch(Relaxation root, Findings& findings, Resources& resources)
    : findings_(findings), resources_(resources), root_(std::move(root)) {
    const double threshold = findings.threshold();
    const double began = resources.monitor.work();
    const SpanDuals duals = root_.span_duals(resources.monitor);
    bound_ = duals.bound;
    if (bound_ <= threshold) {
        LagrangianBound heuristic(duals, threshold, resources.lanes());
        bound_ -= heuristic.slack();
        const double gap = with_round_off(threshold) - bound_;
        moves_ = std::make_shared<LagrangianMoves>(duals, std::move(heuristic), gap, resources);
    }
    set_up_work_ = resources.monitor.work() - began;
}

double LagrangianSearch::run(std::size_t width, double work) {
    if (!moves_) return bound_;
    const Monitor& monitor = resources_.monitor;
    const double began = monitor.work(), threshold = findings_.threshold();
    const auto beam = static_cast<std::size_t>(options.beam_width * width + 2);
    const Families& families = findings_.families();
    Run run(*this);
    const Layers<LagrangianState>& layers = run.layers();
    for (int size = 0; size < families.variables && !layers.last().empty(); ++size) {
        // With the proof lost, only the bound is sought, until a narrow beam can seek a network.
        const double reached = std::min(layers.least_dropped(), threshold);
        const bool is_near = reached - bound_ > options.beam_coverage * (threshold - bound_);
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
