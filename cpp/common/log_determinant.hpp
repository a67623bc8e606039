// Newton's step for log det X - trace(C X), over some entries of a symmetric matrix X.
//
// That fits a Gaussian graph in either of two ways (Dempster 1972). X is the precision, free on the
// edges and the diagonal, and C is the sample. Or X is the covariance, free elsewhere, and C is 0.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/dense.hpp"

namespace exactpgm {

struct LogDeterminantStep {
    // From the Cholesky factor of X; an empty `linear` is a C of 0. False if the curvature, with
    // its diagonal raised by the share `ridge`, has a pivot of `least_pivot` or less.
    bool find(std::span<const double> factor, std::size_t size, std::span<const double> linear,
              double ridge, double least_pivot) {
        inverse.assign(size * size, 0);
        for (std::size_t i = 0; i < size; ++i) {
            inverse[i * size + i] = 1;
            solve_factored(factor, size, &inverse[i * size]);
        }
        const auto at = [&](std::size_t i, std::size_t j) { return inverse[i * size + j]; };
        const std::size_t count = free.size();
        gradient_.resize(count);
        curvature_.resize(count * count);
        for (std::size_t a = 0; a < count; ++a) {
            const auto [i, j] = free[a];
            gradient_[a] = at(i, j) - (linear.empty() ? 0 : linear[i * size + j]);
            for (std::size_t b = 0; b <= a; ++b) {
                const auto [k, l] = free[b];
                curvature_[a * count + b] = at(i, k) * at(j, l) + at(i, l) * at(j, k);
            }
            curvature_[a * count + a] *= 1 + ridge;
        }
        if (!factorise(curvature_, count, least_pivot)) return false;
        direction_ = gradient_;
        solve_factored(curvature_, count, direction_.data());
        const double gain =
            std::inner_product(direction_.begin(), direction_.end(), gradient_.begin(), 0.0);
        decrement = std::sqrt(2 * std::max(gain, 0.0));
        return true;
    }

    void take(double length, std::span<double> matrix, std::size_t size) const {
        for (std::size_t a = 0; a < free.size(); ++a) {
            const auto [i, j] = free[a];
            matrix[i * size + j] += length * direction_[a];
            matrix[j * size + i] += length * direction_[a];
        }
    }

    std::vector<std::pair<std::size_t, std::size_t>> free;
    std::vector<double> inverse;
    double decrement = 0;

private:
    std::vector<double> gradient_, curvature_, direction_;
};

}  // namespace exactpgm
