// The terms of the posterior score, where not every variable is one number or every one tabled.
//
// A variable is either tabled or a few features, such as the indicators of its levels. A subset's
// tabled variables have their own terms. Its features are jointly Gaussian, with one covariance,
// and a mean for each cell of the tabled variables.
#pragma once

#include <cstdint>

#include "scoring/terms.hpp"

namespace exactpgm::scoring {

struct Features {
    // For each variable: how many features it has, which is 0 if it is tabled, and then its levels.
    std::vector<int> widths, arities;
    // The features' covariance, in which each variable's own block is the identity.
    std::span<const double> matrix;
    // The tabled variables' cells, as scores/posterior/cells.py lists them: the sums of the centred
    // features cell after cell, the codes variable after variable, and the counts.
    std::span<const double> sums;
    std::span<const std::int32_t> codes;
    std::span<const std::uint8_t> counts;
    double rows, penalty;
    // A subset with more features and cells than this has no score.
    double most_width;
};

// `tables` has the terms of the tabled variables alone, and must outlive these. It may be null.
std::unique_ptr<Terms> feature_terms(const Features& features, const Terms* tables);

}  // namespace exactpgm::scoring
