// Newton's method for the regressions of logistic.hpp.
//
// Separated classes have no maximum-likelihood estimate, so the fit is penalised. Slopes are barely
// held, since shrinking them would leave a spurious dependence. The intercepts, which are under
// test, are drawn towards each other. Penalties act on centred coefficients, so that it does not
// matter which level is the reference.
#include "independence/logistic.hpp"

#include "common/dense.hpp"

namespace exactpgm::independence {

namespace {

constexpr double kSlopePenalty = 1e-3;
constexpr double kInterceptPenalty = 0.25;
// The last step's gain is predicted, not taken, which leaves an error far below this.
constexpr double kTolerance = 1e-4;
constexpr int kMostSteps = 100;

// An entry of the matrix that subtracts the mean of `among` values.
double centring(bool diagonal, std::size_t among) {
    return diagonal - 1 / static_cast<double>(among);
}

}  // namespace

void Logistic::Labels::read(Rows rows, const Column& column) {
    std::vector<std::uint32_t> numbers(column.levels);
    of_row.clear();
    counts.clear();
    for (const auto row : rows) {
        auto& number = numbers[column.codes[row]];
        if (number == 0) {
            counts.push_back(0);
            number = static_cast<std::uint32_t>(counts.size());
        }
        of_row.push_back(number - 1);
        ++counts[number - 1];
    }
}

Ratio Logistic::test(Rows rows, const Column& x, const Column& y, Columns given) {
    if (rows.size() < given.size() + 4) return {};
    x_.read(rows, x);
    y_.read(rows, y);
    const auto degrees = static_cast<double>((x_.counts.size() - 1) * (y_.counts.size() - 1));
    if (degrees == 0) return {};
    standardise(rows, given);
    const auto count = static_cast<double>(rows.size());
    one_group_.of_row.assign(rows.size(), 0);
    one_group_.counts.assign(1, count);
    const Gain first = gain_from(x_, y_), second = gain_from(y_, x_);
    const double statistic = std::max(0.0, std::min(first.statistic, second.statistic));
    const double lost = std::min(first.lost_degrees, second.lost_degrees);
    // As in a linear regression, each fitted coefficient takes away one row's worth of evidence.
    const double share = 1 - static_cast<double>(slopes_ + 1) / count;
    return {statistic, degrees, statistic * share, std::max(0.0, degrees - lost)};
}

void Logistic::standardise(Rows rows, Columns given) {
    const auto count = static_cast<double>(rows.size());
    slopes_ = given.size();
    design_.resize(rows.size() * slopes_);
    for (std::size_t slope = 0; slope < slopes_; ++slope) {
        const auto& values = given[slope]->values;
        double mean = 0, squares = 0;
        for (const auto row : rows) mean += values[row];
        mean /= count;
        for (const auto row : rows) squares += (values[row] - mean) * (values[row] - mean);
        const double scale = squares > 1e-24 * count ? std::sqrt(count / squares) : 0;
        for (std::size_t r = 0; r < rows.size(); ++r) {
            design_[r * slopes_ + slope] = (values[rows[r]] - mean) * scale;
        }
    }
}

Logistic::Gain Logistic::gain_from(const Labels& response, const Labels& other) {
    const std::size_t logits = response.counts.size() - 1;
    coefficients_.assign(slopes_ * logits, 0);
    for (std::size_t k = 0; k < logits; ++k) {
        coefficients_.push_back(std::log(response.counts[k] / response.counts.back()));
    }
    const double without = minimise(response, one_group_, evaluate(response, one_group_));
    coefficients_.resize((slopes_ + other.counts.size()) * logits);
    for (std::size_t i = (slopes_ + 1) * logits; i < coefficients_.size(); ++i) {
        coefficients_[i] = coefficients_[i - logits];
    }
    const double loss = evaluate(response, other);
    const double lost = penalised_degrees(logits, other.counts.size());
    return {2 * (without - minimise(response, other, loss)), lost};
}

// The trace of the intercepts' penalty over the Hessian that `evaluate` has just left. It is near 0
// where the rows pin the intercepts down, and near their number where the classes are separated.
double Logistic::penalised_degrees(std::size_t logits, std::size_t groups) {
    const std::size_t size = coefficients_.size(), first = slopes_ * logits;
    if (!solved_) return 0;
    // The penalty is a multiple of a projection, with a column for each group and class.
    std::vector<double> column(size);
    double trace = 0;
    for (std::size_t j = 0; j < groups * (logits + 1) && !monitor_.stopped(); ++j) {
        for (std::size_t i = 0; i < size - first; ++i) {
            const double* row = &hessian_[(first + i) * size + first];
            double rest = centring(i / logits == j % groups, groups) *
                          centring(i % logits == j / groups, logits + 1);
            for (std::size_t k = 0; k < i; ++k) rest -= row[k] * column[k];
            column[i] = rest / row[i];
            trace += column[i] * column[i];
        }
    }
    return kInterceptPenalty * trace;
}

// Descends from the point last evaluated, whose loss is given.
double Logistic::minimise(const Labels& response, const Labels& groups, double loss) {
    for (int steps = 0; steps < kMostSteps && solved_; ++steps) {
        double gain = 0;
        for (std::size_t i = 0; i < step_.size(); ++i) gain += step_[i] * gradient_[i] / 2;
        if (gain < kTolerance) return loss - gain;
        start_ = coefficients_;
        direction_ = step_;
        const double before = loss;
        for (double length = 1; !(loss < before); length /= 2) {
            if (length * gain < kTolerance / 2 || monitor_.stopped()) return before;
            for (std::size_t i = 0; i < step_.size(); ++i) {
                coefficients_[i] = start_[i] - length * direction_[i];
            }
            loss = evaluate(response, groups);
        }
    }
    return loss;
}

// The penalised negative log-likelihood; also its gradient, factored Hessian and Newton's step.
double Logistic::evaluate(const Labels& response, const Labels& groups) {
    const std::size_t logits = response.counts.size() - 1, size = coefficients_.size();
    gradient_.assign(size, 0);
    hessian_.assign(size * size, 0);
    chances_.resize(logits);
    spread_.resize(slopes_ * logits);
    // Totals are multiplied up, which saves a logarithm for each row.
    double loss = 0, totals = 1;
    for (std::size_t r = 0; r < response.of_row.size() && !monitor_.stopped(); ++r) {
        const double* values = &design_[r * slopes_];
        const std::size_t intercept = (slopes_ + groups.of_row[r]) * logits;
        const std::size_t observed = response.of_row[r];
        double largest = 0;
        for (std::size_t k = 0; k < logits; ++k) {
            double logit = coefficients_[intercept + k];
            for (std::size_t s = 0; s < slopes_; ++s) {
                logit += values[s] * coefficients_[s * logits + k];
            }
            chances_[k] = logit;
            largest = std::max(largest, logit);
        }
        if (observed < logits) loss -= chances_[observed];
        const auto scaled = [&](double logit) {
            return logit == largest ? 1 : std::exp(logit - largest);
        };
        double total = scaled(0);
        for (auto& chance : chances_) total += chance = scaled(chance);
        for (auto& chance : chances_) chance /= total;
        loss += largest;
        if ((totals *= total) > 1e200) loss += std::log(std::exchange(totals, 1));

        for (std::size_t k = 0; k < logits; ++k) {
            const double error = chances_[k] - (k == observed);
            double* own = &hessian_[(intercept + k) * size];
            for (std::size_t l = 0; l < logits; ++l) {
                const double covariance = chances_[k] * ((k == l) - chances_[l]);
                own[intercept + l] += covariance;
                for (std::size_t s = 0; s < slopes_; ++s) {
                    own[s * logits + l] += spread_[s * logits + l] = covariance * values[s];
                }
            }
            gradient_[intercept + k] += error;
            for (std::size_t s = 0; s < slopes_; ++s) {
                const std::size_t i = s * logits + k;
                const double value = values[s];
                gradient_[i] += error * value;
                for (std::size_t j = 0; j <= i; ++j) hessian_[i * size + j] += value * spread_[j];
            }
        }
    }
    loss += std::log(totals) + add_penalty(logits, groups.counts.size());
    solved_ = solve_step();
    return loss;
}

double Logistic::add_penalty(std::size_t logits, std::size_t groups) {
    const std::size_t size = coefficients_.size();
    double penalty = 0;
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j < size; ++j) {
            const bool same_row = i / logits == j / logits;
            const double strength = std::min(i, j) < slopes_ * logits
                                        ? kSlopePenalty * same_row
                                        : kInterceptPenalty * centring(same_row, groups);
            const double entry = strength * centring(i % logits == j % logits, logits + 1);
            hessian_[i * size + j] += entry;
            gradient_[i] += entry * coefficients_[j];
            penalty += entry * coefficients_[i] * coefficients_[j] / 2;
        }
    }
    return penalty;
}

// Solves for Newton's step by Cholesky's method, in place. False if that cannot be done.
bool Logistic::solve_step() {
    const std::size_t size = gradient_.size();
    for (std::size_t i = 0; i < size; ++i) {
        if (!factorise_row(hessian_, size, i, 0) || monitor_.stopped()) return false;
    }
    step_ = gradient_;
    solve_factored(hessian_, size, step_.data());
    return true;
}

}  // namespace exactpgm::independence
