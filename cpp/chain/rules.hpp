// What the model and the user's knowledge ask of a graph, as a test and as a propagator.
#pragma once

#include <tuple>
#include <vector>

#include "chain/domains.hpp"

namespace exactpgm::chain {

struct Rules {
    Model model = Model::kLwf;
    Domains allowed;
    std::vector<int> max_parents, max_lines;
    std::vector<std::tuple<int, int, bool>> ancestry;        // ancestor, descendant, required
    std::vector<std::tuple<int, int, int>> no_immoralities;  // parent, child, parent

    int size() const { return allowed.size(); }

    // Every kind of edge that some pair may have.
    States edge_kinds() const;

    // Whether the rules ask nothing but the states of pairs.
    bool only_on_pairs() const;

    // Whether the rules admit either all the members of a class that use `edge_kinds`, or none.
    bool same_for_whole_class() const;

    // How many rules a graph without a forbidden cycle breaks. Maximality is one.
    int broken_by(const Graph& graph) const;

    // Removes states that would close a cycle or break a rule. False if no graph is left. Domains
    // that are then decided hold a graph of the model that obeys the rules.
    bool propagate(Domains& domains) const;
};

}  // namespace exactpgm::chain
