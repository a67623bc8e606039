// What the model, the limits and the knowledge ask of an ancestral graph.
//
// A block is a largest set of nodes that lead to each other, along arrows and bidirected edges. It
// is a district, or districts that have parents in each other. The blocks of a graph have an order.
#pragma once

#include <optional>
#include <utility>

#include "ancestral/mixed_graph.hpp"
#include "common/knowledge.hpp"

namespace exactpgm::ancestral {

struct Rules : Knowledge {
    // Whether no arrow may lie within a block, as in an MVR chain graph.
    bool is_chain;
    // For a block of several nodes.
    int max_block, max_block_parents;
};

// Counts what a graph breaks, so that a search can mend one thing after another. Of the pairs'
// states it checks only those of pairs that must be adjacent: no search sets a forbidden one.
class Judge {
public:
    explicit Judge(const Rules& rules);

    // Nothing, if the graph is not ancestral.
    std::optional<int> violations(const MixedGraph& graph);
    // Whether the graph, of any size, is a single block that the model allows.
    bool is_one_block(const MixedGraph& graph);
    // Whether the knowledge about the nodes of this ancestral set holds.
    bool holds_among(const MixedGraph& graph, const VariableSet& nodes);

    // Roughly the nanoseconds of one of these.
    double work() const { return work_; }

private:
    bool is_ancestral(const MixedGraph& graph);
    int inseparable_pairs(const MixedGraph& graph);
    // Leaves `ancestry_` with the spouses added.
    int beyond_blocks(const MixedGraph& graph);
    int broken_knowledge(const MixedGraph& graph, const VariableSet& nodes);
    bool separates(const MixedGraph& graph, int x, int y, const std::vector<int>& given);

    const Rules& rules_;
    std::vector<std::pair<int, int>> adjacent_;
    VariableSet everything_;
    bool limits_blocks_;
    double work_;
    Ancestry ancestry_;
    std::vector<int> district_, reached_;
    std::vector<std::uint8_t> marks_;
};

}  // namespace exactpgm::ancestral
