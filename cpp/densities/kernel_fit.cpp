// See kernel_fit.hpp.
#include "densities/kernel_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "common/dense.hpp"
#include "common/simd.hpp"
#include "common/vector_maths.hpp"

namespace exactpgm::densities {
namespace {

using Values = std::vector<double>;

// The bandwidth of a density at 1,000 rows, where the noise has a spread near 0.6. It shrinks
// fast, since what it blurs off a sharp edge grows with the rows and can turn an arrow round.
constexpr double kBandwidth = 0.12, kWidest = 0.165;
constexpr int kBinsABandwidth = 3, kReach = 3 * kBinsABandwidth;
constexpr double kRidge = 1e-5, kMostLogSpread = 5;

EXACTPGM_IN_KERNEL inline double mean_of(const double* values, std::size_t count) {
    return sum_of(count, [&](std::size_t row) { return values[row]; }) / count;
}

EXACTPGM_IN_KERNEL inline double entropy_of(std::span<const double> values) {
    const std::size_t count = values.size();
    if (!count) return 0;
    const double mean = mean_of(values.data(), count);
    const double spread =
        2 * sum_of(count, [&](std::size_t row) { return std::abs(values[row] - mean); }) / count +
        kRidge;
    const double step =
        std::min(kBandwidth * std::pow(count / 1000.0, -0.6), kWidest) / kBinsABandwidth;
    const auto scaled = [&, scale = 1 / spread](std::size_t row) {
        return (values[row] - mean) * scale;
    };
    Values places(count);
    for (std::size_t row = 0; row < count; ++row)
        places[row] = std::sqrt(1 + scaled(row) * scaled(row));
    const double stretch = sum_of(count, [&](std::size_t row) { return log_of(places[row]); });
    for (std::size_t row = 0; row < count; ++row) {
        const double own = scaled(row);
        places[row] = std::copysign(log_of(std::abs(own) + places[row]) * (1 / step), own);
    }
    // No value is over `count` spreads from the mean.
    const double farthest = std::ceil(std::asinh(count) / step), middle = farthest + 2 * kReach;
    Values counts(2 * static_cast<std::size_t>(middle) + 2);
    std::size_t first = counts.size(), last = 0;
    for (const double place : places) {
        if (!(std::abs(place) <= farthest)) return std::nan("");
        const auto bin = static_cast<std::size_t>(static_cast<int>(place + middle));
        const double over = place + middle - static_cast<int>(bin);
        counts[bin] += 1 - over, counts[bin + 1] += over;
        first = std::min(first, bin), last = std::max(last, bin + 1);
    }
    std::array<double, 2 * kReach + 1> kernel;
    for (int i = -kReach; i <= kReach; ++i)
        kernel[i + kReach] = exp_of(-0.5 * i * i / (kBinsABandwidth * kBinsABandwidth));
    const double total = count * std::accumulate(kernel.begin(), kernel.end(), 0.0);
    const double of_bins = sum_of(last - first + kernel.size(), [&](std::size_t bin) {
        const double* near = &counts[first + bin - 2 * kReach];
        const double share = std::inner_product(kernel.begin(), kernel.end(), near, 0.0) / total;
        return share * log_of(share + 1e-300);
    });
    return std::log(step * spread) + stretch / count - of_bins;
}

// By least squares, on features that may be taken about their `means`.
EXACTPGM_IN_KERNEL inline Values fitted(std::span<const double> values, const Features& design,
                                        const Values& means) {
    const std::size_t count = values.size(), size = design.size();
    const auto product = [count](const double* a, const double* b) {
        return sum_of(count, [&](std::size_t row) { return a[row] * b[row]; });
    };
    const double total = count * mean_of(values.data(), count);
    Values products(size * size), weights(size);
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j <= i; ++j)
            products[i * size + j] = product(design[i], design[j]) - count * means[i] * means[j];
        // The second part outweighs round-off.
        products[i * size + i] += kRidge + 1e-12 * products[i * size + i];
        weights[i] = product(design[i], values.data()) - total * means[i];
    }
    if (!factorise(products, size, 0)) return Values(count);
    solve_factored(products, size, weights.data());
    Values sums(count, -std::inner_product(means.begin(), means.end(), weights.begin(), 0.0));
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t row = 0; row < count; ++row) sums[row] += weights[i] * design[i][row];
    }
    return sums;
}

EXACTPGM_IN_KERNEL inline double least_entropy(std::span<const double> values,
                                               const Features& design, const Features& factors,
                                               double cost) {
    const std::size_t count = values.size();
    Values level = fitted(values, design, Values(design.size())), noise(count), sizes(count);
    for (std::size_t row = 0; row < count; ++row) noise[row] = values[row] - level[row];
    const double steady = entropy_of(noise), charge = cost * (factors.size() + 3);
    if (std::isinf(charge)) return steady;

    const double mean = mean_of(level.data(), count);
    for (double& own : level) own -= mean;
    const auto mean_square = [count](const Values& own) {
        return sum_of(count, [&](std::size_t row) { return own[row] * own[row]; }) / count;
    };
    const double scale = 2 / (2 * std::sqrt(mean_square(level)) + kRidge);
    const double size =
        sum_of(count, [&](std::size_t row) { return std::abs(noise[row]); }) / count;
    for (double& own : level) own = std::clamp(own * scale, -40.0, 40.0);
    Values squares(count), means;
    for (std::size_t row = 0; row < count; ++row) {
        // A hyperbolic tangent.
        level[row] = 1 - 2 / (exp_of(level[row]) + 1);
        squares[row] = level[row] * level[row];
        sizes[row] = std::abs(noise[row]) * (1 / (size + kRidge));
    }
    Features drivers{level.data(), squares.data()};
    drivers.insert(drivers.end(), factors.begin(), factors.end());
    for (const double* driver : drivers) means.push_back(mean_of(driver, count));
    Values logs = fitted(sizes, drivers, means);
    // A spread that varies so little could not pay.
    if (mean_square(logs) <= charge / 2) return steady;
    for (double& own : logs) own = std::clamp(own, -kMostLogSpread, kMostLogSpread);
    for (std::size_t row = 0; row < count; ++row) noise[row] *= exp_of(-logs[row]);
    return std::min(steady, entropy_of(noise) + charge);
}

}  // namespace

double entropy(std::span<const double> values) { return at_full_width<entropy_of>(values); }

double entropy_of_noise(std::span<const double> values, const Features& design,
                        const Features& factors, double cost) {
    return at_full_width<least_entropy>(values, design, factors, cost);
}

}  // namespace exactpgm::densities
