// Bounds a Gaussian child's score by its regression on all the candidates that a branch has left.
//
// One elimination gives the bound for every tail of the candidates. It takes the least useful one
// first, so that the short tails, which most branches have, explain little.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "scoring/terms.hpp"

namespace exactpgm::scoring {

class RegressionTops : public Tops {
public:
    // With the residual variance s, the top is `constant - slope * log s`. The correlation matrix
    // must be well conditioned.
    RegressionTops(std::span<const double> matrix, int size, int child, double constant,
                   double slope)
        : size_(size),
          child_(child),
          constant_(constant),
          slope_(slope),
          residuals_{{matrix.begin(), matrix.end()}} {}

    void push(int variable, std::span<const int> candidates) override {
        if (++depth_ == residuals_.size()) residuals_.emplace_back(size_ * size_);
        const double* from = residuals_[depth_ - 1].data();
        const double* pivot = from + variable * size_;
        const auto reduce = [&](int x) {
            double* to = &residuals_[depth_][x * size_];
            const double weight = pivot[x] / pivot[variable];
            for (std::size_t y = 0; y < size_; ++y) to[y] = from[x * size_ + y] - weight * pivot[y];
        };
        for (const int x : candidates) reduce(x);
        reduce(child_);
    }

    void pop() override { --depth_; }

    void arrange(std::span<int> candidates, std::span<const double> losses,
                 std::span<double> tops) override {
        // Place 0 is the child's, and candidate i has the place i + 1.
        const std::size_t width = candidates.size() + 1;
        const auto variable = [&](std::size_t place) {
            return place ? candidates[place - 1] : child_;
        };
        left_.resize(width * width);
        const auto at = [&](std::size_t a, std::size_t b) -> double& {
            return left_[std::max(a, b) * width + std::min(a, b)];
        };
        for (std::size_t a = 0; a < width; ++a) {
            const double* row = &residuals_[depth_][variable(a) * size_];
            for (std::size_t b = 0; b <= a; ++b) left_[a * width + b] = row[variable(b)];
        }
        for (std::size_t last = width - 1; last > 0; --last) {
            std::size_t least = last;
            double least_use = kInfinity;
            for (std::size_t a = 1; a <= last; ++a) {
                const double gain = slope_ * at(a, 0) * at(a, 0) / (at(a, a) * left_[0]);
                const double use = gain + losses[candidates[a - 1]];
                if (use < least_use) least_use = use, least = a;
            }
            std::swap(candidates[least - 1], candidates[last - 1]);
            std::swap(at(least, least), at(last, last));
            for (std::size_t b = 0; b < last; ++b) {
                if (b != least) std::swap(at(least, b), at(last, b));
            }
            const double* __restrict pivot = &left_[last * width];
            for (std::size_t a = 0; a < last; ++a) {
                double* __restrict row = &left_[a * width];
                const double weight = pivot[a] / pivot[last];
                for (std::size_t b = 0; b <= a; ++b) row[b] -= weight * pivot[b];
            }
            tops[last - 1] = constant_ - slope_ * (std::log(left_[0]) - kRoundOff);
        }
    }

private:
    static constexpr double kRoundOff = 1e-6;

    std::size_t size_;
    int child_;
    double constant_, slope_;
    // The covariances given each prefix of the parents. Only the candidates' rows are kept true.
    std::vector<std::vector<double>> residuals_;
    std::size_t depth_ = 0;
    std::vector<double> left_;
};

}  // namespace exactpgm::scoring
