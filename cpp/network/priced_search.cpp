#include "network/priced_search.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace exactpgm::network {
namespace {

constexpr double kWorkAVariable = 14, kWorkACut = 9, kWorkAList = 40, kWorkToFile = 130;
// Each shelf is for this share of the waste of the last, and is made if it holds far fewer.
constexpr int kShelves = 6;
constexpr double kNextShelf = 0.5, kMostOfAShelf = 0.3;
// Of each layer, to choose between tries and lists.
constexpr std::size_t kSample = 16;
// A beam has this share of the width. It finds little unless the search covered so much of the gap.
constexpr double kBeam = 1.0 / 64, kCoveredForABeam = 0.35;

int last_of(Wide set) {
    return set >> 64 ? 127 - std::countl_zero(Word(set >> 64)) : 63 - std::countl_zero(Word(set));
}

double slack_for(const SpanPrices& prices, double threshold) {
    double size = threshold;
    for (const SpanCut& cut : prices.cuts)
        size += cut.price * (cut.labels.size() - std::ranges::count(cut.labels, 0));
    return 1e-12 * size + 1e-9;
}

// What follows from a set of variables, worked out member by member from the highest down. Each
// stage is kept, since the next set mostly begins alike.
template <class Stage>
class Stages {
public:
    Stages(int variables, Stage first) : members_(variables + 1), stages_(variables + 1) {
        stages_[0] = std::move(first);
    }

    // `add(stage, member, higher)` brings in one more member.
    template <class Add>
    const Stage& of(Wide set, const Add& add) {
        int depth = 0;
        for (Wide higher = 0; higher != set; higher |= only(members_[depth])) {
            const int v = last_of(set ^ higher);
            if (++depth <= known_ && members_[depth] == v) continue;
            known_ = depth;
            add(stages_[depth] = stages_[depth - 1], members_[depth] = v, higher);
        }
        return stages_[depth];
    }

private:
    int known_ = 0;
    std::vector<int> members_;
    std::vector<Stage> stages_;
};

}  // namespace

// Of two starts that tie, the one that is kept must be open to the endings of both.
void PricedSearch::State::absorb(const State& other) {
    if (with_round_off(cost) < other.cost) return;
    if (with_round_off(other.cost) < cost) return void(*this = other);
    const double least = std::min(bound, other.bound);
    if (other.cost < cost) *this = other;
    bound = least;
    waits = 0;
}

PricedSearch::PricedSearch(const SpanPrices& prices, Findings& findings, Resources& resources)
    : findings_(findings),
      resources_(resources),
      families_(prices.families),
      slack_(slack_for(prices, findings.threshold())),
      bound_(prices.bound - slack_),
      cheapest_(prices.cheapest),
      cuts_of_(families_->variables) {
    const Families& families = *families_;
    std::vector<int> filed;
    for (int v = 0; v < families.variables; ++v) {
        double least = kInfinity;
        for (const int f : families.of(v)) {
            choices_.push_back({families.cost[f], least});
            if (!prices.alive[f]) continue;
            least = std::min(least, prices.priced[f]);
            filed.push_back(f);
        }
    }
    // For a variable that has no family among those placed.
    choices_.push_back({kInfinity, -kInfinity});
    double waste = with_round_off(findings.threshold()) - bound_;
    for (int shelf = 0; shelf < kShelves; ++shelf, waste *= kNextShelf) {
        std::erase_if(filed, [&](int f) {
            return prices.priced[f] - cheapest_[families.child[f]] > waste + slack_;
        });
        if (shelf > 0 && filed.size() > kMostOfAShelf * shelves_.back().trie.size()) continue;
        std::vector<std::vector<Listed>> lists(families.variables);
        for (const int f : filed) {
            Wide parents = 0;
            families.for_each_parent(f, [&](int parent) { parents |= only(parent); });
            lists[families.child[f]].push_back({parents, families.cost[f], f});
        }
        shelves_.push_back({waste, ParentTrie(families, filed), std::move(lists)});
        resources.monitor.spend(kWorkToFile * filed.size());
    }
    for (const SpanCut& cut : prices.cuts) {
        std::vector<Wide> outside(cut.joins->size());
        for (int v = 0; v < families.variables; ++v) {
            if (!cut.labels[v]) continue;
            cuts_of_[v].push_back(static_cast<int>(cuts_.size()));
            for (int span = 0; span < std::ssize(outside); ++span)
                outside[span] |= cut.holds(span, v) ? 0 : only(v);
        }
        cuts_.push_back({cut, std::move(outside)});
    }
    resources.monitor.spend(10.0 * families.size());
}

class alignas(64) PricedSearch::Expander {
public:
    explicit Expander(const PricedSearch& search)
        : search_(search),
          families_(*search.families_),
          everything_(~Wide{0} >> (128 - families_.variables)),
          accounts_(families_.variables, opening()) {
        for (const Shelf& shelf : search.shelves_) {
            std::vector<int> best(families_.variables, families_.size());
            shelf.trie.lower_by_empty_sets(best.data());
            best_.emplace_back(families_.variables, std::move(best));
        }
    }

    void expand(const State& state, std::uint32_t index, Layers<State>::Dealer& dealer) {
        const Account& account = account_of(state);
        double bound = state.cost + account.rest;
        const double room = dealer.limit() - bound;
        const std::vector<int>& best = best_families(state, account, room);
        const Wide left = everything_ ^ state.placed;
        const int last = state.step.family < 0 ? 0 : families_.child[state.step.family];
        Wide waits = 0;
        moves_.clear();
        for_each_in(left, [&](int v) {
            const int f = best[v];
            const auto [cost, least_before] = search_.choices_[f];
            const double least = search_.cheapest_[v], earned = account.earnings[v];
            const double now = cost - earned - least;
            const double best_cost = families_.cost[families_.starts[v]];
            const double later = std::max({least_before, best_cost - earned, least}) - least;
            // A family that wastes too much now only wastes more later.
            if (now > room) {
                bound += std::min(now, later);
            } else if ((state.waits & only(v)) && !families_.has_parent(f, last)) {
                waits |= only(v);
                bound += later;
            } else {
                const double sure = std::min(now, later);
                moves_.push_back({v, f, now - sure, later - sure});
                bound += sure;
            }
            work += kWorkAVariable;
        });
        std::ranges::sort(moves_, {}, [](const Move& move) { return move.now - move.later; });
        for (const auto [v, f, now, later] : moves_) {
            const double cost = state.cost + search_.choices_[f].cost;
            dealer.deal({state.placed | only(v), waits, cost, bound + now, {index, f}});
            bound += later;
            waits |= only(v);
        }
    }

    // Whether these states find their families sooner in the lists than in the tries.
    bool is_for_lists(std::span<const State> states, double limit) {
        double lead = 0;
        for (const State& state : states) {
            const Account& account = account_of(state);
            for (const bool way : {true, false}) {
                const double before = work;
                by_lists = way;
                best_families(state, account, limit - state.cost - account.rest);
                lead += way ? before - work : work - before;
            }
        }
        return lead > 0;
    }

    bool by_lists = false;
    double work = 0;

private:
    struct Account {
        std::vector<std::uint16_t> spans;
        // What each variable earns if it comes next.
        std::vector<double> earnings;
        // What the others cost if none wastes anything.
        double rest;
    };
    // A variable, its family, and what it adds to the bound if it takes that now or waits.
    struct Move {
        int variable, family;
        double now, later;
    };

    Account opening() const {
        Account account{std::vector<std::uint16_t>(search_.cuts_.size()),
                        std::vector<double>(families_.variables), search_.bound_};
        for (const auto& [cut, outside] : search_.cuts_) {
            for_each_in(outside[0], [&](int v) { account.earnings[v] += cut.price; });
        }
        return account;
    }

    const Account& account_of(const State& state) {
        return accounts_.of(state.placed, [&](Account& own, int v, Wide) { place(v, own); });
    }

    // Each variable's cheapest family among those placed, unless that wastes more than `room`.
    const std::vector<int>& best_families(const State& state, const Account& account, double room) {
        std::size_t s = best_.size() - 1;
        while (s > 0 && search_.shelves_[s].waste < room) --s;
        const Shelf& shelf = search_.shelves_[s];
        if (!by_lists) {
            return best_[s].of(state.placed, [&](std::vector<int>& best, int v, Wide higher) {
                work += shelf.trie.lower_by(v, higher, best.data());
            });
        }
        listed_best_.assign(families_.variables, families_.size());
        const Wide left = everything_ ^ state.placed;
        for_each_in(left, [&](int v) {
            // Waste is never negative, so no cheaper family has its parents placed.
            const double least = search_.cheapest_[v] + account.earnings[v];
            const auto& list = shelf.lists[v];
            const auto first =
                std::ranges::lower_bound(list, least - search_.slack_, {}, &Listed::cost);
            const auto found = std::find_if(first, list.end(), [&](const Listed& listed) {
                return !(listed.parents & left) || listed.cost > least + room;
            });
            if (found != list.end() && !(found->parents & left)) listed_best_[v] = found->family;
            work += kWorkAList + 1.5 * (found - first);
        });
        return listed_best_;
    }

    void place(int v, Account& account) {
        account.rest -= account.earnings[v] + search_.cheapest_[v];
        for (const int k : search_.cuts_of_[v]) {
            const auto& [cut, outside] = search_.cuts_[k];
            const int before = account.spans[k];
            if (!(outside[before] & only(v))) continue;
            const int after = account.spans[k] = cut.join(before, v);
            for_each_in(outside[before] & ~outside[after],
                        [&](int u) { account.earnings[u] -= cut.price; });
        }
        work += kWorkACut * search_.cuts_of_[v].size();
    }

    const PricedSearch& search_;
    const Families& families_;
    Wide everything_;
    Stages<Account> accounts_;
    std::vector<Stages<std::vector<int>>> best_;
    std::vector<int> listed_best_;
    std::vector<Move> moves_;
};

double PricedSearch::run(std::size_t width, double work) {
    const Monitor& monitor = resources_.monitor;
    Layers<State> layers({0, 0, 0, bound_, {}}, resources_);
    std::vector<Expander> expanders(resources_.threads, Expander(*this));
    const auto expand = [&](std::span<const State> states, std::uint32_t index, auto& dealer) {
        Expander& expander = expanders[dealer.thread()];
        for (const State& state : states) expander.expand(state, index++, dealer);
        monitor.spend(std::exchange(expander.work, 0));
    };
    const double began = monitor.work(), threshold = findings_.threshold();
    const auto beam = static_cast<std::size_t>(kBeam * width + 2);
    for (int size = 0; size < families_->variables && !layers.last().empty(); ++size) {
        const std::span<const State> layer = layers.last();
        // With the proof lost, only the bound is sought, until a narrow beam can seek a network.
        const double reached = std::min(layers.least_dropped(), threshold);
        const bool is_near = reached - bound_ > kCoveredForABeam * (threshold - bound_);
        if (monitor.work() - began > work || (reached < threshold && layer.size() <= beam))
            width = beam;
        const double limit = width == beam && is_near ? threshold : reached;
        // Tries suit small sets, so a change to lists is for good.
        if (!expanders[0].by_lists) {
            const auto half = layer.subspan(layer.size() / 2);
            const bool by_lists =
                expanders[0].is_for_lists(half.first(std::min(half.size(), kSample)), limit);
            for (Expander& expander : expanders) expander.by_lists = by_lists;
        }
        layers.advance(width, limit, expand);
        if (monitor.stopped()) return bound_;
        findings_.raise_bound(layers.bound());
    }
    if (!layers.last().empty()) findings_.offer(*families_, layers.network(*families_));
    return layers.least_dropped();
}

}  // namespace exactpgm::network
