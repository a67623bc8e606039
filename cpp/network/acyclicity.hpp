// What acyclicity alone says about a set of candidates, whatever they cost.
//
// Placing any variable that has a family among those already placed never hurts. So one greedy
// pass decides whether a network exists, and a pass that holds one variable back finds all that
// can precede it (Trösser, de Givry and Katsirelos 2021).
#pragma once

#include <vector>

#include "common/monitor.hpp"
#include "network/families.hpp"

namespace exactpgm::network {

// The variables in an order that some alive families respect. It is short if there is none.
std::vector<int> feasible_order(const Families& families, const Flags& alive);

// The variables with parents first. It is short if the network has a cycle.
std::vector<int> order_of(const Families& families, const Network& network);

// Rules out each family that is in no acyclic choice. Returns whether there is such a choice.
bool drop_cyclic_families(const Families& families, Flags& alive, const Monitor& monitor);

}  // namespace exactpgm::network
