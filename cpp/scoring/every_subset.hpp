// The parent sets of the best networks, by dynamic programming over all subsets of the variables
// (Silander and Myllymaki, 2006). With many rows nearly every set beats its subsets, so a list is
// too long and a relaxation too loose. This needs neither, but its work doubles with each variable.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "common/monitor.hpp"
#include "scoring/lattice.hpp"
#include "scoring/terms.hpp"

namespace exactpgm::scoring {

// By child: its terms of all the variables, and its limit on parents.
struct Children {
    std::span<const Terms* const> terms;
    std::span<const std::int32_t> limits;
};

// The work, roughly in nanoseconds, and the bytes.
std::pair<double, double> needs_of_every_subset(const Children& children);

// For each child, the empty set and the sets that it has in orders within `margin` of the best.
// `allowed` has the bits of each child's possible parents. After a stop nothing is returned.
std::vector<ParentSets> best_of_every_subset(const Children& children,
                                             std::span<const std::uint64_t> allowed, double margin,
                                             int threads, Monitor& monitor);

}  // namespace exactpgm::scoring
