#include "chain/ancestral.hpp"

#include <algorithm>

namespace exactpgm::chain {
namespace {

bool joined_by_colliders(const Graph& graph, int x, int y, Set within) {
    within &= ~bit(x) & ~bit(y);
    const Set colliders = reachable((graph.children[x] | graph.lines[x]) & within,
                                    [&](int u) { return graph.lines[u] & within; });
    return colliders & (graph.children[y] | graph.lines[y]);
}

}  // namespace

Sets ancestor_sets(const Graph& graph) {
    Sets found{};
    for (int v = 0; v < graph.size; ++v) found[v] = graph.ancestors(bit(v), Model::kMag);
    return found;
}

Set blanket(const Graph& graph, int x, Set within) {
    const Set district = reachable(bit(x), [&](int u) { return graph.lines[u] & within; });
    return district | union_over(graph.parents, district);
}

Sets inseparable(const Graph& graph, const Sets& apart) {
    // In an ancestral graph, such a path has only bidirected edges.
    const Set ends = union_over(graph.lines, graph.nodes());
    Sets found{};
    if (size_of(ends) < 4) return found;
    const Sets ancestors = ancestor_sets(graph);
    for (int x : Members(ends)) {
        for (int y : Members(ends & apart[x] & above(x))) {
            if (joined_by_colliders(graph, x, y, ancestors[x] | ancestors[y])) found[x] |= bit(y);
        }
    }
    return found;
}

std::vector<int> excluded_middles(const Graph& edges, const Sets& apart) {
    const Sets ancestors = ancestor_sets(edges);
    std::vector<int> triples;
    for (int x = 0; x < edges.size; ++x) {
        for (int y : Members(apart[x] & above(x))) {
            if (!joined_by_colliders(edges, x, y, edges.nodes())) continue;
            for (int v : Members(edges.nodes() & ~(apart[x] & apart[y]) & ~bit(x) & ~bit(y))) {
                if (joined_by_colliders(edges, x, y, ancestors[x] | ancestors[y] | ancestors[v])) {
                    triples.push_back((x * kMaxNodes + v) * kMaxNodes + y);
                }
            }
        }
    }
    std::ranges::sort(triples);
    return triples;
}

void keep_ancestral(Domains& domains) {
    const Graph certain = domains.certain();
    const Graph& possible = domains.possible;
    const Sets ancestors = ancestor_sets(certain);
    // A node is no ancestor of one that surely points an arrowhead at it, nor of that one's own.
    Sets barred;
    for (int v = 0; v < domains.size(); ++v) {
        barred[v] = union_over(ancestors, domains.joined(v) & ~possible.children[v]);
    }
    const Sets joined = inseparable(certain, domains.apart);
    for (int v = 0; v < domains.size(); ++v) {
        for (int u : Members(ancestors[v] & possible.lines[v])) domains.keep(v, u, ~kLine);
        for (int u : Members(union_over(barred, ancestors[v]) & possible.children[v])) {
            domains.keep(v, u, ~kForward);
        }
        for (int u : Members(joined[v])) domains.keep(v, u, kEdges);
    }
}

bool has_simpler_equivalent(const Domains& domains) {
    const Graph certain = domains.certain();
    const Graph& possible = domains.possible;
    // Whether each other arrowhead at u surely comes by the same kind of edge to v.
    const auto covers = [&](int v, int u) {
        return !(((possible.parents[u] & ~certain.parents[v]) |
                  (possible.lines[u] & ~certain.lines[v])) &
                 ~bit(v));
    };
    for (int v = 0; v < domains.size(); ++v) {
        for (int u : Members(certain.lines[v])) {
            if (covers(v, u)) return true;
        }
        for (int u : Members(certain.parents[v] & above(v))) {
            if (covers(v, u) && covers(u, v)) return true;
        }
    }
    return false;
}

}  // namespace exactpgm::chain
