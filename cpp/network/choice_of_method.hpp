// Decides between branch and cut and the search over subsets.
//
// Branch and cut wins when few families matter, and the search over subsets when few variables do.
// Where either could win, branch and cut goes first, with a share of what the other would take.
#pragma once

#include "network/findings.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

// Returns whether the findings are now proved to be all that the goal asks for.
bool prove(Findings& findings, Resources& resources);

}  // namespace exactpgm::network
