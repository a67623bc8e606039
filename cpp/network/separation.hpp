// Finds the cluster inequalities that a solution of the relaxation breaks.
#pragma once

#include <vector>

#include "common/monitor.hpp"
#include "network/row.hpp"
#include "network/support.hpp"

namespace exactpgm::network {

// At most `most` clusters, the most useful first. A choice of whole families that has a cycle
// always yields one.
std::vector<Cluster> broken_clusters(const Support& support, int variables, int most,
                                     const Monitor& monitor);

}  // namespace exactpgm::network
