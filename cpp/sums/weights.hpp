// For each variable and each set of others, the total weight of its parent sets within that set.
//
// Weights from many rows span far more than a double does, so each is a double times a power of 2
// that is kept beside it. Nothing is ever normalised: the power is that of the best parent set.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "common/bits.hpp"

namespace exactpgm::sums {

using Power = std::int64_t;

// A weight of zero is just a very small one, and so needs no special case.
constexpr Power kImpossible = -(Power{1} << 52);

// 2 to a power of at most 0, or 0 where that underflows.
inline double two_to(Power power) {
    return std::bit_cast<double>((power > -1023 ? power + 1023 : 0) << 52);
}

// A set's place among those that lack the variable.
constexpr Word without(Word set, int variable) {
    return (set & below(variable)) | (set >> (variable + 1) << variable);
}

struct Weights {
    Weights() = default;
    Weights(int variables, int child, std::span<const Word> parents,
            std::span<const double> scores);

    // Adds to `arrows[u]`, for each other variable u by its place, the probability that u is a
    // parent, given the probability that each set is all from which parents may be taken.
    void add_arrows(std::span<const double> shares, std::span<double> arrows) const;

    std::vector<double> digits;
    std::vector<Power> powers;
};

}  // namespace exactpgm::sums
