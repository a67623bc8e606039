// See height.hpp.
#include "logistic/height.hpp"

#include <algorithm>

#include "common/simd.hpp"
#include "common/vector_maths.hpp"

namespace exactpgm::logistic {
namespace {

constexpr std::size_t kRows = 512;
// Well within the range of `exp_of`, and no product of two such chances is subnormal.
constexpr double kLeastOdds = -300;

// Some rows. Each line below has a number for every one of them.
class Part {
public:
    explicit Part(const Model& model)
        : m_(model),
          chances_(model.levels * kRows),
          means_(model.size * kRows),
          weights_(kRows, 1),
          factor_(kRows),
          scaled_(kRows) {}

    EXACTPGM_IN_KERNEL void add(std::size_t first, std::span<const double> parameters,
                                Height& height) {
        first_ = first, count_ = std::min(kRows, m_.codes.size() - first);
        if (!m_.weights.empty()) std::copy_n(&m_.weights[first], count_, weights_.begin());
        height.value += find_chances(parameters);
        add_gradient(height.gradient.data());
        add_information(height.information.data(), parameters.size());
    }

private:
    EXACTPGM_IN_KERNEL void fill(double* line, const auto& number) const {
        for (std::size_t row = 0, count = count_; row < count; ++row) line[row] = number(row);
    }
    EXACTPGM_IN_KERNEL double dot(const double* a, const double* b) const {
        return sum_of(count_, [&](std::size_t row) { return a[row] * b[row]; });
    }
    EXACTPGM_IN_KERNEL void add_to(double* line, double times, const double* other) const {
        if (times != 0) fill(line, [&](std::size_t row) { return line[row] + times * other[row]; });
    }
    const double* term(std::size_t a) const { return &m_.design[a * m_.codes.size() + first_]; }
    double* chance(std::size_t level) { return &chances_[level * kRows]; }
    double* mean(std::size_t i) { return &means_[i * kRows]; }
    double feature(std::size_t i, std::size_t level) const {
        return m_.features[i * m_.levels + level];
    }
    std::size_t slope(std::size_t i, std::size_t a) const {
        return m_.levels - 1 + i * m_.terms + a;
    }

    // And the means of the features under them. It returns the log-likelihood.
    EXACTPGM_IN_KERNEL double find_chances(std::span<const double> parameters) {
        double *most = factor_.data(), *total = scaled_.data();
        const int* codes = &m_.codes[first_];
        for (std::size_t level = 0; level < m_.levels; ++level)
            std::fill_n(chance(level), count_, level ? parameters[level - 1] : 0);
        for (std::size_t i = 0; i < m_.size; ++i) {
            std::fill_n(total, count_, 0);
            for (std::size_t a = 0; a < m_.terms; ++a)
                add_to(total, parameters[slope(i, a)], term(a));
            for (std::size_t level = 0; level < m_.levels; ++level)
                add_to(chance(level), feature(i, level), total);
        }
        std::copy_n(chance(0), count_, most);
        for (std::size_t level = 1; level < m_.levels; ++level) {
            const double* odds = chance(level);
            fill(most, [&](std::size_t row) { return std::max(most[row], odds[row]); });
        }
        fill(total, [&](std::size_t row) { return chance(codes[row])[row] - most[row]; });
        const double seen = dot(weights_.data(), total);
        std::fill_n(total, count_, 0);
        for (std::size_t level = 0; level < m_.levels; ++level) {
            double* own = chance(level);
            fill(own, [&](std::size_t row) { return std::max(own[row] - most[row], kLeastOdds); });
            fill(own, [&](std::size_t row) { return exp_of(own[row]); });
            add_to(total, 1, own);
        }
        fill(most, [&](std::size_t row) { return log_of(total[row]); });
        fill(total, [&](std::size_t row) { return 1 / total[row]; });
        std::ranges::fill(means_, 0);
        for (std::size_t level = 0; level < m_.levels; ++level) {
            double* own = chance(level);
            fill(own, [&](std::size_t row) { return own[row] * total[row]; });
            for (std::size_t i = 0; i < m_.size; ++i) add_to(mean(i), feature(i, level), own);
        }
        return seen - dot(weights_.data(), most);
    }

    EXACTPGM_IN_KERNEL void add_gradient(double* gradient) {
        const int* codes = &m_.codes[first_];
        double* left = factor_.data();
        for (int level = 1; level < static_cast<int>(m_.levels); ++level) {
            const double* own = chance(level);
            fill(left, [&](std::size_t row) { return (codes[row] == level) - own[row]; });
            gradient[level - 1] += dot(weights_.data(), left);
        }
        for (std::size_t i = 0; i < m_.size; ++i) {
            const double *own = mean(i), *weights = weights_.data();
            fill(left, [&](std::size_t row) {
                return weights[row] * (feature(i, codes[row]) - own[row]);
            });
            for (std::size_t a = 0; a < m_.terms; ++a) gradient[slope(i, a)] += dot(left, term(a));
        }
    }

    // The covariances of the sufficient statistics.
    EXACTPGM_IN_KERNEL void add_information(double* information, std::size_t stride) {
        const auto add = [&](std::size_t x, std::size_t y, double sum) {
            information[x * stride + y] += sum;
            if (x != y) information[y * stride + x] += sum;
        };
        double *factor = factor_.data(), *scaled = scaled_.data();
        const double* weights = weights_.data();
        for (std::size_t level = 1; level < m_.levels; ++level) {
            const double* own = chance(level);
            fill(factor, [&](std::size_t row) { return weights[row] * own[row]; });
            add(level - 1, level - 1, dot(weights, own));
            for (std::size_t other = 1; other <= level; ++other)
                add(level - 1, other - 1, -dot(factor, chance(other)));
            for (std::size_t i = 0; i < m_.size && m_.terms; ++i) {
                const double *centre = mean(i), value = feature(i, level);
                fill(scaled, [&](std::size_t row) { return factor[row] * (value - centre[row]); });
                for (std::size_t a = 0; a < m_.terms; ++a)
                    add(level - 1, slope(i, a), dot(scaled, term(a)));
            }
        }
        for (std::size_t i = 0; i < m_.size; ++i) {
            for (std::size_t j = 0; j <= i; ++j) {
                const double *first = mean(i), *second = mean(j);
                fill(factor, [&](std::size_t row) { return -first[row] * second[row]; });
                for (std::size_t level = 0; level < m_.levels; ++level)
                    add_to(factor, feature(i, level) * feature(j, level), chance(level));
                fill(factor, [&](std::size_t row) { return weights[row] * factor[row]; });
                for (std::size_t a = 0; a < m_.terms; ++a) {
                    const double* own = term(a);
                    fill(scaled, [&](std::size_t row) { return factor[row] * own[row]; });
                    for (std::size_t b = 0; b <= a; ++b) {
                        const double sum = dot(scaled, term(b));
                        add(slope(i, a), slope(j, b), sum);
                        if (i != j && a != b) add(slope(i, b), slope(j, a), sum);
                    }
                }
            }
        }
    }

    const Model& m_;
    std::size_t first_ = 0, count_ = 0;
    std::vector<double> chances_, means_, weights_, factor_, scaled_;
};

}  // namespace

Height height(const Model& model, std::span<const double> parameters) {
    const std::size_t count = parameters.size();
    Height found{0, std::vector<double>(count), std::vector<double>(count * count)};
    Part part(model);
    for (std::size_t first = 0; first < model.codes.size(); first += kRows)
        at_full_width<&Part::add>(&part, first, parameters, found);
    return found;
}

}  // namespace exactpgm::logistic
