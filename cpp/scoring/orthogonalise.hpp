// The determinant of nearly collinear variables, from the rows themselves.
//
// Sums of products square the condition number. For a column that is the rounded total of others,
// that would leave too few digits to rank parent sets, or to tell a close fit from a perfect one.
#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "scoring/terms.hpp"

namespace exactpgm::scoring {

// A standardised variable is determined if the others leave it less variance than this. It is a
// little above the checker's threshold, so that rounding never lets through what that refuses.
inline constexpr double kDetermined = 1.001e-12;

// The log determinant of the covariance of some columns, which is their sums of products over
// `cases`, or +infinity if one of them is determined. `rows` holds rows of `width` entries.
inline double exact_log_determinant(std::span<const double> rows, std::size_t width,
                                    std::span<const int> columns, double cases) {
    const std::size_t height = rows.size() / width, size = columns.size();
    // Each orthonormal direction, followed by the weights of the columns that make it.
    const std::size_t stride = height + size;
    std::vector<double> directions(size * stride), inverse_diagonal(size);
    double log_determinant = 0;
    for (std::size_t place = 0; place < size; ++place) {
        double* own = &directions[place * stride];
        for (std::size_t row = 0; row < height; ++row)
            own[row] = rows[row * width + columns[place]];
        own[height + place] = 1;
        for (const double* other = directions.data(); other != own; other += stride) {
            const double overlap = std::inner_product(own, own + height, other, 0.0);
            for (std::size_t entry = 0; entry < stride; ++entry)
                own[entry] -= overlap * other[entry];
        }
        const double squares = std::inner_product(own, own + height, own, 0.0);
        if (squares < kDetermined * cases) return kInfinity;
        const double scale = 1 / std::sqrt(squares);
        for (std::size_t entry = 0; entry < stride; ++entry) own[entry] *= scale;
        for (std::size_t column = 0; column <= place; ++column) {
            inverse_diagonal[column] += own[height + column] * own[height + column] * cases;
            if (inverse_diagonal[column] * kDetermined > 1) return kInfinity;
        }
        log_determinant += std::log(squares / cases);
    }
    return log_determinant;
}

}  // namespace exactpgm::scoring
