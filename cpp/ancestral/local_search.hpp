// Iterated local search for a good maximal ancestral graph.
//
// One changed mark seldom gains by itself. So a kick also adds the edges that keep the old graph's
// dependences, and the descent that follows removes those that are no longer needed. Several chains
// search side by side, and after each round the best takes over what the others have gained.
#pragma once

#include "ancestral/climber.hpp"

namespace exactpgm::ancestral {

struct Effort {
    // Rounds in a row that gain nothing.
    int patience;
    double most_work, memory;
    int threads;
    std::uint64_t seed;
};

struct Found {
    // Nothing, if no feasible graph was met.
    std::optional<std::vector<Edge>> edges;
    double score = -kInfinity, work = 0;
};

// It takes the starts in turn, until one has led to a feasible graph. The result does not depend on
// the number of threads.
Found search_locally(const Score& score, const Rules& rules,
                     const std::vector<std::vector<Edge>>& starts, const Effort& effort,
                     Monitor& monitor);

// For a monitor: each edge as its two nodes and its state.
std::vector<std::int32_t> coded(const std::vector<Edge>& edges);

}  // namespace exactpgm::ancestral
