// Sums, logarithms and exponentials that the compiler vectorises, and that every kernel rounds
// alike.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

#include "common/simd.hpp"

namespace exactpgm {

// Every kernel adds in this order.
EXACTPGM_IN_KERNEL inline double sum_of(std::size_t count, const auto& term) {
    constexpr std::size_t kLanes = 32;
    std::array<double, kLanes> sums{};
    std::size_t row = 0;
    for (; row + kLanes <= count; row += kLanes) {
        for (std::size_t i = 0; i < kLanes; ++i) sums[i] += term(row + i);
    }
    for (std::size_t i = 0; row + i < count; ++i) sums[i] += term(row + i);
    for (std::size_t half = kLanes / 2; half; half /= 2) {
        for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
    }
    return sums[0];
}

// The library's logarithm and exponential are not vectorised. These are good to 1e-12, for
// ordinary numbers. Added to kWhole, a number is rounded, and stands in the last bits.
constexpr double kWhole = 0x1.8p52;

EXACTPGM_IN_KERNEL inline double log_of(double x) {
    const auto bits = std::bit_cast<std::uint64_t>(x);
    const std::uint64_t power =
        (std::bit_cast<std::uint64_t>(x * std::numbers::sqrt2) >> 52) - 1023;
    const double near_one = std::bit_cast<double>(bits - (power << 52));
    const double z = (near_one - 1) / (near_one + 1);
    double sum = 0;
    for (int k = 13; k > 0; k -= 2) sum = sum * (z * z) + 2.0 / k;
    const double twos = std::bit_cast<double>(std::bit_cast<std::uint64_t>(kWhole) + power);
    return z * sum + (twos - kWhole) * std::numbers::ln2;
}

EXACTPGM_IN_KERNEL inline double exp_of(double x) {
    const double twos = x * std::numbers::log2e + kWhole;
    const double rest = x - (twos - kWhole) * std::numbers::ln2;
    double sum = 1;
    for (int k = 10; k > 0; --k) sum = 1 + sum * (rest * (1.0 / k));
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(sum) +
                                 (std::bit_cast<std::uint64_t>(twos) << 52));
}

}  // namespace exactpgm
