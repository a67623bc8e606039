// Branch and bound over the pairs, depth first.
#pragma once

#include "undirected/ranking.hpp"

namespace exactpgm::undirected {

struct Proof {
    bool is_complete = false;
    // On the graphs that were not reached.
    double bound = kInfinity;
    std::int64_t nodes = 0;
};

Proof prove(const Problem& problem, Ranking& ranking, Monitor& monitor);

}  // namespace exactpgm::undirected
