// The best graphs under knowledge that no single piece decides, such as ancestry or a separation.
//
// It is a depth-first search that places pieces after their parents. The bound ignores that
// knowledge, and comes from dynamic programming over the sets of placed nodes.
#pragma once

#include "ancestral/pieces.hpp"

namespace exactpgm::ancestral {

inline constexpr int kMostEnumeratedNodes = 20;

// The rows of the `most` best graphs that score `cutoff` or more, best first. After a stop, they
// are the best that were met.
std::vector<std::vector<int>> enumerate(const Pieces& pieces, const Rules& rules, std::size_t most,
                                        double cutoff, const Monitor& monitor);

}  // namespace exactpgm::ancestral
