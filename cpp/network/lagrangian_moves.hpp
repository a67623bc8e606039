// The successors of a state of the Lagrangian search: each places one more variable.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "network/lagrangian_bound.hpp"
#include "network/layers.hpp"
#include "network/parent_trie.hpp"

namespace exactpgm::network {

// A network has many orders, but is reached by one. A variable that was passed over `waits` until
// the last one placed gives it a cheaper family.
struct LagrangianState {
    bool meets(const LagrangianState& other) const { return placed == other.placed; }
    void absorb(const LagrangianState& other);

    Wide placed, waits;
    double cost, bound;
    // Its family is one of the table that the search began with.
    Step step;
    int last;
};

class LagrangianMoves {
public:
    using Dealer = Layers<LagrangianState>::Dealer;

    // No state's bound is more than `gap` below the threshold.
    LagrangianMoves(const SpanDuals& duals, LagrangianBound heuristic, double gap,
                    Resources& resources);

    // Picks the quicker way to find the families of these states.
    void suit(std::span<const LagrangianState> states, double limit);
    void expand(std::span<const LagrangianState> states, std::uint32_t index, Dealer& dealer);

private:
    // What a variable faces if this is its cheapest family among those placed.
    struct Choice {
        double cost;
        // The least cost less credit among its cheaper families.
        double least_before;
    };
    struct Listed {
        Wide parents;
        double cost;
        int family;
    };
    // The families up to some reduced cost. A state needs none above its own gap.
    struct Bucket {
        double most_reduced_cost;
        // Tries suit small sets. Lists are by variable, cheapest first, and suit large ones.
        ParentTrie trie;
        std::vector<std::vector<Listed>> lists;
        // By lane.
        std::vector<Stages<std::vector<int>>> best;
    };
    // A variable, its family, and what it adds to the bound if it takes that now or waits.
    struct Move {
        int variable, family;
        double now, later;
    };
    struct Scratch {
        int lane;
        double work = 0;
        std::vector<int> best = {};
        std::vector<Move> moves = {};
    };

    void add_bucket(double most_reduced_cost, const std::vector<int>& filed, int lanes);
    void expand(const LagrangianState& state, std::uint32_t index, Dealer& dealer,
                Scratch& scratch);
    const std::vector<int>& best_families(Wide placed, const LagrangianBound::Prefix& prefix,
                                          double gap, bool by_lists, Scratch& scratch);

    std::shared_ptr<const Families> families_;
    const Monitor& monitor_;
    LagrangianBound heuristic_;
    Wide everything_;
    std::vector<Choice> choices_;
    // The largest first.
    std::vector<Bucket> buckets_;
    bool by_lists_ = false;
};

}  // namespace exactpgm::network
