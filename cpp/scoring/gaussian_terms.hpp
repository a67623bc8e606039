// BIC, AIC and BGe of continuous data. Each is linear in the log determinant of a submatrix, so the
// rows play no part.
#pragma once

#include "scoring/cholesky.hpp"
#include "scoring/regression_steps.hpp"
#include "scoring/terms.hpp"

namespace exactpgm::scoring {

// A subset of k variables has the term `constants[k] - slopes[k] * log det`. The matrix holds the
// sums of products of the rows of `root`.
class GaussianTerms : public Terms {
public:
    GaussianTerms(std::span<const double> matrix, std::span<const double> root,
                  std::vector<double> constants, std::vector<double> slopes,
                  std::span<const double> tops, double per_parent)
        : matrix_(matrix.begin(), matrix.end()),
          root_(root.begin(), root.end()),
          constants_(std::move(constants)),
          slopes_(std::move(slopes)) {
        for (std::size_t variable = 0; variable < tops.size(); ++variable) {
            traits.push_back({.top = tops[variable], .per_parent = per_parent});
            variances_.push_back(matrix[variable * (tops.size() + 1)]);
        }
    }

    std::unique_ptr<Cursor> cursor() const override { return std::make_unique<Subset>(*this); }

    // With k parents S and the residual variance s, a child scores `a[k] - slopes[k + 1] log s -
    // growth * log det S`, where a holds the constants' differences and growth is that of the
    // slopes. A cost is the least that one more parent takes from this, besides lowering s.
    std::optional<Regression> regression(int child) const override {
        const Covariances* shared = covariances_.get(matrix_, std::vector(size(), 1));
        if (!shared) return {};
        double least = kInfinity;
        for (int k = 2; k <= size() && constants_[k] > -kInfinity; ++k) {
            least = std::min(least, 2 * constants_[k - 1] - constants_[k] - constants_[k - 2]);
        }
        Regression own{shared, slopes_[1], slopes_[1] - slopes_[0], {}};
        const ShrinkingMatrix& precision = shared->precision;
        for (int x = 0; x < size(); ++x) {
            const double least_variances = 1 / (precision[child][child] * precision[x][x]);
            own.costs.push_back(least + edge_cost + own.growth * std::log(least_variances));
        }
        if (least == kInfinity || !(std::ranges::min(own.costs) > 0)) return {};
        return own;
    }

    std::unique_ptr<Steps> steps() const override {
        if (slopes_.front() != slopes_.back()) return nullptr;
        return std::make_unique<RegressionSteps>(*this, matrix_, constants_, slopes_.front());
    }
    double work_of_a_step(std::size_t parents) const override {
        const double each = slopes_.front() == slopes_.back() ? 2 : 25;
        return 600 + size() * (each + parents * (parents + 4.0) / 12);
    }

private:
    class Subset : public Cursor {
    public:
        explicit Subset(const GaussianTerms& terms)
            : terms_(terms), factor_(terms.variances_, terms.root_, 1) {}

        void push(int variable, int limit) override {
            factor_.push(variable, &terms_.matrix_[variable * terms_.traits.size()], limit);
        }

        void pop() override { factor_.pop(); }

        void evaluate(Values& out, int slot) override {
            out.set(slot, terms_.term(factor_.depth(), factor_.log_determinant()));
        }

        void sweep(std::span<const int> variables, bool, Values& out) override {
            for (const int x : variables) {
                out.set(x, terms_.term(factor_.depth() + 1, factor_.log_determinant_with(x)));
            }
        }

    private:
        const GaussianTerms& terms_;
        Cholesky factor_;
    };

    double term(int size, double log_determinant) const {
        return constants_[size] - slopes_[size] * log_determinant;
    }

    std::vector<double> matrix_, root_, variances_, constants_, slopes_;
    LazyCovariances covariances_;
};

}  // namespace exactpgm::scoring
