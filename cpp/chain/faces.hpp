// A lower bound from the conflicts among the statements themselves.
//
// A face is three variables and a set. Its six statements (each pair, given the set with and
// without the third variable) show one of 11 patterns in any graph. Costs are shifted between
// statements and faces by min-sum diffusion. Whatever is shifted, the total cost of a graph stays
// the same, so the sum of the cheapest choices is a bound. All arithmetic is in whole numbers, so
// it is exact.
//
// What is known of ancestry rules out patterns with one separation. To observe an ancestor of the
// pair or its set can only close routes, and to observe any other node can only open them.
#pragma once

#include "chain/problem.hpp"

namespace exactpgm::chain {

// Which slots make up each face, and their costs in the diffusion's own unit.
struct Faces {
    // For xy, xy|z, xz, xz|y, yz, yz|x.
    using Six = std::array<Ints, 6>;
    // 16 faces of the same three variables, which share no slot.
    struct Batch {
        Six slots;
        // The three variables and the set, folded to 32 bits.
        Ints variables;
        // The one that each pair leaves out: z, y, x.
        std::array<int, 3> thirds;
    };

    std::vector<Batch> batches;
    // The cost of separating a slot less that of connecting it. The last slot pads batches.
    std::vector<std::int32_t> net;
    // The diffusion counts in units of 2**-shift.
    int shift = 0;

    // Empty where faces cannot raise the bound.
    Faces(const Problem& problem, const Monitor& monitor);

    static std::size_t most_batches(const Lanes& lanes);
};

// The costs that have been shifted to faces, and those that are left to slots.
struct Shifts {
    std::vector<Faces::Six> shifted;
    std::vector<std::int32_t> left;
    // The slots that were decided.
    Rows connected, separated;

    std::size_t bytes() const {
        return shifted.size() * sizeof(Faces::Six) + left.size() * (sizeof(std::int32_t) + 1);
    }
};

// The descendants of each node, folded as a batch's variables are.
struct Descent {
    std::array<std::int32_t, kMaxNodes> certain{}, possible{};
};

class Diffusion {
public:
    // Fills the shifts, and goes on from whatever they hold later.
    Diffusion(const Problem& problem, const Faces& faces, Shifts& shifts);

    // Says which graphs are left, and which slots they decide. Those cost nothing here.
    void fix(const Domains& domains, const Rows& connected, const Rows& separated);

    // Updates every face once.
    void sweep();

    // Also returns the least that the undecided slots then cost.
    Cost sweep_and_bound();

    // Moves what it can from faces to single slots, and returns the bound in the diffusion's unit.
    // The cost of any graph is at least that plus its `reduced` prices.
    Cost reduce(Prices& reduced);

    // Rounds a bound in the diffusion's unit to one in the problem's.
    Cost unscaled(Cost cost) const;

private:
    template <bool sums_minima>
    Cost update();
    Cost slot_minima(const std::vector<std::int32_t>& costs) const;

    const Problem& problem_;
    const Faces& faces_;
    Shifts& shifts_;
    std::vector<std::int32_t> projected_;
    Descent descent_;
};

}  // namespace exactpgm::chain
