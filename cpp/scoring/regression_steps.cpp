// See regression_steps.hpp.
#include "scoring/regression_steps.hpp"

#include "common/dense.hpp"
#include "common/simd.hpp"

namespace exactpgm::scoring {
namespace {

constexpr double kLeastLeft = 1e-9;
// Candidates are taken in runs that stay in the nearest cache.
constexpr std::size_t kRun = 128;

// A candidate gains if its squared partial correlation with the child passes `least`.
EXACTPGM_IN_KERNEL void rate(const double* const* rows, const double* factor, std::size_t width,
                             std::size_t size, double least, double slope, const double* variances,
                             double* __restrict loadings, std::uint8_t* __restrict merits) {
    for (std::size_t first = 0; first < size; first += kRun) {
        const std::size_t count = std::min(kRun, size - first);
        double left[kRun], own[kRun];
        std::copy_n(variances + first, count, left);
        for (std::size_t step = 0; step < width; ++step) {
            const double* weights = factor + step * width;
            for (std::size_t x = 0; x < count; ++x) own[x] = rows[step][first + x];
            std::size_t earlier = 0;
            for (; earlier + 1 < step; earlier += 2) {
                const double *a = loadings + earlier * kRun, *b = a + kRun;
                const double of_a = weights[earlier], of_b = weights[earlier + 1];
                for (std::size_t x = 0; x < count; ++x) own[x] -= of_a * a[x] + of_b * b[x];
            }
            if (earlier < step) {
                const double *a = loadings + earlier * kRun, of_a = weights[earlier];
                for (std::size_t x = 0; x < count; ++x) own[x] -= of_a * a[x];
            }
            if (step + 1 == width) break;
            const double scale = weights[step];
            for (std::size_t x = 0; x < count; ++x) {
                const double loading = loadings[step * kRun + x] = own[x] * scale;
                left[x] -= loading * loading;
            }
        }
        const double scale = factor[width * width - 1] * factor[width * width - 1];
        for (std::size_t x = 0; x < count; ++x) {
            const double explained = own[x] * own[x] * scale;
            const auto excess = static_cast<float>(slope * (explained - least * left[x]));
            const auto rest = static_cast<float>(left[x] - explained + kLeastLeft);
            const std::uint8_t merit = merit_of(excess / rest);
            merits[first + x] = merits[first + x] ? merit : 0;
        }
    }
}

}  // namespace

bool RegressionSteps::factor(int child, std::span<const int> parents) {
    const std::size_t width = parents.size() + 1;
    rows_.clear();
    for (const int parent : parents) rows_.push_back(&matrix_[parent * size_]);
    rows_.push_back(&matrix_[child * size_]);
    factor_.resize(width * width);
    // By columns, since a column's entries need not wait for each other.
    for (std::size_t j = 0; j < width; ++j) {
        const double* above = &factor_[j * width];
        double scale = 0;
        for (std::size_t i = j; i < width; ++i) {
            double *row = &factor_[i * width],
                   rest = rows_[j][i < parents.size() ? parents[i] : child];
            for (std::size_t k = 0; k < j; ++k) rest -= row[k] * above[k];
            if (i == j && !(rest > kLeastLeft)) return false;
            row[j] = i == j ? scale = 1 / std::sqrt(rest) : rest * scale;
        }
    }
    return true;
}

// Leaves a column of the factor's inverse in `inverse_`, down to the row `end`, and returns its
// sum of squares.
double RegressionSteps::inverted_column(std::size_t column, std::size_t end) {
    const std::size_t width = rows_.size();
    double squares = 0;
    inverse_.resize(width);
    for (std::size_t i = column; i < end; ++i) {
        double entry = i == column;
        for (std::size_t k = column; k < i; ++k) entry -= factor_[i * width + k] * inverse_[k];
        inverse_[i] = entry *= factor_[i * width + i];
        squares += entry * entry;
    }
    return squares;
}

// By the sum of the variance inflation factors, or a bound on it as in `inflation_of`.
bool RegressionSteps::is_trusted() {
    const std::size_t width = rows_.size();
    double bound = 0, sum = 0;
    for (std::size_t i = 0; i < width; ++i)
        bound += (1 + bound) * (factor_[i * (width + 1)] * factor_[i * (width + 1)]);
    for (std::size_t i = 0; i < width && bound > kMostTrustedInflation; ++i)
        sum += inverted_column(i, width);
    return sum <= kMostTrustedInflation;
}

double RegressionSteps::additions(int child, std::span<const int> parents,
                                  std::span<std::uint8_t> merits, const Monitor& monitor) {
    const std::size_t count = parents.size();
    if (constants_[count + 1] == -kInfinity || !factor(child, parents))
        return careful_.additions(child, parents, merits, monitor);
    while (variances_.size() < size_)
        variances_.push_back(matrix_[variances_.size() * (size_ + 1)]);
    loadings_.resize(count * kRun);
    const double step = count + 1 < size_ ? penalty(count + 1) - penalty(count) : kInfinity;
    at_full_width<rate>(rows_.data(), factor_.data(), count + 1, size_, -std::expm1(-step / slope_),
                        slope_, variances_.data(), loadings_.data(), merits.data());
    // Merits only guide the search, but the score is reported.
    if (!is_trusted()) return careful_.evaluate(child, parents, {}, monitor);
    return 2 * slope_ * std::log(factor_.back()) - penalty(count);
}

// Without a parent, the residual variance grows by its squared slope over the inverse's diagonal.
void RegressionSteps::removals(int child, std::span<const int> parents, std::span<double> scores,
                               const Monitor& monitor) {
    const std::size_t count = parents.size(), width = count + 1;
    if (constants_[width] == -kInfinity || !factor(child, parents))
        return careful_.removals(child, parents, scores, monitor);
    for (std::size_t gone = 0; gone < count; ++gone) {
        const double diagonal = inverted_column(gone, count);
        double slope = 0;
        for (std::size_t i = gone; i < count; ++i)
            slope += inverse_[i] * factor_[count * width + i];
        const double variance = 1 / (factor_.back() * factor_.back()) + slope * slope / diagonal;
        scores[gone] = -slope_ * std::log(variance) - penalty(count - 1);
    }
}

}  // namespace exactpgm::scoring
