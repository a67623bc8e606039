#include "scoring/perspective.hpp"

#include <cmath>

namespace exactpgm::scoring {
namespace {

constexpr int kSplitSweeps = 16, kMostSweeps = 30;
constexpr double kFirstBarrier = 8, kLastBarrier = 0.05;
// D is confirmed at this multiple, which leaves Q far more room than round-off takes.
constexpr double kRoom = 1.01;
// The descent ends once more of it could close less than this share of the way to the target.
constexpr double kLeastHope = 0.4;

}  // namespace

// Coordinate ascent on `sum of log D + barrier * log det Q`, which keeps the inverse of Q.
std::vector<double> own_variances(const ShrinkingMatrix& covariance) {
    std::vector<double> diagonal(covariance.size());
    ShrinkingMatrix rest;
    const auto invert_rest = [&] {
        rest.copy(covariance);
        for (std::size_t x = 0; x < rest.size(); ++x) rest[x][x] -= diagonal[x];
        return rest.invert();
    };
    if (!invert_rest()) return {};
    for (int sweep = 0; sweep < kSplitSweeps; ++sweep) {
        const double barrier =
            kFirstBarrier * std::pow(kLastBarrier / kFirstBarrier, sweep / (kSplitSweeps - 1.0));
        for (std::size_t x = 0; x < rest.size(); ++x) {
            const double step = (1 / rest[x][x] - barrier * diagonal[x]) / (1 + barrier);
            diagonal[x] += step;
            rest.subtract_square(x, -step / (1 - step * rest[x][x]));
        }
    }
    if (!invert_rest() || !(std::ranges::min(diagonal) > 0)) return {};
    for (double& own : diagonal) own /= kRoom;
    return diagonal;
}

double Perspective::bound(const ShrinkingMatrix& covariance, std::span<Regressor> regressors,
                          double target) {
    return at_full_width<&Perspective::descend>(this, covariance, regressors, target);
}

double Perspective::descend(const ShrinkingMatrix& covariance, std::span<Regressor> regressors,
                            double target) {
    const std::size_t size = regressors.size(), length = covariance.padded();
    residuals_.assign(covariance[0], covariance[0] + length);
    thresholds_.resize(size);
    double* __restrict residuals = residuals_.data();
    const auto move = [&](std::size_t x, double step) {
        const double* __restrict row = covariance[x];
        for (std::size_t y = 0; y < length; ++y) residuals[y] -= step * row[y];
        residuals[x] += step * regressors[x].own_variance;
        work += 15 + size / 8.0;
    };
    for (std::size_t x = 1; x < size; ++x) {
        const Regressor& own = regressors[x];
        thresholds_[x] = std::sqrt(own.charge * own.own_variance);
        if (own.coefficient != 0) move(x, own.coefficient);
    }
    double lower = 0;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
        for (std::size_t x = 1; x < size; ++x) {
            Regressor& own = regressors[x];
            if (own.coefficient == 0 && std::abs(residuals[x]) <= thresholds_[x]) continue;
            const double whole = covariance[x][x], shared = whole - own.own_variance;
            const double pull = residuals[x] + shared * own.coefficient;
            const double shrunk = std::max(0.0, std::abs(pull) - thresholds_[x]) / shared;
            const double next = std::copysign(std::min(shrunk, std::abs(pull) / whole), pull);
            move(x, next - own.coefficient);
            own.coefficient = next;
        }
        // The relaxation's value at b is `lower + doubt`, and no bound can pass that.
        double doubt = 0;
        lower = covariance[0][0];
        for (std::size_t x = 1; x < size; ++x) {
            const Regressor& own = regressors[x];
            const double r = residuals[x], b = own.coefficient;
            if (b == 0 && std::abs(r) <= thresholds_[x]) continue;
            const double gain = std::max(0.0, r * r / own.own_variance - own.charge);
            const double reach = std::abs(b) * own.own_variance;
            const double paid = reach < thresholds_[x] ? 2 * thresholds_[x] * std::abs(b)
                                                       : own.charge + reach * std::abs(b);
            lower -= b * (covariance[0][x] - r) + gain;
            doubt += paid - 2 * b * r + gain;
        }
        work += 4.0 * size;
        if (lower > target || doubt < kLeastHope * (target - lower)) break;
    }
    for (std::size_t x = 1; x < size; ++x) {
        Regressor& own = regressors[x];
        own.surplus = own.charge - residuals[x] * residuals[x] / own.own_variance;
        own.share = std::min(1.0, std::abs(own.coefficient) * own.own_variance / thresholds_[x]);
    }
    work += 6.0 * size;
    return lower;
}

}  // namespace exactpgm::scoring
