// Branch and bound over the states of pairs, for every model, rule and set of statements.
//
// Threads share a queue of open nodes. Each takes the node with the least bound, searches below it
// depth first for a while, and puts back what is left (hybrid best-first search). That shares the
// work, and the least bound in the queue is a global one that rises as the search goes on.
#pragma once

#include "chain/pool.hpp"
#include "chain/problem.hpp"

namespace exactpgm::chain {

struct Resources {
    int threads = 1;
    std::uint64_t seed = 0;
    // Bytes for the open nodes.
    std::size_t memory = 0;
};

struct Proof {
    // No graph that the pool wants and lacks costs less. Infinite once the search is complete.
    Cost bound = 0;
    std::uint64_t nodes = 0;
};

Proof search_pairs(const Problem& problem, Pool& pool, Monitor& monitor,
                   const Resources& resources);

}  // namespace exactpgm::chain
