// The log-determinant cut: an inequality that every network obeys, with real coefficients.
//
// Take any positive definite covariance of the variables' features. A family's coefficient is the
// log determinant of its child's features given its parents'. Those of a network add up to at least
// the log determinant of the whole, since conditioning on all earlier variables would give just
// that. As with a span cut, more parents only lower a coefficient.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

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

    double coefficient() {
        const std::size_t width = cut_.starts.back();
        std::size_t row = loadings_.size();
        push(child_);
        double sum = 0;
        for (int x = cut_.starts[child_]; x < cut_.starts[child_ + 1]; ++x, row += width)
            sum += 2 * std::log(loadings_[row + x]);
        pop(child_);
        return sum;
    }

    // For each other variable, the least that it would lower the coefficient by as a parent. One
    // feature whose squared correlation with the child is r lowers it by -log(1 - r).
    void least_falls(std::vector<double>& falls) {
        const std::size_t width = cut_.starts.back(), of_parents = loadings_.size();
        push(child_);
        left_.resize(width);
        shared_.assign(width, 0);
        for (std::size_t x = 0; x < width; ++x) left_[x] = cut_.matrix[x * width + x];
        for (std::size_t row = 0; row < loadings_.size(); row += width) {
            double* __restrict sums = (row < of_parents ? left_ : shared_).data();
            const double* __restrict own = &loadings_[row];
            for (std::size_t x = 0; x < width; ++x) sums[x] -= own[x] * own[x];
        }
        pop(child_);
        falls.assign(cut_.starts.size() - 1, 0);
        for (std::size_t v = 0; v < falls.size(); ++v) {
            for (int x = cut_.starts[v]; x < cut_.starts[v + 1]; ++x) {
                const double r = left_[x] > 0 ? -shared_[x] / left_[x] : 0;
                falls[v] = std::max(falls[v], r * (1 + r * (0.5 + r / 3)));
            }
        }
    }

private:
    const DeterminantCut& cut_;
    int child_;
    // A row of the Cholesky factor's transpose for each feature of the parents.
    std::vector<double> loadings_, left_, shared_;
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
