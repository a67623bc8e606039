// Open routes for 512 lanes at once. Each rule that extends a route by one edge is an AND and an
// OR, repeated until nothing changes. These rules are all that the three models differ in.
//
// More edges only open more routes. So the rules also hold for a graph with several edges on a
// pair, and after edges are added they can go on from where they stopped.
#pragma once

#include "chain/evidence.hpp"
#include "chain/graph.hpp"

namespace exactpgm::chain {

// The lanes in which an open route from the source arrives at a node, by how it may go on.
struct Arrivals {
    // To a child. These are also the lanes in which the node is connected to the source.
    Bits down;
    // To a parent.
    Bits up;
    // AMP: along a line. LWF: in a section entered by an arrowhead that has met the set.
    Bits along;
    // LWF: in a section entered by an arrowhead that has not met the set.
    Bits entered;
};

template <Model model>
inline void arrive(const Graph& graph, int v, const Arrivals* at, const Bits& source,
                   const Bits& observed, Arrivals& result) {
    const Bits::Vector& given = observed.words;
    Bits::Vector by_head{}, by_tail = source.words;
    for (int parent : Members(graph.parents[v])) by_head |= at[parent].down.words;
    for (int child : Members(graph.children[v])) by_tail |= at[child].up.words;
    if constexpr (model == Model::kLwf) {
        Bits::Vector met{};
        for (int other : Members(graph.lines[v])) {
            by_head |= at[other].entered.words;
            met |= at[other].along.words;
            by_tail |= at[other].up.words & at[other].down.words;
        }
        result.along.words = met | (by_head & given);
        result.entered.words = by_head & ~given;
        result.down.words = (by_head | by_tail) & ~given;
        result.up.words = (by_tail & ~given) | result.along.words;
    } else if constexpr (model == Model::kAmp) {
        Bits::Vector by_line{};
        for (int other : Members(graph.lines[v])) by_line |= at[other].along.words;
        result.down.words = (by_head | by_tail | by_line) & ~given;
        result.up.words = (by_tail & ~given) | ((by_head | by_line) & given);
        result.along.words = ((by_tail | by_line) & ~given) | (by_head & given);
    } else {
        for (int other : Members(graph.lines[v])) by_head |= at[other].up.words;
        result.down.words = (by_head | by_tail) & ~given;
        result.up.words = (by_tail & ~given) | (by_head & given);
    }
}

template <Model model>
inline void spread(const Graph& graph, const Bits* source, const Bits* observed, Set stale,
                   Arrivals* at) {
    for (int v = 0; stale;) {
        v = first_of(stale & above(v) ? stale & above(v) : stale);
        stale &= ~only(v);
        Arrivals now;
        arrive<model>(graph, v, at, source[v], observed[v], now);
        const Bits changed{(now.down.words ^ at[v].down.words) | (now.up.words ^ at[v].up.words) |
                           (now.along.words ^ at[v].along.words) |
                           (now.entered.words ^ at[v].entered.words)};
        at[v] = now;
        if (changed.any()) stale |= graph.adjacent(v);
    }
}

// About the nanoseconds that it takes to follow the routes of every chunk.
inline std::uint64_t routes_work(const Evidence& evidence) {
    return 40 * (evidence.lanes.rows() + 1);
}

// Completes the arrivals `at` each node for the chunk that starts at `row`. They must be complete
// for a subgraph, whose missing edges have both ends in `stale`; or empty, with every node stale.
inline void follow_routes(const Evidence& evidence, Model model, const Graph& graph,
                          std::size_t row, Set stale, Arrivals* at) {
    const Bits *source = &evidence.source[row], *observed = &evidence.observed[row];
    switch (model) {
        case Model::kLwf:
            return spread<Model::kLwf>(graph, source, observed, stale, at);
        case Model::kAmp:
            return spread<Model::kAmp>(graph, source, observed, stale, at);
        case Model::kMvr:
            return spread<Model::kMvr>(graph, source, observed, stale, at);
    }
}

}  // namespace exactpgm::chain
