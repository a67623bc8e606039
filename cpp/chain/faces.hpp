// A lower bound from the conflicts among the statements themselves.
//
// A face is three variables and a set. Its six statements (each pair, given the set with and
// without the third variable) show one of 11 patterns in any graph. Costs are shifted between
// statements and faces by min-sum diffusion. Whatever is shifted, the total cost of a graph stays
// the same, so the sum of the cheapest choices is a bound. All arithmetic is in whole numbers, so
// it is exact.
#pragma once

#include "chain/problem.hpp"

namespace exactpgm::chain {

// Which slots make up each face, and their costs in the diffusion's own unit.
struct Faces {
    // For 16 faces that share no slot: xy, xy|z, xz, xz|y, yz, yz|x.
    using Batch = std::array<Ints, 6>;

    std::vector<Batch> batches;
    // The cost of separating a slot less that of connecting it. The last slot pads batches.
    std::vector<std::int32_t> net;
    // The diffusion counts in units of 2**-shift.
    int shift = 0;

    // Empty where faces cannot raise the bound.
    Faces(const Problem& problem, const Monitor& monitor);

    static std::size_t most_batches(const Lanes& lanes);
};

// One thread's shifted costs. They carry over from one node of the search to the next.
class Diffusion {
public:
    Diffusion(const Problem& problem, const Faces& faces);

    // Says which slots are decided. They cost nothing here.
    void fix(const Rows& connected, const Rows& separated);

    // Updates every face once.
    void sweep();

    // The least that the undecided slots cost, after a sweep.
    Cost bound();

    // Moves what it can from faces to single slots, and returns the bound in the diffusion's unit.
    // The cost of any graph is at least that plus its `reduced` prices.
    Cost reduce(Prices& reduced);

    // Rounds a bound in the diffusion's unit to one in the problem's.
    Cost unscaled(Cost cost) const;

private:
    Cost slot_minima(const std::vector<std::int32_t>& costs) const;

    const Problem& problem_;
    const Faces& faces_;
    std::vector<Faces::Batch> shifted_;
    std::vector<std::int32_t> left_, projected_;
    Rows connected_, separated_;
};

}  // namespace exactpgm::chain
