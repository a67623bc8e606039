#include "chain/search.hpp"

#include <algorithm>

#include "chain/growth/search.hpp"
#include "chain/pair_search.hpp"

namespace exactpgm::chain {

Proof search(const Problem& problem, Method method, Pool& pool, Monitor& monitor,
             const Resources& resources) {
    constexpr Work kLeadersShare = 8;
    std::optional<PairSearch> pairs;
    std::optional<growth::Search> growth;
    Work turn = growth::Search::set_up_work(problem), total = 0;
    Proof proof;
    Cost bound = pool.floor();
    while (bound <= pool.limit() && !monitor.stopped()) {
        const bool grows =
            method != Method::kPairs && growth::Search::applies(problem, pool, resources);
        const bool alone = method == Method::kGrowth || !problem.evidence.has_prices();
        if (grows && (alone || (pairs && proof.method == Method::kPairs))) {
            // Alone, it need not feel its way up to the bound that is known.
            if (!growth) growth.emplace(problem, pool, monitor, resources, alone ? bound : 0);
            turn = growth->run_round(alone ? ~Work{0} : kLeadersShare * total);
            total += turn;
            bound = std::max(bound, growth->bound());
            const bool leads = pairs && growth->bound() > pairs->bound();
            turn = leads ? turn / kLeadersShare : turn * kLeadersShare;
            proof.method = Method::kGrowth;
        } else {
            if (!pairs) pairs.emplace(problem, pool, monitor, resources);
            pairs->run(turn);
            bound = std::max(bound, pairs->bound());
            total += turn;
            turn = total / 2;
            proof.method = Method::kPairs;
        }
        pool.report_bound(bound);
    }
    if (bound <= pool.limit()) proof.bound = bound;
    proof.nodes = (pairs ? pairs->nodes() : 0) + (growth ? growth->steps() : 0);
    return proof;
}

}  // namespace exactpgm::chain
