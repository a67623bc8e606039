// Splits the variables into parts that can be solved one by one.
//
// A cycle lies within one strongly connected component of the graph of all candidate arrows. So
// parents outside a variable's component are free, and components do not constrain each other.
#pragma once

#include <vector>

#include "network/families.hpp"

namespace exactpgm::network {

struct Part {
    // Over the part's own variables, without families that a cheaper subset makes useless.
    Families families;
    // Where each of them is in the whole table.
    std::vector<int> source;
};

// Smallest first. The parts serve to find one best network, under no rules.
std::vector<Part> independent_parts(const Families& families);

}  // namespace exactpgm::network
