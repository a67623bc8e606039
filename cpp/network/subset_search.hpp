// Breadth-first branch and bound over subsets, with a bound from pattern databases.
//
// A state is the set of variables that come first, with the least that they cost. It is dropped
// once that cost and a bound on the rest pass the threshold. This wins where variables are few and
// families are many, which is where the linear relaxation is loosest. Rules are ignored.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "network/family_finder.hpp"
#include "network/findings.hpp"
#include "network/layers.hpp"
#include "network/resources.hpp"
#include "network/subset_bound.hpp"

namespace exactpgm::network {

class SubsetSearch {
public:
    // For 1 to 64 variables. Pattern databases will hold up to `group_size` of them.
    SubsetSearch(Findings& findings, int group_size, Resources& resources);

    // Offers the cheapest network that it reaches with the `width` most promising states of each
    // size. Returns a bound on the others: above the threshold, that proves the best network found.
    double find_best(std::size_t width);
    // That of the pattern databases alone.
    double bound() const { return rest_.at(rest_.place_of(0)); }

    // The families of all networks within the threshold, unless they outgrow the memory.
    // There must be no blocks.
    std::optional<Flags> useful_families();

    std::size_t most_width() const {
        return Layers<State>::most_width(families_.variables, resources_);
    }

private:
    struct State {
        bool meets(const State& other) const {
            return placed == other.placed && next_piece == other.next_piece;
        }
        void absorb(const State& other) {
            if (other.bound < bound) *this = other;
        }

        Word placed;
        // What the placed variables cost, plus the bound on the others.
        double bound;
        Step step;
        // A block is placed piece by piece, with nothing in between. Otherwise this is -1.
        int next_piece;
    };
    struct Block {
        Word members, parents;
        int first_piece;
    };

    Layers<State> start() const;
    void advance(Layers<State>& layers, std::size_t width, bool one_network) const;
    void expand(const State& state, std::uint32_t index, bool one_network,
                Layers<State>::Dealer& dealer, std::size_t& steps) const;
    double cost_of(const State& state) const;

    const Families& families_;
    Findings& findings_;
    Resources& resources_;
    std::vector<FamilyFinder> finders_;
    SubsetBound rest_;
    Word everything_;
    // The variables that no block holds.
    Word single_;
    std::array<std::vector<Block>, 64> blocks_led_by_;
};

}  // namespace exactpgm::network
