// Solves small positive definite systems by Cholesky's method. Matrices are stored by rows.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>

namespace exactpgm {

// Overwrites row i of the lower triangle with that of the Cholesky factor, whose earlier rows are
// in place. False if the pivot is not above `least_pivot`.
inline bool factorise_row(std::span<double> matrix, std::size_t size, std::size_t i,
                          double least_pivot) {
    double* row = &matrix[i * size];
    for (std::size_t j = 0; j <= i; ++j) {
        const double* earlier = &matrix[j * size];
        double rest = row[j];
        for (std::size_t k = 0; k < j; ++k) rest -= row[k] * earlier[k];
        if (j == i && !(rest > least_pivot)) return false;
        row[j] = j < i ? rest / earlier[j] : std::sqrt(rest);
    }
    return true;
}

inline bool factorise(std::span<double> matrix, std::size_t size, double least_pivot) {
    for (std::size_t i = 0; i < size; ++i) {
        if (!factorise_row(matrix, size, i, least_pivot)) return false;
    }
    return true;
}

// Overwrites `vector` with the solution of the system whose Cholesky factor is given.
inline void solve_factored(std::span<const double> factor, std::size_t size, double* vector) {
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t k = 0; k < i; ++k) vector[i] -= factor[i * size + k] * vector[k];
        vector[i] /= factor[i * size + i];
    }
    for (std::size_t i = size; i-- > 0;) {
        vector[i] /= factor[i * size + i];
        for (std::size_t k = 0; k < i; ++k) vector[k] -= factor[i * size + k] * vector[i];
    }
}

}  // namespace exactpgm
