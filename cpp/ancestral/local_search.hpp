// Iterated local search for a good maximal ancestral graph.
//
// A chain kicks the graph and descends again, around one node after another. Several chains search
// side by side, and after each round the best takes over what the others have gained.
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
