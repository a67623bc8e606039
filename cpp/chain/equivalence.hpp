// Markov equivalence: telling classes apart, searching few members of each, and choosing one.
#pragma once

#include <compare>
#include <tuple>
#include <vector>

#include "chain/rules.hpp"
#include "common/monitor.hpp"

namespace exactpgm::chain {

// Equal for equivalent graphs, and ordered as `exactpgm.graphs.equivalence.tie_key` is.
struct ClassKey {
    int edges = 0;
    std::vector<int> skeleton, marks;

    ClassKey(const Graph& graph, Model model);
    bool operator==(const ClassKey&) const = default;
    // Before version 17, libc++ has no <=> for a vector.
    auto operator<=>(const ClassKey& other) const {
        return std::tie(edges, skeleton, marks) <=>
               std::tie(other.edges, other.skeleton, other.marks);
    }
};

// Removes states that the chosen members of each class do not use. False if no graph is left.
// Sound only if `Rules::same_for_whole_class`.
bool drop_equivalent_members(Domains& domains, Model model, States edge_kinds);

// A member of the class of `graph` that obeys the rules and depends on the class alone. `graph`
// must obey them, and is returned itself if the monitor stops the choice.
Graph canonical_member(const Graph& graph, const Rules& rules, const Monitor& monitor);

}  // namespace exactpgm::chain
