// The general exact method: branch and bound over the relaxation, with rows added as needed.
//
// It serves any number of variables, all rules, and the listing of several classes. Each thread
// dives from the open subproblem with the lowest bound. Annealing gets a share of the work, and
// the time of threads that have no subproblem.
#pragma once

#include <memory>

#include "network/findings.hpp"
#include "network/proof_tree.hpp"
#include "network/relaxation.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

class BranchAndCut {
public:
    // `families` holds all those that could be of use. If there is a `proof`, every step is one
    // that a verifier can repeat, and is noted there.
    BranchAndCut(const Families& families, Findings& findings, Resources& resources,
                 Branch* proof = nullptr);
    ~BranchAndCut();

    // Goes on for about so much more work. Returns whether the findings are now proved to be all
    // that the goal asks for.
    bool run(double work);
    bool has_split() const;
    // Whether the relaxation of the whole problem has been tightened since it was last taken.
    bool has_new_root() const;
    Relaxation take_root();

private:
    struct Shared;
    class Worker;

    std::unique_ptr<Shared> shared_;
    std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace exactpgm::network
