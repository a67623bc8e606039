// The whole search, assembled from the techniques in this folder.
//
// First comes the plain problem: the one best network, under no rules. It falls into independent
// parts, and its bound holds under any rules. Only if its answer is not enough is the whole
// problem searched at once.
#pragma once

#include "network/findings.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

// `start` may be empty. Returns whether the findings are proved to be all that their goal asks for.
bool solve(Findings& findings, const Network& start, Resources& resources);

}  // namespace exactpgm::network
