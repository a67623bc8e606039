// Chooses between the two exact searches, and runs them in turns where either may win. Turns are
// measured in counted work, not in time, so one thread always takes the same course.
#pragma once

#include <limits>

#include "chain/pool.hpp"
#include "chain/problem.hpp"

namespace exactpgm::chain {

// Roughly, nanoseconds.
using Work = std::uint64_t;

struct Resources {
    int threads = 1;
    std::uint64_t seed = 0;
    // Bytes for open nodes and tables.
    std::size_t memory = 0;
    // Of all threads together. It ends a search only once there is a graph to return.
    double most_work = std::numeric_limits<double>::infinity();
};

enum class Method { kEither, kPairs, kGrowth };

struct Proof {
    // No graph that the pool wants and lacks costs less. Absent once there is no such graph.
    std::optional<Cost> bound;
    std::uint64_t nodes = 0;
    // The search that was last to run.
    Method method = Method::kPairs;
};

// Uses the search over pairs where growth is asked for and does not apply.
Proof search(const Problem& problem, Method method, Pool& pool, Monitor& monitor,
             const Resources& resources);

}  // namespace exactpgm::chain
