// Dynamic programming over subsets of the variables, guided by the relaxation's prices.
//
// A network is built from its last variable to its first. A state is the set still to be placed,
// and it is dropped once its cost so far and the priced bound on the rest pass the threshold. The
// prices stay useful all the way, because what is left of a cluster is again a cluster. This wins
// where variables are few and families are many, which is where the relaxation is loosest.
#pragma once

#include <cstddef>

#include "network/findings.hpp"
#include "network/relaxation.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

inline constexpr int kMostSubsetVariables = 64;

// Looks for the cheapest network, ignoring rules. Only the `width` most promising states of each
// size are kept. Returns true if none had to be left out, which proves the best network found.
bool search_subsets(const Relaxation& root, std::size_t width, Findings& findings,
                    Resources& resources);

}  // namespace exactpgm::network
