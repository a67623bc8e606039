// A search over subsets whose bound comes from the prices of the relaxation.
//
// A variable earns the prices of the span cuts in which it adds to the span of those before it. So
// every order earns the same, and a network costs the relaxation's bound plus what each variable
// wastes: its cost less its earnings, above the least that this can be. In a dense network the
// first few variables have so little choice of parents that nearly every start wastes the gap.
#pragma once

#include <cstddef>
#include <vector>

#include "network/findings.hpp"
#include "network/layers.hpp"
#include "network/parent_trie.hpp"
#include "network/relaxation.hpp"

namespace exactpgm::network {

class PricedSearch {
    // A network has many orders, but is reached by one. A variable that was passed over `waits`
    // until the last one placed gives it a cheaper family.
    struct State {
        bool meets(const State& other) const { return placed == other.placed; }
        void absorb(const State& other);

        Wide placed, waits;
        double cost, bound;
        Step step;
    };

public:
    static constexpr int kMostVariables = 128;
    static constexpr std::size_t kBytesAState = Layers<State>::kBytesAState, kBytesAFamily = 100;

    // There must be no blocks, and the bound of the prices must be finite. Rules are ignored.
    PricedSearch(const SpanPrices& prices, Findings& findings, Resources& resources);

    // That of the prices alone.
    double bound() const { return bound_; }
    // Searches with at most `width` states of each size, and with fewer once it has had its `work`.
    // No better network costs less than the result, so one above the threshold is a proof.
    double run(std::size_t width, double work);

private:
    struct Cut {
        SpanCut cut;
        // By span, the variables that it does not hold.
        std::vector<Wide> outside;
    };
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
        ParentTrie trie;
        // By variable, cheapest first.
        std::vector<std::vector<Listed>> lists;
    };
    class Expander;

    Findings& findings_;
    Resources& resources_;
    std::shared_ptr<const Families> families_;
    // Bounds are lowered by this, which is far more than their round-off.
    double slack_, bound_;
    std::vector<double> cheapest_;
    std::vector<Choice> choices_;
    // The largest first.
    std::vector<Shelf> shelves_;
    std::vector<Cut> cuts_;
    std::vector<std::vector<int>> cuts_of_;
};

}  // namespace exactpgm::network
