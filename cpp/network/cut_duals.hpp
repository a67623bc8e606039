// The restricted master problem of column generation: dual values for pricing unlisted parent sets.
//
// Only clusters and span cuts are used, because they apply to sets that are not yet listed.
#pragma once

#include <vector>

#include "common/monitor.hpp"
#include "common/span_cut.hpp"
#include "network/listing.hpp"

namespace exactpgm::network {

struct CutDuals {
    // Those with a positive dual value.
    std::vector<SpanCut> cuts;
    // By listed row: the Lagrangian score, which is the score plus the dual values of the cuts that
    // the family serves.
    std::vector<double> lagrangian;
    // The rows of a good network.
    std::vector<std::int32_t> network;
    double work = 0;
    // Whether more work would find little more.
    bool settled = false;
};

// Starts from the `known` cuts. Unless the monitor stops, the result depends on the input alone.
// Every variable must have the empty set, and every row a family.
CutDuals cut_duals(const Listing& listing, const std::vector<SpanCut>& known, double most_work,
                   const Monitor& monitor);

}  // namespace exactpgm::network
