// The logarithm of the chi-square tail.
//
// The heuristics rank dependences by p-values far below the smallest double, so the tail is never
// formed itself. It is the incomplete gamma function: a series below the mean, and a continued
// fraction above it.
#pragma once

#include <cmath>

namespace exactpgm::independence {

inline double log_chi_square_tail(double statistic, double degrees) {
    constexpr double kPrecision = 1e-15;
    constexpr int kMostTerms = 1'000'000;
    if (statistic <= 0 || degrees <= 0) return 0;
    const double a = degrees / 2, x = statistic / 2;
    if (degrees == 1 && x < 500) return std::log(std::erfc(std::sqrt(x)));
    const double front = a * std::log(x) - x - std::lgamma(a);
    if (x < a + 1) {
        double term = 1 / a, sum = term;
        for (int i = 1; term > sum * kPrecision; ++i) sum += term *= x / (a + i);
        return std::log1p(-sum * std::exp(front));
    }
    double b = x + 1 - a, c = INFINITY, d = 1 / b, fraction = d;
    for (int i = 1; i < kMostTerms; ++i) {
        const double numerator = i * (a - i);
        b += 2;
        d = 1 / (numerator * d + b);
        c = b + numerator / c;
        fraction *= c * d;
        if (std::abs(c * d - 1) < kPrecision) break;
    }
    return front + std::log(fraction);
}

}  // namespace exactpgm::independence
