// The successors of a state of the priced search: each places one more variable.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "network/layers.hpp"
#include "network/ledger.hpp"
#include "network/parent_trie.hpp"

namespace exactpgm::network {

// A network has many orders, but is reached by one. A variable that was passed over `waits` until
// the last one placed gives it a cheaper family.
struct PricedState {
    bool meets(const PricedState& other) const { return placed == other.placed; }
    void absorb(const PricedState& other);

    Wide placed, waits;
    double cost, bound;
    // Its family is one of the table that the search began with.
    Step step;
    int last;
};

class PricedMoves {
public:
    using Dealer = Layers<PricedState>::Dealer;

    // No state has `room` to waste more.
    PricedMoves(const SpanPrices& prices, Ledger ledger, double room, Resources& resources);

    Ledger& ledger() { return ledger_; }
    // Picks the quicker way to find the families of these states.
    void suit(std::span<const PricedState> states, double limit);
    void expand(std::span<const PricedState> states, std::uint32_t index, Dealer& dealer);

private:
    // What a variable faces if this is its cheapest family among those placed.
    struct Choice {
        double cost;
        // The least cost less earnings among its cheaper families.
        double least_before;
    };
    struct Listed {
        Wide parents;
        double cost;
        int family;
    };
    // The families that waste no more than so much. Most states have room for few.
    struct Shelf {
        double waste;
        // Tries suit small sets. Lists are by variable, cheapest first, and suit large ones.
        ParentTrie trie;
        std::vector<std::vector<Listed>> lists;
        // By thread.
        std::vector<Stages<std::vector<int>>> best;
    };
    // A variable, its family, and what it adds to the bound if it takes that now or waits.
    struct Move {
        int variable, family;
        double now, later;
    };
    struct Scratch {
        int thread;
        double work = 0;
        std::vector<int> best = {};
        std::vector<Move> moves = {};
    };

    void add_shelf(double waste, const std::vector<int>& filed, int threads);
    void expand(const PricedState& state, std::uint32_t index, Dealer& dealer, Scratch& scratch);
    const std::vector<int>& best_families(Wide placed, const Ledger::Account& account, double room,
                                          bool by_lists, Scratch& scratch);

    std::shared_ptr<const Families> families_;
    const Monitor& monitor_;
    Ledger ledger_;
    Wide everything_;
    std::vector<Choice> choices_;
    // The largest first.
    std::vector<Shelf> shelves_;
    bool by_lists_ = false;
};

}  // namespace exactpgm::network
