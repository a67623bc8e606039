// The undirected graph of one block: its nodes, their parents, and a line between any two parents.
//
// Its variables are numbered from 0 in rising order of the table's columns, and a set is a mask.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "common/bits.hpp"

namespace exactpgm::blocks {

using Mask = std::uint32_t;
inline constexpr int kMostMembers = 20;

constexpr Mask bit(int member) { return exactpgm::bit<Mask>(member); }

struct Shape {
    // With no edge at a node.
    Shape(Mask block_nodes, Mask block_parents) : nodes(block_nodes), parents(block_parents) {
        for (const int u : Members{parents}) near[u] = parents ^ bit(u);
    }

    Mask all() const { return nodes | parents; }

    void toggle(int u, int v) {
        near[u] ^= bit(v);
        near[v] ^= bit(u);
    }

    Mask boundary(Mask set) const {
        Mask reached = 0;
        for (const int v : Members{set}) reached |= near[v];
        return reached & ~set;
    }

    // What `start` reaches without leaving `inside`.
    Mask piece(int start, Mask inside) const {
        Mask reached = bit(start);
        while (const Mask more = boundary(reached) & inside) reached |= more;
        return reached;
    }

    bool complete(Mask set) const {
        for (const int v : Members{set}) {
            if (set & ~near[v] & ~bit(v)) return false;
        }
        return true;
    }

    // Whether the graph is not complete, and no complete set separates it.
    bool prime() const {
        for (Mask part = next_subset(0, nodes); part; part = next_subset(part, nodes)) {
            const Mask around = boundary(part);
            if ((part | around) != all() && complete(around)) return false;
        }
        return !complete(all());
    }

    // The largest complete sets, that of the parents among them (Bron and Kerbosch).
    std::vector<Mask> cliques() const {
        std::vector<Mask> found;
        extend(0, all(), 0, found);
        return found;
    }

    Mask nodes, parents;
    std::array<Mask, kMostMembers> near{};

private:
    void extend(Mask clique, Mask open, Mask done, std::vector<Mask>& found) const {
        if (!(open | done)) return found.push_back(clique);
        for (const int v : Members{open & ~near[std::countr_zero(open | done)]}) {
            extend(clique | bit(v), open & near[v], done & near[v], found);
            open ^= bit(v);
            done |= bit(v);
        }
    }
};

}  // namespace exactpgm::blocks
