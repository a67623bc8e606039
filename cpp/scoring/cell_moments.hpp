// One Gaussian model in each cell of a partition.
//
// A variable's covariances cost a pass over the rows, so they are computed when it first joins the
// subset, and serve every subset of continuous variables under the same partition.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "common/partition.hpp"
#include "scoring/cholesky.hpp"

namespace exactpgm::scoring {

class CellMoments {
public:
    // `values` holds rows of `width` entries. Here, variable i is the column `columns[i]`.
    CellMoments(std::span<const double> values, std::size_t width, std::span<const int> columns,
                Partition& partition)
        : size_(columns.size()), covariances_(size_) {
        std::vector<std::size_t> next(partition.cells());
        for (int cell = 0; cell < partition.cells(); ++cell) {
            next[cell] = starts_.back();
            if (const int cases = partition.sizes()[cell]) {
                starts_.push_back(starts_.back() + cases);
                smallest_ = std::min(smallest_, cases);
            }
        }
        if (smallest_ < 2) return;
        const auto labels = partition.labels();
        centred_.resize(labels.size() * size_);
        for (std::size_t row = 0; row < labels.size(); ++row) {
            double* target = &centred_[next[labels[row]]++ * size_];
            for (const int column : columns) *target++ = values[row * width + column];
        }
        std::vector<double> means(size_), variances(size_);
        for (std::size_t cell = 0; cell + 1 < starts_.size(); ++cell) {
            average(cell, means.data(), [](double* row, std::size_t x) { return row[x]; });
            average(cell, variances.data(), [&](double* row, std::size_t x) {
                row[x] -= means[x];
                return row[x] * row[x];
            });
            const auto rows = std::span(centred_).first(starts_[cell + 1] * size_);
            factors_.emplace_back(variances, rows.subspan(starts_[cell] * size_), cases_in(cell));
        }
    }

    // The factors point into the rows, which a move leaves in place.
    CellMoments(CellMoments&&) = default;
    CellMoments& operator=(CellMoments&&) = default;

    // Makes these variables the subset, keeping the start that it shares with the last one.
    void select(std::span<const int> variables) {
        const auto shared =
            std::size_t(std::ranges::mismatch(subset_, variables).in1 - subset_.begin());
        for (; subset_.size() > shared; subset_.pop_back()) {
            for (Cholesky& factor : factors_) factor.pop();
        }
        for (const int variable : variables.subspan(shared)) {
            subset_.push_back(variable);
            const std::vector<double>& covariances = covariances_of(variable);
            for (std::size_t cell = 0; cell < factors_.size(); ++cell) {
                factors_[cell].push(variable, &covariances[cell * size_], static_cast<int>(size_));
            }
        }
    }

    // The sum over cases of the log determinant of their cell, for the subset and one more
    // variable.
    double log_determinants_with(int variable) const {
        if (smallest_ <= static_cast<int>(subset_.size()) + 1) return kInfinity;
        double sum = 0;
        for (std::size_t cell = 0; cell < factors_.size(); ++cell) {
            sum += cases_in(cell) * factors_[cell].log_determinant_with(variable);
        }
        return sum;
    }

private:
    double cases_in(std::size_t cell) const { return double(starts_[cell + 1] - starts_[cell]); }

    template <class Entry>
    void average(std::size_t cell, double* __restrict out, const Entry& entry) {
        std::fill_n(out, size_, 0.0);
        for (std::size_t row = starts_[cell]; row < starts_[cell + 1]; ++row) {
            for (std::size_t x = 0; x < size_; ++x) out[x] += entry(&centred_[row * size_], x);
        }
        for (std::size_t x = 0; x < size_; ++x) out[x] /= cases_in(cell);
    }

    const std::vector<double>& covariances_of(int variable) {
        std::vector<double>& covariances = covariances_[variable];
        if (covariances.empty()) {
            covariances.resize(factors_.size() * size_);
            for (std::size_t cell = 0; cell < factors_.size(); ++cell) {
                average(cell, &covariances[cell * size_],
                        [variable](double* row, std::size_t x) { return row[x] * row[variable]; });
            }
        }
        return covariances;
    }

    std::size_t size_;
    int smallest_ = INT32_MAX;
    // The rows, grouped by cell and centred in it.
    std::vector<std::size_t> starts_{0};
    std::vector<double> centred_;
    std::vector<std::vector<double>> covariances_;
    std::vector<Cholesky> factors_;
    std::vector<int> subset_;
};

}  // namespace exactpgm::scoring
