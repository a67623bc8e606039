// The knowledge that no single family can settle.
//
// Each such rule only gains, or only loses, from more arrows. So a network that breaks one yields
// a clause over arrows, which that network fails and every feasible network obeys.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "common/knowledge.hpp"
#include "network/families.hpp"
#include "network/row.hpp"

namespace exactpgm::network {

struct Rules {
    bool empty() const;
    // Whether experiments tell the arrow from its reverse, which is then in another class.
    bool is_cut(int parent, int child) const {
        return !regimes.empty() && regimes[parent] != regimes[child];
    }
    // The clauses that are known without seeing a network.
    std::vector<Clause> fixed_clauses() const;
    std::optional<Clause> broken_by(const Families& families, const Network& network) const;

    std::vector<std::tuple<int, int>> adjacencies;
    AncestryRules ancestry;
    NoImmoralities no_immoralities;
    Separations separations;
    // For each variable, or for none: a number that it shares with those set on the same rows.
    std::vector<int> regimes = {};
};

}  // namespace exactpgm::network
