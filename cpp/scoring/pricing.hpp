// The pricing problem of column generation: one child's parent sets whose Lagrangian score is near
// the best.
//
// A set's Lagrangian score is its score plus the dual values of the cuts that it serves. More
// parents serve fewer cuts. So a depth-first search can close a branch by a bound on the score
// alone, and needs no limit on the size of a set and no table of subsets.
#pragma once

#include <cstddef>
#include <vector>

#include "common/monitor.hpp"
#include "scoring/earnings.hpp"
#include "scoring/lattice.hpp"
#include "scoring/terms.hpp"

namespace exactpgm::scoring {

struct Demand {
    int child;
    std::vector<int> candidates;
    // Sets of up to the first size are listed already.
    int listed_size, most_parents;
    // Of the listed sets.
    double best;
    // A set is wanted if its Lagrangian score is within this of the best, and no subset beats it.
    double slack;
    // Work is roughly in nanoseconds, and is counted without a clock.
    double work_of_a_count, most_work;
    std::size_t most_sets;
    // Below 1, a regression's search is a heuristic. It takes the log-determinant cut to leave this
    // share of what further parents gain.
    double optimism = 1;
};

struct Supply {
    void add(std::span<const int> parents, int variables, double score, double earned);
    bool may_go_on(const Demand& demand, const Monitor& monitor);

    ParentSets sets;
    // No set has a higher Lagrangian score, if the search finished.
    double best;
    double work = 0;
    bool finished = true;
};

Supply generate_parent_sets(const Terms& terms, const Cuts& cuts, const Demand& demand,
                            const Monitor& monitor);

}  // namespace exactpgm::scoring
