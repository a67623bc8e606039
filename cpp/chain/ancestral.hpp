// What maximal ancestral graphs need beyond the routes of MVR graphs.
//
// No arrowhead may point at an ancestor, and each non-adjacent pair must have a separator. Some
// separator of x and y holds a set exactly when no path of colliders joins them among the ancestors
// of the two and the set (Richardson and Spirtes 2002). That decides maximality and equivalence.
#pragma once

#include <vector>

#include "chain/domains.hpp"

namespace exactpgm::chain {

// Each node with its ancestors.
Sets ancestor_sets(const Graph& graph);

// The nodes that x reaches by bidirected edges within a set, and their parents.
Set blanket(const Graph& graph, int x, Set within);

// For each node, the later ones in `apart` that no set separates from it.
Sets inseparable(const Graph& graph, const Sets& apart);

// The triples (x, v, y), packed and in order, in which x < y are `apart`, v is not `apart` from
// both, and `edges` leave x and y no separator that holds v. With the skeleton they fix the class,
// since they tell the colliders among unshielded triples and at the ends of discriminating paths.
std::vector<int> excluded_middles(const Graph& edges, const Sets& apart);

// Removes the states that would point an arrowhead at an ancestor, or leave a graph not maximal.
void keep_ancestral(Domains& domains);

// Whether every graph of the set has an equivalent one with fewer bidirected edges, or as many and
// fewer arrows that point to earlier names (Zhang and Spirtes 2005).
bool has_simpler_equivalent(const Domains& domains);

}  // namespace exactpgm::chain
