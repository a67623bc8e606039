// The one graph type of the search. A pair may hold several edges at once, so the same type also
// describes all the edges that are still possible.
#pragma once

#include "chain/sets.hpp"

namespace exactpgm::chain {

// DAGs and undirected graphs are LWF graphs whose rules allow only some edges.
enum class Model { kLwf, kAmp, kMvr, kMag };

// A bit set of the states of an ordered pair. Under MVR and MAG a line is a bidirected edge.
using States = unsigned;
constexpr States kAbsent = 1, kForward = 2, kBackward = 4, kLine = 8;
constexpr States kArrows = kForward | kBackward, kEdges = kArrows | kLine;
constexpr std::array<States, 4> kEachState{kAbsent, kLine, kForward, kBackward};

struct Graph {
    int size = 0;
    Sets parents{}, children{}, lines{};

    Set nodes() const { return below(size); }
    Set boundary(int v) const { return parents[v] | lines[v]; }
    Set adjacent(int v) const { return boundary(v) | children[v]; }

    States edges(int u, int v) const {
        return has(children[u], v) * kForward | has(parents[u], v) * kBackward |
               has(lines[u], v) * kLine;
    }

    States state(int u, int v) const { return has(adjacent(u), v) ? edges(u, v) : kAbsent; }

    void set(int u, int v, States states) {
        const auto put = [&](Sets& at_u, Sets& at_v, States state) {
            const Set present = (states & state) != 0;
            at_u[u] = (at_u[u] & ~bit(v)) | present << v;
            at_v[v] = (at_v[v] & ~bit(u)) | present << u;
        };
        put(children, parents, kForward);
        put(parents, children, kBackward);
        put(lines, lines, kLine);
    }

    int edge_count() const {
        int ends = 0;
        for (int v = 0; v < size; ++v) ends += size_of(adjacent(v));
        return ends / 2;
    }

    Sets non_adjacent() const {
        Sets apart{};
        for (int v = 0; v < size; ++v) apart[v] = nodes() & ~adjacent(v) & ~bit(v);
        return apart;
    }

    Set component(int v) const {
        return reachable(bit(v), [&](int u) { return lines[u]; });
    }

    // `start` and the nodes that reach it along lines and forward arrows.
    Set anterior(Set start) const {
        return reachable(start, [&](int u) { return boundary(u); });
    }

    // `start` and the nodes that it reaches along lines and forward arrows.
    Set posterior(Set start) const {
        return reachable(start, [&](int u) { return children[u] | lines[u]; });
    }

    // As `anterior`, but a bidirected edge carries no ancestry.
    Set ancestors(Set start, Model model) const {
        if (model == Model::kLwf || model == Model::kAmp) return anterior(start);
        return reachable(start, [&](int u) { return parents[u]; });
    }

    // Whether v lies on a cycle that the model forbids.
    bool on_cycle(int v, Model model) const {
        if (model == Model::kMag) {
            const Set later = reachable(bit(v), [&](int u) { return children[u]; });
            return (parents[v] | union_over(lines, ancestors(bit(v), model))) & later;
        }
        const Set before = anterior(bit(v));
        const Set both = before & posterior(bit(v));
        return union_over(parents, both) & both;
    }
};

}  // namespace exactpgm::chain
