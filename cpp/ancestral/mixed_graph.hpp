// Graphs of arrows and bidirected edges, which a search changes one pair at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "common/bits.hpp"

namespace exactpgm::ancestral {

// Of an ordered pair, as in knowledge/rules.py.
enum State : std::uint8_t { kAbsent = 1, kForward = 2, kBackward = 4, kBidirected = 8 };
inline constexpr State kStates[] = {kAbsent, kForward, kBackward, kBidirected};

constexpr State mirrored(State state) {
    return state == kForward ? kBackward : state == kBackward ? kForward : state;
}
constexpr bool has_head_at_first(State state) { return state & (kBackward | kBidirected); }

struct Edge {
    int a, b;
    State state;
};

// Its lists of nodes are in rising order.
class MixedGraph {
public:
    explicit MixedGraph(int size, const std::vector<Edge>& edges = {});

    int size() const { return static_cast<int>(nodes_.size()); }
    State state(int a, int b) const { return states_[a * nodes_.size() + b]; }
    void set(int a, int b, State state);

    const std::vector<int>& parents(int v) const { return nodes_[v].parents; }
    const std::vector<int>& children(int v) const { return nodes_[v].children; }
    const std::vector<int>& spouses(int v) const { return nodes_[v].spouses; }
    template <class Visit>
    void for_each_adjacent(int v, Visit&& visit) const {
        for (const auto* kind : {&parents(v), &children(v), &spouses(v)}) {
            for (const int u : *kind) visit(u);
        }
    }
    std::vector<Edge> edges() const;

    // The nodes that v reaches by bidirected edges, with v first.
    void district(int v, std::vector<int>& members) const;
    // A hash of the node with its parents and spouses.
    std::uint64_t key(int v) const { return nodes_[v].key; }

private:
    struct Node {
        std::vector<int> parents, children, spouses;
        std::uint64_t key;
    };
    void toggle(int a, int b, State state);

    std::vector<Node> nodes_;
    std::vector<State> states_;
};

// Which nodes lead to which. Each leads to itself.
class Ancestry {
public:
    // By arrows. False if they close a cycle.
    bool compute(const MixedGraph& graph);
    // From then on, by bidirected edges too.
    void add_spouses(const MixedGraph& graph);

    bool leads(int a, int b) const { return rows_[b * words_ + (a >> 6)] & bit(a); }
    // Whether a is an ancestor of b by a path other than one arrow.
    bool leads_indirectly(const MixedGraph& graph, int a, int b) const;
    // Parents come before their children.
    const std::vector<int>& order() const { return order_; }

private:
    bool inherit(int v, const std::vector<int>& sources);

    std::size_t words_ = 0;
    std::vector<Word> rows_;
    std::vector<int> order_, waiting_;
};

}  // namespace exactpgm::ancestral
