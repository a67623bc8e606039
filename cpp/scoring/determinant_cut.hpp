// The log-determinant cut: an inequality that every network obeys, with real coefficients.
//
// Take any positive definite covariance of the variables' features. A family's coefficient is the
// log determinant of its child's features given its parents'. Those of a network add up to at least
// the log determinant of the whole, since conditioning on all earlier variables would give just
// that. As with a span cut, more parents only lower a coefficient.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/dense.hpp"

namespace exactpgm::scoring {

struct DeterminantCut {
    // Variable v has the features from `starts[v]` up to `starts[v + 1]`.
    std::vector<double> matrix;
    std::vector<int> starts;
    double dual = 0;
};

// One child's coefficient, as its parents grow and shrink like a stack.
class Residuals {
public:
    Residuals(const DeterminantCut& cut, int child) : cut_(cut), child_(child) {}

    void push(int parent) {
        const std::size_t width = cut_.starts.back();
        for (int x = cut_.starts[parent]; x < cut_.starts[parent + 1]; ++x) {
            const std::size_t end = loadings_.size();
            loadings_.insert(loadings_.end(), &cut_.matrix[x * width],
                             &cut_.matrix[x * width] + width);
            double* __restrict own = &loadings_[end];
            for (std::size_t row = 0; row < end; row += width) {
                const double* earlier = &loadings_[row];
                for (std::size_t y = 0; y < width; ++y) own[y] -= earlier[x] * earlier[y];
            }
            const double scale = 1 / std::sqrt(own[x]);
            for (std::size_t y = 0; y < width; ++y) own[y] *= scale;
        }
    }

    void pop(int parent) {
        const int features = cut_.starts[parent + 1] - cut_.starts[parent];
        loadings_.resize(loadings_.size() - features * cut_.starts.back());
    }

    // With one more parent, unless that is -1.
    double coefficient(int parent = -1) {
        features_.clear();
        for (const int v : {parent, child_}) {
            if (v < 0) continue;
            for (int x = cut_.starts[v]; x < cut_.starts[v + 1]; ++x) features_.push_back(x);
        }
        const std::size_t size = features_.size(), width = cut_.starts.back();
        block_.resize(size * size);
        double sum = 0;
        for (std::size_t i = 0; i < size; ++i) {
            const int x = features_[i];
            for (std::size_t j = 0; j <= i; ++j) {
                const int y = features_[j];
                double left = cut_.matrix[x * width + y];
                for (std::size_t row = 0; row < loadings_.size(); row += width)
                    left -= loadings_[row + x] * loadings_[row + y];
                block_[i * size + j] = left;
            }
            factorise_row(block_, size, i, 0);
            if (x >= cut_.starts[child_] && x < cut_.starts[child_ + 1])
                sum += 2 * std::log(block_[i * size + i]);
        }
        return sum;
    }

private:
    const DeterminantCut& cut_;
    int child_;
    // A row of the Cholesky factor's transpose for each feature of the parents.
    std::vector<double> loadings_, block_;
    std::vector<int> features_;
};

// Of parent sets that are bits, each in as few words as hold all the variables.
inline std::vector<double> coefficients(const DeterminantCut& cut, int child,
                                        std::span<const std::uint64_t> sets) {
    const std::size_t variables = cut.starts.size() - 1, words = (variables + 63) / 64;
    std::vector<double> found;
    for (std::size_t first = 0; first < sets.size(); first += words) {
        Residuals residuals(cut, child);
        for (std::size_t x = 0; x < variables; ++x) {
            if (sets[first + x / 64] >> x % 64 & 1) residuals.push(static_cast<int>(x));
        }
        found.push_back(residuals.coefficient());
    }
    return found;
}

}  // namespace exactpgm::scoring
