#include "undirected/completion.hpp"

#include <algorithm>
#include <cmath>

#include "common/dense.hpp"
#include "undirected/newton.hpp"

namespace exactpgm::undirected {
namespace {

constexpr int kMostSweeps = 20'000, kSweepsBeforeNewton = 50;
// A sweep that moves the matrix less than this moves it by round-off.
constexpr double kStill = 1e-19;

void add_multiple(double* __restrict sum, const double* __restrict row, double factor, int size) {
    for (int j = 0; j < size; ++j) sum[j] += factor * row[j];
}

}  // namespace

void Completion::assign(std::span<const double> entries, int size) {
    size_ = size;
    entries_.assign(entries.begin(), entries.end());
    variances_.assign(size, 1);
}

bool Completion::refit_row(int i, std::span<const int> held, std::span<const double> targets) {
    const std::size_t count = held.size();
    const auto k = static_cast<double>(count);
    work_ += 60 + k * (k * k / 12 + 2 * k + 20) + size_ * (2.5 + k / 4);
    factor_.resize(count * count);
    for (std::size_t a = 0; a < count; ++a) {
        for (std::size_t b = 0; b <= a; ++b) factor_[a * count + b] = row(held[a])[held[b]];
    }
    if (!factorise(factor_, count, 0)) return false;
    coefficients_.assign(targets.begin(), targets.end());
    solve_factored(factor_, count, coefficients_.data());
    double* own = row(i);
    double variance = own[i];
    for (std::size_t a = 0; a < count; ++a) variance -= coefficients_[a] * targets[a];
    if (!(variance > 0)) return false;

    fresh_.assign(size_, 0);
    for (std::size_t a = 0; a < count; ++a) {
        add_multiple(fresh_.data(), row(held[a]), coefficients_[a], size_);
    }
    for (std::size_t a = 0; a < count; ++a) fresh_[held[a]] = targets[a];
    fresh_[i] = own[i];
    double change = 0;
    for (int j = 0; j < size_; ++j) {
        if (fresh_[j] == own[j]) continue;
        change += (fresh_[j] - own[j]) * (fresh_[j] - own[j]) / variances_[j];
        row(j)[i] = own[j] = fresh_[j];
    }
    variances_[i] = variance;
    moved += change / variance;
    return true;
}

double Completion::log_determinant(const Monitor& monitor) {
    // The upper triangle becomes the factor, by rows, so that each inner loop is a vector's.
    factor_ = entries_;
    double total = 0;
    for (int i = 0; i < size_; ++i) {
        double* own = &factor_[std::size_t(i) * size_];
        for (int k = 0; k < i; ++k) {
            const double* earlier = &factor_[std::size_t(k) * size_];
            add_multiple(own + i, earlier + i, -earlier[i], size_ - i);
        }
        if (!(own[i] > 0) || monitor.stopped()) return -kInfinity;
        total += std::log(own[i]);
        const double scale = 1 / std::sqrt(own[i]);
        for (int j = i; j < size_; ++j) own[j] *= scale;
    }
    work_ += double(size_) * size_ * (size_ / 24.0 + 2) + 20 * size_;
    return total;
}

void Completion::invert(std::vector<double>& inverse, const Monitor& monitor) {
    const std::size_t size = size_;
    inverse.assign(size * size, 0);
    for (int i = size_; i-- > 0 && !monitor.stopped();) {
        const double* factor = &factor_[i * size];
        double* own = &inverse[i * size];
        for (int k = i + 1; k < size_; ++k) {
            add_multiple(own + i + 1, &inverse[k * size + i + 1], -factor[k] / factor[i],
                         size_ - i - 1);
        }
        own[i] = 1 / factor[i];
        for (int k = i + 1; k < size_; ++k) {
            own[i] -= factor[k] * own[k];
            inverse[k * size + i] = own[k];
        }
        own[i] /= factor[i];
    }
    work_ += double(size_) * size_ * (size_ / 12.0 + 3);
}

void fit(const Problem& problem, Fitted& fitted, double precision, const Monitor& monitor,
         double least) {
    const int features = problem.features();
    std::vector<std::vector<int>> held(features);
    std::vector<std::vector<double>> targets(features);
    for (int v = 0; v < problem.size(); ++v) {
        std::vector<int> around = problem.neighbours(fitted.graph, v);
        around.push_back(v);
        for (int i = problem.starts[v]; i < problem.starts[v + 1]; ++i) {
            for (const int u : around) {
                for (int j = problem.starts[u]; j < problem.starts[u + 1]; ++j) {
                    if (j == i) continue;
                    held[i].push_back(j);
                    targets[i].push_back(problem.sample[std::size_t(i) * features + j]);
                }
            }
        }
    }
    monitor.spend(features * (2.0 * features + 300));

    Completion& covariance = fitted.covariance;
    const double cost = problem.cost_of(fitted.graph);
    fitted.value = -kInfinity;
    double entries = features;
    for (const auto& own : held) entries += static_cast<double>(own.size()) / 2;
    // Sweeps go on until they have done about as much work as Newton's method would.
    const double sweeps_of_newton = work_of_newton(entries) / (entries * (100 + 2.0 * features));
    const double last_sweep =
        std::clamp<double>(sweeps_of_newton, kSweepsBeforeNewton, kMostSweeps);
    bool is_restarted = false;
    double before = kInfinity;
    for (int sweep = 1; sweep <= last_sweep; ++sweep) {
        covariance.moved = 0;
        bool is_definite = true;
        for (int i = 0; i < features && is_definite && !monitor.stopped(); ++i) {
            is_definite = covariance.refit_row(i, held[i], targets[i]);
        }
        // Steps shrink geometrically, so what is left of the way follows from the last two.
        const double rate = std::min(std::sqrt(covariance.moved / before), 0.9999);
        const double left = problem.rows * covariance.moved / ((1 - rate) * (1 - rate));
        const bool is_done = (sweep > 1 && left < precision) || covariance.moved < kStill;
        before = covariance.moved;
        double value = kInfinity;
        if (is_definite && (is_done || sweep % 16 == 3)) {
            value = -problem.rows / 2 * covariance.log_determinant(monitor) - cost;
            is_definite = value < kInfinity;
        }
        covariance.pay(monitor);
        if (monitor.stopped() || value < least) return;
        if (!is_definite) {
            // The old fit can be too far from the new edges. The sample agrees with any.
            if (std::exchange(is_restarted, true)) break;
            covariance.assign(problem.sample, features);
            before = kInfinity;
        } else if (is_done) {
            fitted.value = value;
            return;
        }
    }
    if (sweeps_of_newton == kInfinity) return;
    std::vector<double> matrix;
    const double value = fit_by_newton(problem, held, matrix, monitor) - cost;
    if (value == -kInfinity || value < least) return;
    // Sweeps keep the diagonal that they find, so it must be exact.
    for (std::size_t i = 0; i < held.size(); ++i) matrix[i * features + i] = 1;
    covariance.assign(matrix, features);
    for (int i = 0; i < features; ++i) covariance.refit_row(i, held[i], targets[i]);
    fitted.value = value;
}

Fitted fitted_to(const Problem& problem, States graph, double precision, const Monitor& monitor) {
    Fitted fitted{std::move(graph), {}};
    fitted.covariance.assign(problem.sample, problem.features());
    fit(problem, fitted, precision, monitor);
    return fitted;
}

}  // namespace exactpgm::undirected
