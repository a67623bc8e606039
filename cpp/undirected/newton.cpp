#include "undirected/newton.hpp"

#include <cmath>

#include "common/dense.hpp"

namespace exactpgm::undirected {
namespace {

constexpr int kMostSteps = 400;
constexpr double kPrecision = 1e-8;

// The lower Cholesky factor of a symmetric matrix, or of as much of it as is positive definite.
struct Factor {
    Factor(std::vector<double> matrix, std::size_t order, const Monitor& monitor)
        : lower(std::move(matrix)), size(order) {
        monitor.spend(std::pow(size, 3) / 4);
        for (std::size_t i = 0; i < size; ++i) {
            if (!factorise_row(lower, size, i, 0) || monitor.stopped()) return;
            log_determinant += 2 * std::log(lower[i * size + i]);
        }
        is_whole = true;
    }

    void solve(double* vector) const { solve_factored(lower, size, vector); }

    std::vector<double> lower;
    std::size_t size;
    double log_determinant = 0;
    bool is_whole = false;
};

}  // namespace

double fit_by_newton(const Problem& problem, const std::vector<std::vector<int>>& held,
                     std::vector<double>& covariance, const Monitor& monitor) {
    const std::size_t size = held.size();
    std::vector<std::pair<std::size_t, std::size_t>> free;
    std::vector<double> identity(size * size);
    for (std::size_t i = 0; i < size; ++i) {
        identity[i * size + i] = 1;
        free.emplace_back(i, i);
        for (const std::size_t j : held[i]) {
            if (j < i) free.emplace_back(i, j);
        }
    }
    const auto objective = [&](const std::vector<double>& precision, const Factor& factor) {
        double total = factor.log_determinant + size;
        for (std::size_t k = 0; k < precision.size(); ++k)
            total -= precision[k] * problem.sample[k];
        return total;
    };

    const std::size_t count = free.size();
    std::vector<double> precision = identity;
    for (int step = 0; step < kMostSteps; ++step) {
        const Factor factor(precision, size, monitor);
        if (!factor.is_whole) break;
        std::vector<double> fitted = identity, gradient(count), hessian(count * count);
        for (std::size_t i = 0; i < size; ++i) factor.solve(&fitted[i * size]);
        const auto w = [&](std::size_t i, std::size_t j) { return fitted[i * size + j]; };
        for (std::size_t a = 0; a < count; ++a) {
            const auto [i, j] = free[a];
            gradient[a] = w(i, j) - problem.sample[i * size + j];
            for (std::size_t b = 0; b <= a; ++b) {
                const auto [k, l] = free[b];
                hessian[a * count + b] = w(i, k) * w(j, l) + w(i, l) * w(j, k);
            }
        }
        monitor.spend(2 * std::pow(size, 3) + 10 * std::pow(count, 2));
        const Factor curvature(std::move(hessian), count, monitor);
        if (!curvature.is_whole) break;
        std::vector<double> direction = gradient;
        curvature.solve(direction.data());
        double squared = 0;
        for (std::size_t a = 0; a < count; ++a) squared += 2 * gradient[a] * direction[a];
        const double now = objective(precision, factor);
        if (squared * problem.rows < kPrecision) {
            covariance = std::move(fitted);
            return problem.rows / 2 * now;
        }

        // The objective is self-concordant, so the damped step is sure to gain.
        const double damped = 1 / (1 + std::sqrt(squared));
        for (double length = 1;; length /= 2) {
            const bool is_sure = length <= damped || squared < 0.05;
            std::vector<double> next = precision;
            for (std::size_t a = 0; a < count; ++a) {
                const auto [i, j] = free[a];
                next[i * size + j] += length * direction[a];
                next[j * size + i] += length * direction[a];
            }
            if (!is_sure) {
                const Factor tried(next, size, monitor);
                if (!tried.is_whole || objective(next, tried) < now + length * squared / 4)
                    continue;
            }
            precision = std::move(next);
            break;
        }
    }
    return -kInfinity;
}

}  // namespace exactpgm::undirected
