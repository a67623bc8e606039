// What a Gaussian score tells the pricing problem of column generation.
#pragma once

#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "scoring/perspective.hpp"
#include "scoring/shrinking_matrix.hpp"

namespace exactpgm::scoring {

// Of all the variables' features, and shared by every child.
struct Covariances {
    ShrinkingMatrix covariance, precision;
    std::vector<double> own_variances;
    // Each feature's variable.
    std::vector<int> owners;

    // It has no own variances if the features are too nearly collinear.
    static Covariances of(ShrinkingMatrix covariance, std::vector<int> owners) {
        // Beyond this sum of variance inflation factors, round-off could spoil a bound.
        constexpr double kMostInflation = 2e6;
        ShrinkingMatrix precision = covariance;
        if (!precision.invert()) return {};
        double inflation = 0;
        for (std::size_t x = 0; x < owners.size(); ++x) {
            inflation += covariance[x][x] * precision[x][x];
        }
        if (!(inflation < kMostInflation)) return {};
        std::vector<double> own = scoring::own_variances(covariance);
        return {std::move(covariance), std::move(precision), std::move(own), std::move(owners)};
    }
};

// Most terms are never asked for them, so they are made on first use.
class LazyCovariances {
public:
    static constexpr std::size_t kMostFeatures = 200;

    // Variable v has `widths[v]` features. Null if they are too many, or too nearly collinear.
    const Covariances* get(std::span<const double> matrix, std::span<const int> widths) const {
        std::call_once(once_, [&] { make(matrix, widths); });
        return made_.own_variances.empty() ? nullptr : &made_;
    }

private:
    void make(std::span<const double> matrix, std::span<const int> widths) const {
        std::vector<int> owners;
        for (int v = 0; v < std::ssize(widths); ++v) owners.insert(owners.end(), widths[v], v);
        if (widths.size() < 2 || owners.size() >= kMostFeatures) return;
        ShrinkingMatrix covariance;
        covariance.assign(matrix, owners.size());
        made_ = Covariances::of(std::move(covariance), std::move(owners));
    }

    mutable std::once_flag once_;
    mutable Covariances made_;
};

// To a child with k parents, more add at most `slope + k * growth` times the fall in the log
// determinant of its features' residual covariance, less their costs, which are positive.
struct Regression {
    const Covariances* covariances;
    double slope, growth;
    std::vector<double> costs;
    // Terms of curves count as further variables, after the real ones. Each needs these parents.
    std::vector<std::array<int, 2>> needs = {};
};

}  // namespace exactpgm::scoring
