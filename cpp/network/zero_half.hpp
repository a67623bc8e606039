// Inequalities that clusters miss: half the sum of some rows, rounded up (Caprara and Fischetti).
//
// Any sum gives a true inequality. A broken one has an odd right-hand side, and even coefficients
// for nearly all the shares in use. Such sums are found by elimination modulo 2.
#pragma once

#include <vector>

#include "common/monitor.hpp"
#include "network/relaxation.hpp"
#include "network/row.hpp"

namespace exactpgm::network {

// At most `most` rows that the relaxation's solution breaks. They hold for its alive families.
std::vector<Row> zero_half_cuts(const Relaxation& relaxation, Support support, int most,
                                const Monitor& monitor);

}  // namespace exactpgm::network
