// G² for two discrete variables in one stratum.
//
// In a sparse table G² is far from chi-square: too large at expected counts near 2, and too small
// below 1. Its exact mean over all tables with the same margins is a sum of hypergeometric
// expectations, one a cell, and serves as the degrees of freedom there.
#pragma once

#include <algorithm>

#include "independence/sample.hpp"

namespace exactpgm::independence {

class Contingency {
public:
    Ratio test(Rows rows, const Column& x, const Column& y) {
        if (rows.size() < 2) return {};
        const double cells = count(rows, x, y);
        const double margins = collect(x_) + collect(y_);
        if (x_.counts.size() < 2 || y_.counts.size() < 2) return {};
        const std::size_t total = rows.size();
        const double fitted = margins - n_log_n(total);
        const double statistic = std::max(0.0, 2 * (cells - fitted));
        const auto degrees = static_cast<double>((x_.counts.size() - 1) * (y_.counts.size() - 1));
        if (std::ranges::min(x_.counts) * std::ranges::min(y_.counts) >= kAmpleCount * total) {
            return {statistic, degrees, statistic, degrees};
        }
        double mean_cells = 0;
        for (const auto a : x_.counts) {
            for (const auto b : y_.counts) mean_cells += mean_cell(total, a, b);
        }
        return {statistic, degrees, statistic, 2 * (mean_cells - fitted)};
    }

private:
    static constexpr std::size_t kAmpleCount = 5;
    static constexpr std::size_t kRemembered = 64;

    struct Margin {
        std::vector<std::size_t> by_level;
        std::vector<std::size_t> seen;
        std::vector<std::size_t> counts;

        void add(std::size_t level, std::size_t count) {
            if (by_level[level] == 0) seen.push_back(level);
            by_level[level] += count;
        }
    };

    double n_log_n(std::size_t n) {
        while (n_log_n_.size() <= n) {
            const auto next = static_cast<double>(n_log_n_.size());
            n_log_n_.push_back(next * std::log(next));
        }
        return n_log_n_[n];
    }

    // Fills the margins and returns the sum of n ln n over the cells, which it leaves at zero.
    double count(Rows rows, const Column& x, const Column& y) {
        const std::size_t width = y.levels, size = x.levels * width;
        cells_.resize(std::max(cells_.size(), size));
        x_.by_level.resize(x.levels);
        y_.by_level.resize(y.levels);
        for (const auto row : rows) ++cells_[x.codes[row] * width + y.codes[row]];
        double sum = 0;
        const auto take = [&](std::size_t a, std::size_t b) {
            auto& cell = cells_[a * width + b];
            if (cell == 0) return;
            sum += n_log_n(cell);
            x_.add(a, cell);
            y_.add(b, cell);
            cell = 0;
        };
        if (rows.size() < size) {
            for (const auto row : rows) take(x.codes[row], y.codes[row]);
        } else {
            for (std::size_t a = 0; a < x.levels; ++a) {
                for (std::size_t b = 0; b < width; ++b) take(a, b);
            }
        }
        return sum;
    }

    // Lists a margin's positive counts and returns their sum of n ln n.
    double collect(Margin& margin) {
        double sum = 0;
        margin.counts.clear();
        for (const auto level : margin.seen) {
            margin.counts.push_back(margin.by_level[level]);
            sum += n_log_n(margin.by_level[level]);
            margin.by_level[level] = 0;
        }
        margin.seen.clear();
        return sum;
    }

    double mean_cell(std::size_t total, std::size_t a, std::size_t b) {
        if (total >= kRemembered) return hypergeometric_mean(total, a, b);
        auto& means = means_[total];
        if (means.empty()) means.assign(total * total, -1);
        double& mean = means[a * total + b];
        if (mean < 0) mean = hypergeometric_mean(total, a, b);
        return mean;
    }

    // The mean of n ln n for a cell with margins a and b, summed outwards from the mode.
    double hypergeometric_mean(std::size_t total, std::size_t a, std::size_t b) {
        constexpr double kNegligible = 1e-17;
        const std::size_t mode = (a + 1) * (b + 1) / (total + 2);
        const auto odds_of_next = [&](std::size_t n) {
            return static_cast<double>((a - n) * (b - n)) /
                   static_cast<double>((n + 1) * (total + n + 1 - a - b));
        };
        double mass = 1, sum = n_log_n(mode), chance = 1;
        for (std::size_t n = mode; n < std::min(a, b) && chance > kNegligible; ++n) {
            mass += chance *= odds_of_next(n);
            sum += chance * n_log_n(n + 1);
        }
        chance = 1;
        for (std::size_t n = mode; n > 0 && total + n > a + b && chance > kNegligible; --n) {
            mass += chance /= odds_of_next(n - 1);
            sum += chance * n_log_n(n - 1);
        }
        return sum / mass;
    }

    std::vector<std::uint32_t> cells_;
    Margin x_, y_;
    std::vector<double> n_log_n_{0.0};
    std::vector<std::vector<double>> means_{kRemembered};
};

}  // namespace exactpgm::independence
