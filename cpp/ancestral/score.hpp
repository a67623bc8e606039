// The score of an ancestral graph is a sum over its districts. A district of one node is a family,
// and has the score that it has in a DAG.
#pragma once

#include <unordered_map>

#include "ancestral/district_fit.hpp"
#include "scoring/terms.hpp"

namespace exactpgm::ancestral {

using scoring::kInfinity;

struct Score {
    Features features;
    // A family scores its terms and its child's offset.
    const scoring::Terms* terms;
    std::vector<double> offsets;
    double parameter_cost;
    // What a bidirected edge costs beyond an arrow.
    double hidden_cost;

    // Of an edge with one parameter.
    double least_cost() const { return terms->edge_cost + parameter_cost; }
    double cost(int u, int v) const {
        return terms->edge_cost + parameter_cost * features.width(u) * features.width(v);
    }
};

// One thread's means of scoring. It remembers districts by their hashes.
class Scorer {
public:
    // With no `memory`, nothing is remembered.
    Scorer(const Score& score, double memory, const Monitor& monitor);

    // Of v's district, or -infinity. A score below `wanted` may be only a guess.
    double district(const MixedGraph& graph, int v, double wanted = -kInfinity);
    // Of the districts of a and b. A guess is left to b's.
    double around(const MixedGraph& graph, int a, int b, double wanted = -kInfinity);
    double total(const MixedGraph& graph);

    Meter work;
    // Whether a district was ruled out because its columns nearly determine each other.
    bool met_singular = false;

private:
    struct Entry {
        double score;
        bool is_guess;
    };
    // Of `members_`.
    double remembered(const MixedGraph& graph, double wanted);
    Entry fitted(const MixedGraph& graph, double wanted);

    const Score& score_;
    const Monitor& monitor_;
    const std::size_t most_entries_;
    std::unique_ptr<scoring::Steps> steps_;
    DistrictFit fit_;
    std::unordered_map<std::uint64_t, Entry> entries_;
    std::vector<int> members_;
    std::vector<std::uint8_t> no_merits_;
};

}  // namespace exactpgm::ancestral
