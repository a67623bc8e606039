// Proves a bound by branch and cut alone, and writes the steps that a verifier follows.
//
// docs/reference/certificates.md has the format.
#pragma once

#include <string>

#include "network/listing.hpp"
#include "network/resources.hpp"

namespace exactpgm::network {

struct Certified {
    // One step a line, which show that no network scores more than `bound`.
    std::string steps;
    double bound = kInfinity;
    // The best score of a network that was given or met on the way.
    double found = -kInfinity;
};

// Some network scores `reached`. The bound may be `slack` above the best, and the tie-break too.
// If `trial_work` does not suffice, the proof is left to the verifier's search over subsets.
Certified certify(const Listing& listing, double reached, double slack, double trial_work,
                  Resources& resources);

}  // namespace exactpgm::network
