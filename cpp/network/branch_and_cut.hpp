// The general exact method: branch and bound over the relaxation, with rows added as needed.
//
// It serves any number of variables, all rules, and the listing of several classes. Each thread
// dives from the open subproblem with the lowest bound. Annealing gets a share of the work.
#pragma once

#include "network/findings.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

// Returns whether the findings are now proved to be all that the goal asks for.
bool branch_and_cut(Findings& findings, Resources& resources);

}  // namespace exactpgm::network
