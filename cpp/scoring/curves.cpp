// See curves.hpp.
#include "scoring/curves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/dense.hpp"
#include "common/simd.hpp"
#include "scoring/steps.hpp"

namespace exactpgm::scoring {

// A Cholesky factor that grows by a feature at a time, with what it leaves of the child's lines.
// Each feature that may come has a column, and each that is held a row, so that a step serves many
// features at once. One at a time, each sum would wait for the last.
class Curves::Regression {
public:
    Regression(const Curves& curves, int child, Scratch& scratch)
        : curves_(curves),
          child_(curves.children_[child]),
          table_(curves.lines_[child_.lines]),
          width_(curves.width_),
          first_(curves.starts_[child]),
          responses_(curves.widths_[child]),
          s_(scratch) {
        s_.features.clear();
        s_.offered.clear();
    }

    // Gives columns to these variables' lines, and then to the wanted terms.
    Group lay_out(std::span<const int> variables, bool has_terms, const auto& is_wanted) {
        Group group{.start = s_.features.size(), .first_term = s_.offered.size()};
        const auto add = [&](int feature, int width) {
            for (int x = 0; x < width; ++x) s_.features.push_back(feature + x);
        };
        for (const int v : variables) {
            add(curves_.starts_[v], curves_.widths_[v]);
            group.lacks_lines |= !curves_.widths_[v];
        }
        group.end_of_lines = s_.features.size();
        int feature = static_cast<int>(width_);
        for (std::size_t place = 0; has_terms && place < child_.terms.size(); ++place) {
            const Term& term = child_.terms[place];
            if (is_wanted(term)) {
                s_.offered.push_back(static_cast<int>(place));
                add(feature, term.width);
            }
            feature += term.width;
        }
        group.end = s_.features.size();
        group.end_of_terms = s_.offered.size();
        return group;
    }

    // The same for the parents, with the terms that they suffice for.
    Group lay_out(std::span<const int> parents) {
        s_.kept.clear();
        s_.is_parent.assign(curves_.widths_.size(), false);
        for (const int parent : parents) s_.is_parent[parent] = true;
        return lay_out(parents, true, [&](const Term& term) {
            return s_.is_parent[term.first] & s_.is_parent[term.second];
        });
    }

    void start(std::size_t most_held, std::size_t most_columns) {
        stride_ = most_columns + kLanes;
        const auto make_room = [](auto& own, std::size_t size) {
            if (own.size() < size) own.resize(size);
        };
        make_room(s_.held, most_held);
        make_room(s_.scales, most_held);
        make_room(s_.factor, most_held * stride_);
        make_room(s_.loadings, most_held * responses_);
        s_.left.resize(responses_ * responses_);
        for (std::size_t i = 0; i < responses_; ++i)
            std::copy_n(row_of(first_ + i) + first_, responses_, &s_.left[i * responses_]);
    }

    bool push_lines(const Group& group) {
        for (std::size_t column = group.start; column < group.end_of_lines; ++column) {
            if (!push(column, group.end)) return false;
        }
        return !group.lacks_lines;
    }

    // Tries the terms in turn, and returns what those that it keeps gain.
    double push_terms(const Group& group, double before) {
        double total = 0;
        std::size_t end = group.end_of_lines;
        for (std::size_t place = group.first_term; place < group.end_of_terms; ++place) {
            const Term& term = child_.terms[s_.offered[place]];
            end += term.width;
            if (size_ + term.width + responses_ > table_.most_width) continue;
            const std::size_t held = mark(s_.before_term);
            std::size_t column = end - term.width;
            while (column < end && push(column, end)) ++column;
            const double after = likelihood(), net = after - before - term.cost;
            if (column == end && net > 0 && std::isfinite(net)) {
                total += net;
                before = after;
                s_.kept.push_back(s_.offered[place]);
                extend(held, end, group.end);
            } else {
                go_back(held, s_.before_term);
            }
        }
        return total;
    }

    // What a group's lines and then its terms would add to `before`. Nothing of them is kept.
    double trial(const Group& group, double before) {
        const std::size_t held = mark(s_.before_trial);
        const double after = push_lines(group) ? likelihood() : std::nan("");
        const double gain = after - before + (std::isnan(after) ? 0 : push_terms(group, after));
        go_back(held, s_.before_trial);
        return gain;
    }

    // Fills these columns of the rows from `row` on.
    void extend(std::size_t row, std::size_t start, std::size_t end) {
        for (; row < size_; ++row) {
            double* own = remainders(row, start, end);
            for (std::size_t column = start; column < end; ++column) own[column] *= s_.scales[row];
        }
    }

    double likelihood() {
        if (responses_ == 1) return -table_.rows / 2 * std::log(s_.left[0]);
        s_.root = s_.left;
        double sum = 0;
        for (std::size_t i = 0; i < responses_; ++i) {
            if (!factorise_row(s_.root, responses_, i, 0)) return std::nan("");
            sum += std::log(s_.root[i * responses_ + i]);
        }
        return -table_.rows * sum;
    }

    std::size_t mark(std::vector<double>& saved) const { return saved = s_.left, size_; }
    void go_back(std::size_t size, const std::vector<double>& saved) {
        size_ = size;
        s_.left = saved;
    }

private:
    static constexpr std::size_t kLanes = 8;

    // The covariances of a row's feature with some columns, given the earlier rows.
    double* remainders(std::size_t row, std::size_t start, std::size_t end) {
        const std::size_t pivot = s_.held[row], feature = s_.features[pivot];
        double* own = &s_.factor[row * stride_];
        for (std::size_t column = start; column < end; column += kLanes) {
            double sums[kLanes] = {};
            for (const double* above = s_.factor.data(); above != own; above += stride_) {
                for (std::size_t i = 0; i < kLanes; ++i)
                    sums[i] -= above[pivot] * above[column + i];
            }
            std::copy_n(sums, kLanes, own + column);
        }
        const double* covariances = row_of(feature);
        for (std::size_t column = start; column < end; ++column) {
            // Only a term's row has its covariance with a line.
            const std::size_t other = s_.features[column];
            const bool is_in_row = feature >= width_ || other < width_;
            own[column] += is_in_row ? covariances[other] : row_of(other)[feature];
        }
        return own;
    }

    // False if round-off leaves nothing of the feature.
    bool push(std::size_t column, std::size_t end) {
        s_.held[size_] = static_cast<int>(column);
        double* own = remainders(size_, column, end);
        if (!(own[column] > 0)) return false;
        const double scale = s_.scales[size_] = 1 / std::sqrt(own[column]);
        for (std::size_t later = column + 1; later < end; ++later) own[later] *= scale;
        double* loadings = &s_.loadings[size_ * responses_];
        for (std::size_t i = 0; i < responses_; ++i) {
            double sum = row_of(s_.features[column])[first_ + i];
            for (std::size_t k = 0; k < size_; ++k)
                sum -= s_.factor[k * stride_ + column] * s_.loadings[k * responses_ + i];
            loadings[i] = sum * scale;
            for (std::size_t j = 0; j <= i; ++j)
                s_.left[i * responses_ + j] -= loadings[i] * loadings[j];
        }
        ++size_;
        return true;
    }

    const double* row_of(std::size_t feature) const {
        return feature < width_ ? &table_.matrix[feature * width_]
                                : &child_.cross[(feature - width_) * child_.stride];
    }

    const Curves& curves_;
    const Child& child_;
    const Lines& table_;
    const std::size_t width_, first_, responses_;
    std::size_t size_ = 0, stride_ = 0;
    Scratch& s_;
};

Curves::Curves(std::vector<int> starts, std::vector<int> widths)
    : starts_(std::move(starts)),
      widths_(std::move(widths)),
      width_(std::accumulate(widths_.begin(), widths_.end(), std::size_t{0})),
      children_(widths_.size()) {}

void Curves::add_lines(std::span<const double> matrix, double rows, int most_width) {
    lines_.push_back({{matrix.begin(), matrix.end()}, rows, std::size_t(most_width)});
}

void Curves::add_child(int child, std::vector<Term> terms, std::span<const double> cross) {
    std::size_t stride = width_;
    for (const Term& term : terms) stride += term.width;
    children_[child] = {lines_.size() - 1, stride, std::move(terms), {cross.begin(), cross.end()}};
}

std::vector<double> Curves::covariance(int child, std::span<const int> variables) const {
    const Child& own = children_[child];
    std::vector<std::size_t> features;
    for (const int v : variables) {
        for (int x = 0; x < widths_[v]; ++x) features.push_back(starts_[v] + x);
    }
    for (std::size_t x = width_; x < own.stride; ++x) features.push_back(x);
    std::vector<double> matrix;
    for (const std::size_t a : features) {
        for (const std::size_t b : features) {
            const std::size_t low = std::min(a, b), high = std::max(a, b);
            matrix.push_back(high < width_ ? lines_[own.lines].matrix[high * width_ + low]
                                           : own.cross[(high - width_) * own.stride + low]);
        }
    }
    return matrix;
}

double Curves::gain(int child, std::span<const int> parents, Scratch& scratch) const {
    return vectorised<Width>([&]<class>() {
        Regression regression(*this, child, scratch);
        const Group family = regression.lay_out(parents);
        if (family.end == family.end_of_lines) return 0.0;
        regression.start(family.end, family.end);
        if (!regression.push_lines(family)) return 0.0;
        return regression.push_terms(family, regression.likelihood());
    });
}

double Curves::additions(int child, std::span<const int> parents, std::span<const int> candidates,
                         std::span<double> changes, Scratch& scratch) const {
    std::ranges::fill(changes, 0);
    return vectorised<Width>([&]<class>() {
        Regression regression(*this, child, scratch);
        const Group family = regression.lay_out(parents);
        const std::size_t columns = children_[child].stride;
        regression.start(family.end_of_lines + std::ranges::max(widths_) + columns - width_,
                         columns);
        if (!regression.push_lines(family)) return 0.0;
        const std::size_t lines = regression.mark(scratch.before_terms);
        const double straight = regression.likelihood();
        const double own = regression.push_terms(family, straight);

        std::vector<char>&is_parent = scratch.is_parent, &opens_a_term = scratch.opens_a_term;
        opens_a_term.assign(widths_.size(), false);
        for (const Term& term : terms(child)) {
            opens_a_term[term.first] |= is_parent[term.second] || term.first == term.second;
            opens_a_term[term.second] |= is_parent[term.first];
        }
        auto& tried = scratch.tried;
        tried.clear();
        for (std::size_t place = 0; place < candidates.size(); ++place) {
            const int x = candidates[place];
            if (!(own > 0 || opens_a_term[x])) continue;
            const auto is_new = [&](const Term& term) {
                return (term.first == x && (term.second == x || is_parent[term.second])) ||
                       (term.second == x && is_parent[term.first]);
            };
            tried.emplace_back(place, regression.lay_out({&x, 1}, opens_a_term[x], is_new));
        }
        regression.extend(0, family.end, scratch.features.size());
        const double curved = regression.likelihood();
        for (const auto& [place, group] : tried) changes[place] = regression.trial(group, curved);
        regression.go_back(lines, scratch.before_terms);
        for (auto [place, group] : tried) {
            group.end = group.end_of_lines, group.end_of_terms = group.first_term;
            const double change = changes[place] - regression.trial(group, straight);
            changes[place] = std::isfinite(change) ? std::max(change, -own) : -own;
        }
        return own;
    });
}

double Curves::work(int child, std::size_t parents) const {
    const double share = double(parents) / size(), lines = share * width_;
    double features = 0;
    for (const Term& term : terms(child))
        features += term.width * (term.first == term.second ? share : share * share);
    const double held = lines + features / 2, each = 30 + held * (widths_[child] + held / 20) / 3;
    return 20 + terms(child).size() + (std::min(features, 1.0) * lines + features) * each;
}

double Curves::work_of_additions(int child, std::size_t parents) const {
    // In a good family, each line has about two more features.
    const double held = 3.0 * parents * width_ / size();
    const double features = width_ + (children_[child].stride - width_) / 2.0 + held * parents;
    return 40.0 * size() + features * (40 + widths_[child] * held + held * held / 2);
}

namespace {

class CurvedSteps : public Steps {
public:
    explicit CurvedSteps(const Terms& terms)
        : terms_(terms), places_(terms.curves->size(), -1), straight_(terms), gains_(terms) {
        for (int v = 0; v < terms.size(); ++v) places_[terms.curved_variables[v]] = v;
    }

    double additions(int child, std::span<const int> parents, std::span<std::uint8_t> merits,
                     const Monitor& monitor) override {
        candidates_.clear();
        for (int x = 0; x < std::ssize(merits); ++x) {
            if (std::exchange(merits[x], 0)) candidates_.push_back(x);
        }
        const double straight = straight_.evaluate(child, parents, candidates_, monitor);
        if (straight == -kInfinity) return straight;
        const double own = straight + estimate_changes(child, parents);
        for (std::size_t place = 0; place < candidates_.size(); ++place) {
            const int x = candidates_[place];
            const double gain = straight_.score(child, x, parents.size() + 1) - straight;
            merits[x] = merit_of(static_cast<float>(gain + changes_[place]));
        }
        mark_pairs(child, parents, own, merits, monitor);
        return own;
    }

    void removals(int child, std::span<const int> parents, std::span<double> scores,
                  const Monitor& monitor) override {
        straight_.removals(child, parents, scores, monitor);
        for (std::size_t gone = 0; gone < parents.size() && !monitor.stopped(); ++gone) {
            family_.assign(parents.begin(), parents.end());
            family_.erase(family_.begin() + gone);
            scores[gone] += gains_(child, family_);
        }
    }

private:
    // Of what curves gain, for each candidate. It returns what they gain as it is.
    double estimate_changes(int child, std::span<const int> parents) {
        changes_.assign(candidates_.size(), 0);
        if (!gains_.has_terms(child)) return 0;
        const auto& variables = terms_.curved_variables;
        family_.clear();
        for (const int parent : parents) family_.push_back(variables[parent]);
        for (const int x : candidates_) family_.push_back(variables[x]);
        const std::span all(family_);
        return terms_.curves->additions(variables[child], all.first(parents.size()),
                                        all.subspan(parents.size()), changes_, scratch_);
    }

    // Two candidates that gain only together get the least merit, so that they are tried last.
    void mark_pairs(int child, std::span<const int> parents, double own,
                    std::span<std::uint8_t> merits, const Monitor& monitor) {
        if (!gains_.has_terms(child)) return;
        const auto is_idle = [&](int x) {
            return x >= 0 && merits[x] <= 1 && std::ranges::binary_search(candidates_, x);
        };
        for (const auto& term : terms_.curves->terms(terms_.curved_variables[child])) {
            const int a = places_[term.first], b = places_[term.second];
            if (a == b || !is_idle(a) || !is_idle(b) || merits[a] + merits[b] == 2) continue;
            family_.assign(parents.begin(), parents.end());
            family_.insert(family_.end(), {a, b});
            if (straight_.evaluate(child, family_, {}, monitor) + gains_(child, family_) > own)
                merits[a] = merits[b] = 1;
        }
    }

    const Terms& terms_;
    // Of the curves' variables among those of the terms, or -1.
    std::vector<int> places_;
    CursorSteps straight_;
    CurveGains gains_;
    Curves::Scratch scratch_;
    std::vector<int> candidates_, family_;
    std::vector<double> changes_;
};

class CurvedTerms : public Terms {
public:
    CurvedTerms(const Terms& straight, const Curves& own, std::vector<int> variables)
        : Terms(straight), straight_(straight), covariances_(straight.size()) {
        curves = &own;
        curved_variables = std::move(variables);
        // No bound of a listing holds for a child with curves.
        penalised_entropy = false;
        for (int v = 0; v < size(); ++v) {
            if (CurveGains(*this).has_terms(v))
                traits[v] = {.arity = traits[v].arity, .kind = traits[v].kind};
        }
    }

    std::unique_ptr<Cursor> cursor() const override { return straight_.cursor(); }
    std::optional<Regression> regression(int child) const override {
        std::optional<Regression> own = straight_.regression(child);
        if (!own) return {};
        for (double& cost : own->costs) cost += edge_cost - straight_.edge_cost;
        if (CurveGains(*this).has_terms(child) && !add_terms(child, *own)) return {};
        return std::ranges::min(own->costs) > 0 ? own : std::nullopt;
    }
    std::unique_ptr<Steps> steps() const override { return std::make_unique<CurvedSteps>(*this); }
    double work_of_a_step(std::size_t parents) const override {
        return straight_.work_of_a_step(parents);
    }
    double work_of_curves(int child, std::size_t parents) const override {
        if (!CurveGains(*this).has_terms(child)) return 0;
        return curves->work_of_additions(curved_variables[child], parents);
    }

private:
    // False unless lines and terms are one regression, which missing values prevent.
    bool add_terms(int child, Regression& own) const {
        const int whole = curved_variables[child];
        if (size() != curves->size() || own.growth || own.slope != curves->rows(whole) / 2)
            return false;
        std::vector<int> widths, places(size());
        for (int v = 0; v < size(); ++v) {
            widths.push_back(curves->width(curved_variables[v]));
            places[curved_variables[v]] = v;
        }
        const ShrinkingMatrix& lines = own.covariances->covariance;
        if (std::reduce(widths.begin(), widths.end()) != std::ssize(lines)) return false;
        for (const Curves::Term& term : curves->terms(whole)) {
            widths.push_back(term.width);
            own.costs.push_back(term.cost);
            own.needs.push_back({places[term.first], places[term.second]});
        }
        const std::vector<double> matrix = curves->covariance(whole, curved_variables);
        const std::size_t stride = std::reduce(widths.begin(), widths.end());
        for (std::size_t a = 0; a < lines.size(); ++a) {
            for (std::size_t b = 0; b < lines.size(); ++b) {
                if (std::abs(lines[a][b] - matrix[a * stride + b]) > kSameCovariance) return false;
            }
        }
        own.covariances = covariances_[child].get(matrix, widths);
        return own.covariances;
    }

    // Times the most inflation, this is well within the round-off that pricing allows for.
    static constexpr double kSameCovariance = 1e-13;

    const Terms& straight_;
    std::vector<LazyCovariances> covariances_;
};

}  // namespace

std::unique_ptr<Terms> curved_terms(const Terms& straight, const Curves& curves,
                                    std::vector<int> variables) {
    return std::make_unique<CurvedTerms>(straight, curves, std::move(variables));
}

}  // namespace exactpgm::scoring
