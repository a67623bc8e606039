// Dynamic programming over subsets of the variables, one size of subset at a time.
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
#include "network/resources.hpp"
#include "network/subset_bound.hpp"

namespace exactpgm::network {

class SubsetSearch {
public:
    // For 1 to 64 variables. Pattern tables will hold up to `group_size` of them.
    SubsetSearch(Findings& findings, int group_size, Resources& resources);

    // Offers the cheapest network that it reaches with the `width` most promising states of each
    // size. Returns true if no others could matter, which proves the best network found.
    bool find_best(std::size_t width);

    // The families of all networks within the threshold, unless that takes more than `most_states`.
    // There must be no blocks.
    std::optional<Flags> useful_families(std::size_t most_states);

    static constexpr std::size_t kMostWidth = std::size_t{1} << 26;

private:
    struct State {
        Word placed;
        // What the placed variables cost, plus the bound on the others.
        double bound;
        // The state that it came from, and the variable that was placed.
        std::uint32_t from : 26, last : 6;
        // The last variable's family if that is a piece of a block, or -1.
        int piece;
    };
    using Layer = std::vector<State>;
    struct Block {
        Word members, parents;
        int first_piece;
    };

    Layer first_layer() const;
    Layer next_layer(const Layer& layer, bool one_network);
    void expand(const State& state, std::uint32_t index, bool one_network,
                std::vector<Layer>& piles, std::size_t& steps) const;
    int next_piece(const State& state) const;
    Layer merged(const Layer& states) const;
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
    double limit_ = 0;
};

}  // namespace exactpgm::network
