#include "chain/search.hpp"

#include <algorithm>

#include "chain/growth/search.hpp"
#include "chain/pair_search.hpp"

namespace exactpgm::chain {

namespace {

constexpr Work kMostUneven = 8;

// The work for the search over pairs, for each unit that growth has just had. Growth is at its best
// when dependences are hard. Otherwise its work rises steeply with its bound, so the bound tells
// whether its end is in sight.
double share_for_pairs(const Problem& problem, const Pool& pool, const growth::Search& growth) {
    const Evidence& evidence = problem.evidence;
    if (std::ranges::none_of(evidence.prices.if_separated, &Bits::any)) return 1.0 / kMostUneven;
    const double to_go = double(pool.limit() - evidence.constant + 1) /
                         double(growth.bound() - evidence.constant + 1);
    return std::clamp<double>(to_go * to_go / 4, 1.0 / 3, kMostUneven);
}

}  // namespace

Proof search(const Problem& problem, Method method, Pool& pool, Monitor& monitor,
             const Resources& resources) {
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
            turn = growth->run_round(alone ? ~Work{0} : kMostUneven * total);
            total += turn;
            bound = std::max(bound, growth->bound());
            turn = static_cast<Work>(static_cast<double>(turn) *
                                     share_for_pairs(problem, pool, *growth));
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
