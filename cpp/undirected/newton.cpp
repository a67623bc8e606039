#include "undirected/newton.hpp"

#include <cmath>

#include "common/log_determinant.hpp"

namespace exactpgm::undirected {
namespace {

constexpr int kMostSteps = 400;
constexpr double kPrecision = 1e-8;

}  // namespace

double fit_by_newton(const Problem& problem, const std::vector<std::vector<int>>& held,
                     std::vector<double>& covariance, const Monitor& monitor) {
    const std::size_t size = held.size();
    LogDeterminantStep step;
    std::vector<double> precision(size * size), factor;
    for (std::size_t i = 0; i < size; ++i) {
        precision[i * size + i] = 1;
        step.free.emplace_back(i, i);
        for (const std::size_t j : held[i]) {
            if (j < i) step.free.emplace_back(i, j);
        }
    }
    // It leaves the matrix's Cholesky factor in `factor`.
    const auto objective = [&](const std::vector<double>& matrix) {
        monitor.spend(std::pow(size, 3) / 4);
        if (!factorise(factor = matrix, size, 0)) return -kInfinity;
        double total = 0;
        for (std::size_t i = 0; i < size; ++i) total += 2 * std::log(factor[i * size + i]);
        total += size;
        for (std::size_t k = 0; k < matrix.size(); ++k) total -= matrix[k] * problem.sample[k];
        return total;
    };

    const double count = step.free.size();
    for (int steps = 0; steps < kMostSteps && !monitor.stopped(); ++steps) {
        const double now = objective(precision);
        if (now == -kInfinity) break;
        monitor.spend(2 * std::pow(size, 3) + count * count * (10 + count / 4));
        if (!step.find(factor, size, problem.sample, 0, 0)) break;
        const double squared = step.decrement * step.decrement;
        if (squared * problem.rows < kPrecision) {
            covariance = std::move(step.inverse);
            return problem.rows / 2 * now;
        }
        // The objective is self-concordant, so the damped step is sure to gain.
        for (double length = 1;; length /= 2) {
            std::vector<double> next = precision;
            step.take(length, next, size);
            const bool is_sure = length <= 1 / (1 + step.decrement) || squared < 0.05;
            if (!is_sure && objective(next) < now + length * squared / 4) continue;
            precision = std::move(next);
            break;
        }
    }
    return -kInfinity;
}

}  // namespace exactpgm::undirected
