// A set of graphs, given by the states that each pair may still take.
#pragma once

#include "chain/graph.hpp"

namespace exactpgm::chain {

// Of a pair u, v: that u is an ancestor of v, or is not; and the same of v.
using Claims = unsigned;
constexpr Claims kLeads = 1, kDoesNotLead = 2, kFollows = 4, kDoesNotFollow = 8;

struct Domains {
    Graph possible;
    // For each node, the others from which it may be non-adjacent.
    Sets apart{};
    // For each node, some that it is an ancestor of in every graph of the set, and some in none.
    Sets descendants{}, non_descendants{};

    int size() const { return possible.size; }
    States states(int u, int v) const { return possible.edges(u, v) | has(apart[u], v) * kAbsent; }

    void keep(int u, int v, States kept) {
        possible.set(u, v, possible.edges(u, v) & kept);
        if (kept & kAbsent) return;
        apart[u] &= ~bit(v);
        apart[v] &= ~bit(u);
    }

    Claims claims(int u, int v) const {
        return has(descendants[u], v) * kLeads | has(non_descendants[u], v) * kDoesNotLead |
               has(descendants[v], u) * kFollows | has(non_descendants[v], u) * kDoesNotFollow;
    }

    void claim(int u, int v, Claims claims) {
        if (claims & kLeads) descendants[u] |= bit(v);
        if (claims & kDoesNotLead) non_descendants[u] |= bit(v);
        if (claims & kFollows) descendants[v] |= bit(u);
        if (claims & kDoesNotFollow) non_descendants[v] |= bit(u);
    }

    // The nodes that are certainly adjacent to v, by whatever edge.
    Set joined(int v) const { return possible.nodes() & ~apart[v] & ~bit(v); }

    int joined_pairs() const {
        int ends = 0;
        for (int v = 0; v < size(); ++v) ends += size_of(joined(v));
        return ends / 2;
    }

    // The nodes whose pair with v has two states or more.
    Set undecided(int v) const {
        const Set in = possible.parents[v], out = possible.children[v], line = possible.lines[v];
        return (apart[v] & (in | out | line)) | (in & (out | line)) | (out & line);
    }

    // The nodes of which v may or may not be an ancestor.
    Set open_descent(int v) const {
        return possible.nodes() & ~descendants[v] & ~non_descendants[v];
    }

    bool decided() const {
        for (int v = 0; v < size(); ++v) {
            if (undecided(v)) return false;
        }
        return true;
    }

    // The edges that every graph of the set has.
    Graph certain() const {
        Graph graph = possible;
        for (int v = 0; v < size(); ++v) {
            const Set sure = ~undecided(v);
            graph.parents[v] &= sure;
            graph.children[v] &= sure;
            graph.lines[v] &= sure;
        }
        return graph;
    }

    bool operator==(const Domains& other) const {
        for (int v = 0; v < size(); ++v) {
            if (apart[v] != other.apart[v] || possible.parents[v] != other.possible.parents[v] ||
                possible.lines[v] != other.possible.lines[v] ||
                descendants[v] != other.descendants[v] ||
                non_descendants[v] != other.non_descendants[v]) {
                return false;
            }
        }
        return true;
    }
};

}  // namespace exactpgm::chain
