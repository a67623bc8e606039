// Likelihood ratios of linear regressions in one stratum, for a continuous response.
//
// With normal errors the mean of each ratio under independence is known exactly. Dividing by it
// (Bartlett's correction) keeps the test at its level in strata of a few rows.
#pragma once

#include <algorithm>

#include "independence/strata.hpp"

namespace exactpgm::independence {

class Regression {
public:
    explicit Regression(bool is_pooled) : is_pooled_(is_pooled) {}

    // Does `other` improve the regression of `response` on `given`?
    Ratio test(Rows rows, const Column& response, const Column& other, Columns given) {
        if (rows.size() < 4) return {};
        columns_.assign(given.begin(), given.end());
        if (!other.discrete()) columns_.push_back(&other);
        columns_.push_back(&response);
        cross_products(rows, products_);
        const Fit without = fit(products_, given.size(), rows.size(), 1);
        if (without.exact) return {};
        if (other.discrete()) return test_groups(rows, other, without);
        return nested(without, fit(products_, given.size() + 1, rows.size(), 1));
    }

private:
    // The residual degrees of freedom that a regression needs, and that a variance of its own does.
    static constexpr double kLeastFreedom = 2;
    static constexpr double kFreedomForVariance = 8;

    struct Fit {
        double rows;
        double freedom;
        double residual;
        bool exact;

        // Minus twice the log-likelihood, and its mean at unit variance, but for shared constants.
        double deviance() const { return rows * std::log(residual / rows); }
        double mean_deviance() const { return rows * (digamma(freedom / 2) + std::log(2 / rows)); }
    };

    static double digamma(double x) {
        double shifted = 0;
        for (; x < 16; ++x) shifted -= 1 / x;
        const double s = 1 / (x * x);
        return shifted + std::log(x) - 0.5 / x - s * (1.0 / 12 - s * (1.0 / 120 - s / 252));
    }

    static Ratio corrected(double statistic, double degrees, double mean) {
        if (degrees <= 0) return {};
        statistic = std::max(statistic, 0.0);
        return {statistic, degrees, statistic * degrees / mean, degrees};
    }

    static Ratio nested(const Fit& without, Fit with) {
        if (with.freedom < kLeastFreedom) return {};
        // Rounded values can fit a few rows exactly by chance, which is no infinite evidence.
        with.residual = std::max(with.residual, without.residual / std::pow(with.rows, 3));
        return corrected(without.deviance() - with.deviance(), without.freedom - with.freedom,
                         without.mean_deviance() - with.mean_deviance());
    }

    // Each level gets its own regression and variance, unless they are pooled or one is too small.
    Ratio test_groups(Rows rows, const Column& other, const Fit& without) {
        groups_.clear();
        splitter_.split(rows, other, groups_);
        if (groups_.size() < 2) return {};
        const std::size_t predictors = columns_.size() - 1;
        pooled_.assign(products_.size(), 0);
        double statistic = without.deviance(), mean = without.mean_deviance();
        double degrees = without.freedom - 1;
        bool ample = !is_pooled_;
        for (std::size_t group = 0; group < groups_.size(); ++group) {
            cross_products(groups_[group], products_);
            for (std::size_t i = 0; i < pooled_.size(); ++i) pooled_[i] += products_[i];
            const Fit own = fit(products_, predictors, groups_[group].size(), 1);
            ample = ample && !own.exact && own.freedom >= kFreedomForVariance;
            if (!ample) continue;
            statistic -= own.deviance();
            mean -= own.mean_deviance();
            degrees -= own.freedom - 1;
        }
        if (ample) return corrected(statistic, degrees, mean);
        return nested(without, fit(pooled_, predictors, rows.size(), groups_.size()));
    }

    // The lower triangle of the centred cross products of `columns_`.
    void cross_products(Rows rows, std::vector<double>& products) {
        const std::size_t width = columns_.size(), count = rows.size();
        centred_.resize(std::max(centred_.size(), width * count));
        products.assign(width * width, 0);
        for (std::size_t i = 0; i < width; ++i) {
            double* values = &centred_[i * count];
            double sum = 0;
            for (std::size_t r = 0; r < count; ++r) sum += values[r] = columns_[i]->values[rows[r]];
            const double mean = sum / static_cast<double>(count);
            for (std::size_t r = 0; r < count; ++r) values[r] -= mean;
            for (std::size_t j = 0; j <= i; ++j) {
                products[i * width + j] = dot(values, &centred_[j * count], count);
            }
        }
    }

    static double dot(const double* a, const double* b, std::size_t count) {
        double sums[4] = {};
        std::size_t r = 0;
        for (; r + 4 <= count; r += 4) {
            for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] += a[r + lane] * b[r + lane];
        }
        for (; r < count; ++r) sums[0] += a[r] * b[r];
        return sums[0] + sums[1] + sums[2] + sums[3];
    }

    // Regresses the last column on the first few, passing over any that the others determine.
    Fit fit(const std::vector<double>& products, std::size_t predictors, std::size_t rows,
            std::size_t intercepts) {
        const std::size_t width = columns_.size();
        const auto count = static_cast<double>(rows);
        swept_ = products;
        const auto determined = [&](std::size_t i) {
            return swept_[i * width + i] <= 1e-11 * products[i * width + i] + 1e-24 * count;
        };
        double freedom = count - static_cast<double>(intercepts);
        for (std::size_t pivot = 0; pivot < predictors; ++pivot) {
            if (determined(pivot)) continue;
            --freedom;
            for (std::size_t i = pivot + 1; i < width; ++i) {
                const double slope = swept_[i * width + pivot] / swept_[pivot * width + pivot];
                for (std::size_t j = pivot + 1; j <= i; ++j) {
                    swept_[i * width + j] -= slope * swept_[j * width + pivot];
                }
            }
        }
        return {count, freedom, swept_.back(), determined(width - 1)};
    }

    const bool is_pooled_;
    std::vector<const Column*> columns_;
    std::vector<double> centred_, products_, pooled_, swept_;
    Splitter splitter_;
    Strata groups_;
};

}  // namespace exactpgm::independence
