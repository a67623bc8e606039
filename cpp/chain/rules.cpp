#include "chain/rules.hpp"

#include <algorithm>

#include "chain/ancestral.hpp"

namespace exactpgm::chain {
namespace {

void forbid_cycles(Domains& domains) {
    const int size = domains.size();
    const Graph& possible = domains.possible;
    Sets step, later;
    for (int v = 0; v < size; ++v) step[v] = domains.joined(v) & ~possible.parents[v];
    for (int v = 0; v < size; ++v) later[v] = reachable(bit(v), [&](int u) { return step[u]; });
    for (int v = 0; v < size; ++v) {
        Set heads = 0;
        for (int u : Members(later[v])) heads |= step[u] & ~possible.lines[u];
        const Set past_an_arrow = union_over(later, heads);
        for (int u : Members(later[v] & possible.parents[v])) domains.keep(v, u, ~kBackward);
        for (int u : Members(past_an_arrow & possible.lines[v])) domains.keep(v, u, ~kLine);
    }
}

bool limit_degree(Domains& domains, int v, Set certain, int most, States state) {
    if (size_of(certain) == most) {
        for (int u : Members(domains.undecided(v) & ~certain)) domains.keep(v, u, ~state);
    }
    return size_of(certain) <= most;
}

bool every_pair_has_a_state(const Domains& domains) {
    for (int v = 0; v < domains.size(); ++v) {
        if (domains.joined(v) & ~domains.possible.adjacent(v)) return false;
    }
    return true;
}

}  // namespace

States Rules::edge_kinds() const {
    const Graph& possible = allowed.possible;
    return (union_over(possible.parents, possible.nodes()) ? kArrows : 0) |
           (union_over(possible.lines, possible.nodes()) ? kLine : 0);
}

bool Rules::only_on_pairs() const {
    for (int v = 0; v < size(); ++v) {
        if (std::min(max_parents[v], max_lines[v]) < size() - 1) return false;
    }
    return ancestry.empty() && no_immoralities.empty();
}

bool Rules::same_for_whole_class() const {
    const States kinds = edge_kinds();
    for (int v = 0; v < size(); ++v) {
        for (int u : Members(allowed.possible.adjacent(v))) {
            if (allowed.possible.edges(u, v) != kinds) return false;
        }
    }
    return only_on_pairs();
}

int Rules::broken_by(const Graph& graph) const {
    int broken = 0;
    for (int v = 0; v < size(); ++v) {
        broken += size_of(graph.parents[v] & ~allowed.possible.parents[v]);
        broken += size_of(graph.lines[v] & ~allowed.possible.lines[v] & below(v));
        broken += size_of(allowed.joined(v) & ~graph.adjacent(v) & below(v));
        broken += std::max(0, size_of(graph.parents[v]) - max_parents[v]);
        broken += std::max(0, size_of(graph.lines[v]) - max_lines[v]);
    }
    for (const auto& [a, b, required] : ancestry) {
        broken += has(graph.ancestors(bit(b), model), a) != required;
    }
    for (const auto& [a, child, b] : no_immoralities) {
        broken += has(graph.parents[child], a) && has(graph.parents[child], b) &&
                  !has(graph.adjacent(a), b);
    }
    if (model == Model::kMag) {
        for (Set others : inseparable(graph, graph.non_adjacent())) broken += size_of(others);
    }
    return broken;
}

bool Rules::propagate(Domains& domains) const {
    while (true) {
        const Domains before = domains;
        (model == Model::kMag ? keep_ancestral : forbid_cycles)(domains);
        if (!every_pair_has_a_state(domains)) return false;
        const Graph certain = domains.certain();
        for (int v = 0; v < size(); ++v) {
            if (!limit_degree(domains, v, certain.parents[v], max_parents[v], kBackward) ||
                !limit_degree(domains, v, certain.lines[v], max_lines[v], kLine)) {
                return false;
            }
        }
        for (const auto& [a, b, required] : ancestry) {
            const Graph& witness = required ? domains.possible : certain;
            if (has(witness.ancestors(bit(b), model), a) != required) return false;
        }
        for (const auto& [a, child, b] : no_immoralities) {
            if (has(certain.parents[child], a) && has(certain.parents[child], b)) {
                domains.keep(a, b, kEdges);
            }
        }
        if (domains == before) return every_pair_has_a_state(domains);
    }
}

}  // namespace exactpgm::chain
