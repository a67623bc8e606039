// What a Gaussian score tells the search for parent sets on demand.
#pragma once

#include <span>
#include <vector>

#include "scoring/perspective.hpp"
#include "scoring/shrinking_matrix.hpp"

namespace exactpgm::scoring {

// Of all the variables, and shared by every child.
struct Covariances {
    // Beyond this sum of variance inflation factors, round-off could spoil a bound.
    static constexpr double kMostInflation = 2e6;

    Covariances(std::span<const double> matrix, std::size_t size) {
        covariance.assign(matrix, size);
        precision.copy(covariance);
        if (!precision.invert()) return;
        double inflation = 0;
        for (std::size_t x = 0; x < size; ++x) inflation += covariance[x][x] * precision[x][x];
        if (inflation < kMostInflation) own_variances = scoring::own_variances(covariance);
    }

    bool is_usable() const { return !own_variances.empty(); }

    ShrinkingMatrix covariance, precision;
    std::vector<double> own_variances;
};

// To a child with k parents, more add at most `slope + k * growth` times the fall in the logarithm
// of its residual variance, less their costs, which are positive.
struct Regression {
    const Covariances* covariances;
    double slope, growth;
    std::vector<double> costs;
};

}  // namespace exactpgm::scoring
