// A Cholesky factor that grows and shrinks by one variable.
//
// It keeps the variance that each other variable has left, so the determinant of the subset with
// any one more variable costs a single logarithm.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "scoring/terms.hpp"

namespace exactpgm::scoring {

class Cholesky {
public:
    // The variances are of standardised variables.
    explicit Cholesky(std::span<const double> variances)
        : size_(variances.size()), left_(variances.begin(), variances.end()) {}

    int depth() const { return static_cast<int>(log_determinants_.size()) - 1; }

    // +infinity if the matrix is singular, which makes its term -infinity.
    double log_determinant() const { return log_determinants_.back(); }

    double log_determinant_with(int variable) const {
        const double left = left_[depth() * size_ + variable];
        return left < kDetermined ? kInfinity : log_determinant() + std::log(left);
    }

    // Adds a variable, given its covariances with the variables below `limit`.
    void push(int variable, const double* covariances, int limit) {
        const std::size_t step = depth();
        log_determinants_.push_back(log_determinant_with(variable));
        left_.resize(std::max(left_.size(), (step + 2) * size_));
        loadings_.resize(left_.size());
        if (log_determinant() == kInfinity) return;
        double* loadings = &loadings_[step * size_];
        std::copy_n(covariances, limit, loadings);
        for (std::size_t earlier = 0; earlier < step; ++earlier) {
            const double* row = &loadings_[earlier * size_];
            const double weight = row[variable];
            for (int x = 0; x < limit; ++x) loadings[x] -= weight * row[x];
        }
        double* left = &left_[step * size_];
        const double scale = 1 / std::sqrt(left[variable]);
        for (int x = 0; x < limit; ++x) {
            loadings[x] *= scale;
            left[size_ + x] = left[x] - loadings[x] * loadings[x];
        }
    }

    void pop() { log_determinants_.pop_back(); }

private:
    // Less variance than this is rounding error. The checker's threshold is lower still.
    static constexpr double kDetermined = 1e-10;

    std::size_t size_;
    std::vector<double> left_, loadings_, log_determinants_{0};
};

}  // namespace exactpgm::scoring
