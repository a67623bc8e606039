// See district_fit.hpp.
#include "ancestral/district_fit.hpp"

#include <limits>
#include <numeric>

#include "common/dense.hpp"

namespace exactpgm::ancestral {
namespace {

// These two define the score, so check/scores/districts.py has them too.
constexpr int kMostSweeps = 2000;
constexpr double kPrecision = 1e-7;
// The gains fall geometrically. A fit is abandoned if a few times their sum would not suffice.
constexpr double kCaution = 3, kSlowestRate = 0.99, kMostSweepsAhead = 50;
constexpr double kNone = -std::numeric_limits<double>::infinity();

}  // namespace

DistrictFit::Fitted DistrictFit::maximise(const MixedGraph& graph, std::span<const int> nodes,
                                          double wanted, Meter& work) {
    if (!gather(graph, nodes)) return {kNone, End::kRuledOut};
    double work_of_a_sweep = 0;
    for (std::size_t i = 0; i < size_; ++i) {
        const double spouses = spouses_[i].size(), held = 1 + spouses + parents_[i].size();
        work_of_a_sweep += 60 + (2 + spouses) * size_ * size_ + held * (width_ + 5 * held);
    }
    work += 300 + 3.0 * width_ * width_;
    double likelihood = 0, last_gain = 0;
    for (int sweep = 0; sweep <= kMostSweeps; ++sweep) {
        work += work_of_a_sweep;
        for (std::size_t i = 0; i < size_; ++i) {
            if (!update(i, sweep ? spouses_[i] : std::span<int>())) return {kNone, End::kSingular};
        }
        const double before = std::exchange(likelihood, log_likelihood());
        const double gain = likelihood - before;
        if (sweep > 1) {
            const double rate = gain < last_gain * kSlowestRate ? gain / last_gain : kSlowestRate;
            if (gain <= 0 || gain <= kPrecision * (1 - rate)) break;
            const double ahead = std::min(kMostSweepsAhead, 1 + kCaution * rate / (1 - rate));
            if (likelihood + ahead * gain < wanted)
                return {likelihood + ahead * gain, End::kAbandoned};
        }
        last_gain = gain;
    }
    work += width_ * width_ * (5.0 + width_ / 3);
    const bool is_trusted = factorise(sample_, width_, 0) &&
                            inflation_of(sample_, width_, row_) <= kMostTrustedInflation;
    return is_trusted ? Fitted{likelihood, End::kConverged} : Fitted{kNone, End::kSingular};
}

bool DistrictFit::gather(const MixedGraph& graph, std::span<const int> nodes) {
    chosen_.clear();
    places_.resize(graph.size());
    const auto choose = [&](int v) {
        const int first = features_.starts[v];
        if (!features_.width(v)) return false;
        if (places_[v] < std::ssize(chosen_) && chosen_[places_[v]] == first) return true;
        places_[v] = static_cast<int>(chosen_.size());
        for (int x = 0; x < features_.width(v); ++x) chosen_.push_back(first + x);
        return true;
    };
    if (!std::ranges::all_of(nodes, choose)) return false;
    size_ = chosen_.size();
    for (const int v : nodes) {
        if (!std::ranges::all_of(graph.parents(v), choose)) return false;
    }
    width_ = chosen_.size();
    if (std::ssize(chosen_) > features_.most_width) return false;

    parents_.resize(std::max(parents_.size(), size_));
    spouses_.resize(parents_.size());
    const auto list = [&](const std::vector<int>& variables, std::vector<int>& places) {
        places.clear();
        for (const int u : variables) {
            for (int x = 0; x < features_.width(u); ++x) places.push_back(places_[u] + x);
        }
    };
    for (const int v : nodes) {
        const int first = places_[v], end = first + features_.width(v);
        for (int i = first; i < end; ++i) {
            list(graph.parents(v), parents_[i]);
            list(graph.spouses(v), spouses_[i]);
            for (int sibling = first; sibling < end; ++sibling) {
                if (sibling != i) spouses_[i].push_back(sibling);
            }
        }
    }

    sample_.resize(width_ * width_);
    for (std::size_t x = 0; x < width_; ++x) {
        for (std::size_t y = 0; y < width_; ++y)
            sample_[x * width_ + y] = features_.at(chosen_[x], chosen_[y]);
    }
    cross_.assign(size_ * width_, 0);
    residuals_.assign(size_ * size_, 0);
    precision_.assign(size_ * size_, 0);
    for (std::size_t i = 0; i < size_; ++i) precision_[i * (size_ + 1)] = 1;
    log_determinant_ = 0;
    return true;
}

bool DistrictFit::update(std::size_t i, std::span<const int> spouses) {
    const std::span<const int> parents = parents_[i];
    const auto add_outer_product = [&](double scale) {
        for (std::size_t j = 0; j < size_; ++j) {
            const double weight = scale * row_[j];
            for (std::size_t k = 0; k < size_; ++k) precision_[j * size_ + k] += weight * row_[k];
        }
    };
    // What is left is the precision of the other errors.
    row_.assign(&precision_[i * size_], &precision_[i * size_] + size_);
    const double pivot = row_[i];
    add_outer_product(-1 / pivot);
    for (std::size_t j = 0; j < size_; ++j)
        precision_[i * size_ + j] = precision_[j * size_ + i] = 0;

    // The regressors are the parents and then the spouses, and the feature itself is last.
    const std::size_t given = parents.size(), last = given + spouses.size(), all = last + 1;
    design_.resize(all * all);
    for (std::size_t a = 0; a < given; ++a) {
        const double* own = &sample_[parents[a] * width_];
        for (std::size_t b = 0; b <= a; ++b) design_[a * all + b] = own[parents[b]];
        design_[last * all + a] = own[i];
    }
    design_.back() = sample_[i * (width_ + 1)];
    for (std::size_t a = given; a < last; ++a) {
        const double* weights = &precision_[spouses[a - given] * size_];
        const auto with_feature = [&](std::size_t x) {
            double sum = 0;
            for (std::size_t j = 0; j < size_; ++j) sum += weights[j] * cross_[j * width_ + x];
            return sum;
        };
        for (std::size_t b = 0; b < given; ++b) design_[a * all + b] = with_feature(parents[b]);
        design_[last * all + a] = with_feature(i);
        for (std::size_t j = 0; j < size_; ++j)
            row_[j] = std::inner_product(weights, weights + size_, &residuals_[j * size_], 0.0);
        for (std::size_t b = given; b <= a; ++b) {
            design_[a * all + b] = std::inner_product(row_.begin(), row_.end(),
                                                      &precision_[spouses[b - given] * size_], 0.0);
        }
    }
    if (!factorise(design_, all, 0)) return false;
    // Divided by its last entry, this is minus the coefficients and then 1.
    solution_.resize(all);
    invert_last_row([&](std::size_t a, std::size_t b) { return design_[a * all + b]; }, solution_);
    const double deviation = design_.back();
    for (double& entry : solution_) entry *= deviation;

    double* own = &cross_[i * width_];
    std::copy_n(&sample_[i * width_], width_, own);
    for (std::size_t a = 0; a < given; ++a) {
        const double* parent = &sample_[parents[a] * width_];
        for (std::size_t x = 0; x < width_; ++x) own[x] += solution_[a] * parent[x];
    }
    for (std::size_t j = 0; j < size_; ++j) {
        double sum = cross_[j * width_ + i];
        for (std::size_t a = 0; a < given; ++a)
            sum += solution_[a] * cross_[j * width_ + parents[a]];
        residuals_[i * size_ + j] = residuals_[j * size_ + i] = sum;
    }
    row_.assign(size_, 0);
    for (std::size_t a = given; a < last; ++a) {
        const double* weights = &precision_[spouses[a - given] * size_];
        for (std::size_t j = 0; j < size_; ++j) row_[j] += solution_[a] * weights[j];
    }
    row_[i] = 1;
    add_outer_product(1 / (deviation * deviation));
    log_determinant_ += std::log(pivot * deviation * deviation);
    return true;
}

double DistrictFit::log_likelihood() const {
    const double trace =
        std::inner_product(precision_.begin(), precision_.end(), residuals_.begin(), 0.0);
    return -features_.rows / 2 * (log_determinant_ + trace - size_);
}

}  // namespace exactpgm::ancestral
