// A Cholesky factor that grows and shrinks by one variable.
//
// It keeps the variance that each other variable has left, so the determinant of the subset with
// any one more variable costs a single logarithm.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "scoring/orthogonalise.hpp"

namespace exactpgm::scoring {

class Cholesky {
public:
    // The covariances are the sums of products of `rows` over `cases`. The rows must outlive this.
    // With none, the covariance must be safely positive definite.
    Cholesky(std::span<const double> variances, std::span<const double> rows, double cases)
        : size_(variances.size()),
          rows_(rows),
          cases_(cases),
          left_(variances.begin(), variances.end()) {}

    int depth() const { return static_cast<int>(subset_.size()); }

    // +infinity if the matrix is singular, which makes its term -infinity.
    double log_determinant() const { return steps_.back().log_determinant; }
    double log_determinant_with(int variable) const { return step_to(variable).log_determinant; }

    // Adds a variable, given its covariances with the variables below `limit`.
    void push(int variable, const double* covariances, int limit) {
        const std::size_t step = depth();
        steps_.push_back(step_to(variable));
        subset_.push_back(variable);
        if (!steps_.back().is_factored) return;
        left_.resize(std::max(left_.size(), (step + 2) * size_));
        loadings_.resize(left_.size());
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

    void pop() {
        steps_.pop_back();
        subset_.pop_back();
    }

private:
    struct Step {
        double log_determinant = 0;
        // False once the subset is too nearly collinear for the factor to be trusted.
        bool is_factored = true;
    };

    static constexpr double kLeastLeft = 1e-5, kLeastLogDeterminant = -23;

    Step step_to(int variable) const {
        if (rows_.empty()) return {log_determinant() + std::log(left_[depth() * size_ + variable])};
        if (steps_.back().is_factored) {
            const double left = left_[depth() * size_ + variable];
            const double grown = log_determinant() + std::log(std::max(left, kLeastLeft));
            if (left > kLeastLeft && grown > kLeastLogDeterminant) return {grown, true};
        }
        if (log_determinant() == kInfinity) return steps_.back();
        std::vector<int> columns = subset_;
        columns.push_back(variable);
        return {exact_log_determinant(rows_, size_, columns, cases_), false};
    }

    std::size_t size_;
    std::span<const double> rows_;
    double cases_;
    std::vector<double> left_, loadings_;
    std::vector<int> subset_;
    std::vector<Step> steps_{Step{}};
};

}  // namespace exactpgm::scoring
