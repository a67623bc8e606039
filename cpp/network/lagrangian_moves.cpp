#include "network/lagrangian_moves.hpp"

#include <algorithm>
#include <utility>

#include "network/options.hpp"

namespace exactpgm::network {
namespace {

constexpr double kWorkAVariable = 14, kWorkAList = 40, kWorkToFile = 130;
// Each bucket is for this share of the last one's reduced cost, and is made if it holds far fewer.
constexpr double kNextBucket = 0.5, kMostOfABucket = 0.3;
// Of each layer, to choose between tries and lists.
constexpr std::size_t kSample = 16;

}  // namespace

// Of two starts that tie, the one that is kept must be open to the endings of both.
void LagrangianState::absorb(const LagrangianState& other) {
    if (with_round_off(cost) < other.cost) return;
    if (with_round_off(other.cost) < cost) return void(*this = other);
    const double least = std::min(bound, other.bound);
    if (other.cost < cost) *this = other;
    bound = least;
    waits = 0;
}

LagrangianMoves::LagrangianMoves(const SpanDuals& duals, LagrangianBound heuristic, double gap,
                                 Resources& resources)
    : families_(duals.families),
      monitor_(resources.monitor),
      heuristic_(std::move(heuristic)),
      everything_(only(families_->variables - 1) | (only(families_->variables - 1) - 1)) {
    const Families& families = *families_;
    std::vector<int> filed;
    for (int v = 0; v < families.variables; ++v) {
        double least = kInfinity;
        for (const int f : families.of(v)) {
            choices_.push_back({families.cost[f], least});
            if (!duals.alive[f]) continue;
            least = std::min(least, duals.lagrangian[f]);
            filed.push_back(f);
        }
    }
    // For a variable that has no family among those placed.
    choices_.push_back({kInfinity, -kInfinity});
    monitor_.spend(10.0 * families.size());
    for (int bucket = 0; bucket < options.buckets; ++bucket, gap *= kNextBucket) {
        std::erase_if(filed,
                      [&](int f) { return duals.reduced_cost(f) > gap + heuristic_.slack(); });
        if (bucket == 0 || filed.size() <= kMostOfABucket * buckets_.back().trie.size())
            add_bucket(gap, filed, resources.lanes());
    }
}

void LagrangianMoves::add_bucket(double most_reduced_cost, const std::vector<int>& filed,
                                 int lanes) {
    const Families& families = *families_;
    Bucket& bucket =
        buckets_.emplace_back(Bucket{most_reduced_cost, ParentTrie(families, filed), {}, {}});
    bucket.lists.resize(families.variables);
    for (const int f : filed) {
        Wide parents = 0;
        families.for_each_parent(f, [&](int parent) { parents |= only(parent); });
        bucket.lists[families.child[f]].push_back({parents, families.cost[f], f});
    }
    std::vector<int> best(families.variables, families.size());
    bucket.trie.lower_by_empty_sets(best.data());
    bucket.best.assign(lanes, {families.variables, std::move(best)});
    monitor_.spend(kWorkToFile * filed.size());
}

void LagrangianMoves::suit(std::span<const LagrangianState> states, double limit) {
    Scratch by_tries{0}, by_lists{0};
    double shared = 0;
    states = states.subspan(states.size() / 2);
    for (const LagrangianState& state : states.first(std::min(states.size(), kSample))) {
        const LagrangianBound::Prefix& prefix = heuristic_.prefix_of(state.placed, 0, shared);
        const double gap = limit - state.cost - prefix.rest;
        best_families(state.placed, prefix, gap, false, by_tries);
        best_families(state.placed, prefix, gap, true, by_lists);
    }
    by_lists_ = !options.tries || (options.lists && by_lists.work < by_tries.work);
    monitor_.spend(shared + by_tries.work + by_lists.work);
}

void LagrangianMoves::expand(std::span<const LagrangianState> states, std::uint32_t index,
                             Dealer& dealer) {
    Scratch scratch{dealer.lane()};
    for (const LagrangianState& state : states) expand(state, index++, dealer, scratch);
    monitor_.spend(scratch.work);
}

void LagrangianMoves::expand(const LagrangianState& state, std::uint32_t index, Dealer& dealer,
                             Scratch& scratch) {
    const Families& families = *families_;
    const LagrangianBound::Prefix& prefix =
        heuristic_.prefix_of(state.placed, scratch.lane, scratch.work);
    double bound = state.cost + prefix.rest;
    const double gap = dealer.limit() - bound;
    const std::vector<int>& best = best_families(state.placed, prefix, gap, by_lists_, scratch);
    Wide waits = 0;
    scratch.moves.clear();
    for_each_in(everything_ ^ state.placed, [&](int v) {
        const int f = best[v];
        const auto [cost, least_before] = choices_[f];
        const double least = heuristic_.cheapest(v), credit = prefix.credits[v];
        const double now = cost - credit - least;
        const double best_cost = families.cost[families.starts[v]];
        const double later = std::max({least_before, best_cost - credit, least}) - least;
        // A family's reduced cost only rises as more variables are placed.
        if (now > gap) {
            bound += std::min(now, later);
        } else if ((state.waits & only(v)) && !families.has_parent(f, state.last)) {
            waits |= only(v);
            bound += later;
        } else {
            const double sure = std::min(now, later);
            scratch.moves.push_back({v, f, now - sure, later - sure});
            bound += sure;
        }
        scratch.work += kWorkAVariable;
    });
    std::ranges::sort(scratch.moves, {}, [](const Move& move) { return move.now - move.later; });
    for (const auto [v, f, now, later] : scratch.moves) {
        if (bound + now <= dealer.limit()) {
            dealer.deal({state.placed | only(v),
                         waits,
                         state.cost + choices_[f].cost,
                         std::max(state.bound, bound + now),
                         {index, families.origin[f]},
                         v});
        }
        bound += later;
        waits |= only(v);
    }
}

// Each variable's cheapest family among those placed, unless its reduced cost passes `gap`.
const std::vector<int>& LagrangianMoves::best_families(Wide placed,
                                                       const LagrangianBound::Prefix& prefix,
                                                       double gap, bool by_lists,
                                                       Scratch& scratch) {
    auto bucket = buckets_.end() - 1;
    while (bucket > buckets_.begin() && bucket->most_reduced_cost < gap) --bucket;
    if (!by_lists) {
        return bucket->best[scratch.lane].of(
            placed, [&](std::vector<int>& best, int v, Wide higher) {
                scratch.work += bucket->trie.lower_by(v, higher, best.data());
            });
    }
    scratch.best.assign(families_->variables, families_->size());
    const Wide left = everything_ ^ placed;
    for_each_in(left, [&](int v) {
        // A reduced cost is never negative, so no cheaper family has its parents placed.
        const double least = heuristic_.cheapest(v) + prefix.credits[v];
        const std::vector<Listed>& list = bucket->lists[v];
        const auto first =
            std::ranges::lower_bound(list, least - heuristic_.slack(), {}, &Listed::cost);
        const auto found = std::find_if(first, list.end(), [&](const Listed& listed) {
            return !(listed.parents & left) || listed.cost > least + gap;
        });
        if (found != list.end() && !(found->parents & left)) scratch.best[v] = found->family;
        scratch.work += kWorkAList + 1.5 * (found - first);
    });
    return scratch.best;
}

}  // namespace exactpgm::network
