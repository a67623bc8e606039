// The general exact method: branch and bound over the relaxation, with rows added as needed.
//
// It serves any number of variables, all rules, and the listing of several classes. Each thread
// dives from the open subproblem with the lowest bound. Annealing gets a share of the work, and
// the time of threads that have no subproblem.
#pragma once

#include "network/findings.hpp"
#include "network/proof_tree.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

// Returns whether the findings are now proved to be all that the goal asks for. `families`
// holds all those that could be of use. `most_work` is for each thread, roughly in nanoseconds.
// If there is a `proof`, every step is one that a verifier can repeat, and is noted there.
bool branch_and_cut(const Families& families, Findings& findings, Resources& resources,
                    double most_work = kInfinity, Branch* proof = nullptr);

}  // namespace exactpgm::network
