#include "chain/search.hpp"

#include <algorithm>

#include "chain/growth/search.hpp"
#include "chain/pair_search.hpp"

namespace exactpgm::chain {

namespace {

// A round of growth is given up after this many times all the work before it.
constexpr Work kLongestRound = 8;

}  // namespace

Proof search(const Problem& problem, Method method, Pool& pool, Monitor& monitor,
             const Resources& resources) {
    std::optional<PairSearch> pairs;
    std::optional<growth::Search> growth;
    const Work set_up = growth::Search::set_up_work(problem);
    Work by_pairs = 0, by_growth = set_up;
    const bool may_grow = method == Method::kGrowth ||
                          (method == Method::kEither && growth::Search::is_favoured(problem));
    // Growth's rounds cannot be paused, so half of the next one counts.
    const auto is_growths_turn = [&] {
        const double coming = growth ? growth->next_round_work() / 2 : 0;
        return double(by_pairs) >= double(by_growth) + coming;
    };
    Proof proof;
    Cost bound = pool.floor();
    while (bound <= pool.limit() && !monitor.stopped()) {
        const double spent = double(by_pairs + by_growth - set_up);
        // The threads of a round that was cut short leave a little of their work undone.
        if (spent > 0.99 * resources.most_work && pool.best()) break;
        const double allowed =
            pool.best() ? resources.most_work - spent : std::max(resources.most_work, spent);
        const auto left = static_cast<Work>(std::min(allowed, 1e18));
        const bool grows = may_grow && growth::Search::applies(problem, pool, resources);
        const bool alone = method == Method::kGrowth || !problem.evidence.has_weights();
        if (grows && (alone || is_growths_turn())) {
            // Alone, it need not feel its way up to the bound that is known.
            if (!growth) growth.emplace(problem, pool, monitor, resources, alone ? bound : 0);
            const Work turn = alone ? left : kLongestRound * (by_pairs + by_growth);
            by_growth += growth->run_round(std::min(turn, left));
            bound = std::max(bound, growth->bound());
            proof.method = Method::kGrowth;
        } else {
            if (!pairs) pairs.emplace(problem, pool, monitor, resources);
            by_pairs += pairs->run(std::min(std::max(set_up, by_pairs / 4), left));
            bound = std::max(bound, pairs->bound());
            proof.method = Method::kPairs;
        }
        pool.report_bound(bound);
    }
    if (bound <= pool.limit()) proof.bound = bound;
    proof.nodes = (pairs ? pairs->nodes() : 0) + (growth ? growth->steps() : 0);
    return proof;
}

}  // namespace exactpgm::chain
