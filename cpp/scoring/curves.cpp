// See curves.hpp.
#include "scoring/curves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/dense.hpp"
#include "scoring/steps.hpp"

namespace exactpgm::scoring {

// A Cholesky factor that grows by a feature at a time, with what it leaves of the child's lines.
class Curves::Regression {
public:
    Regression(const Curves& curves, int child, std::size_t most, Scratch& scratch)
        : curves_(curves),
          child_(curves.children_[child]),
          table_(curves.lines_[child_.lines]),
          width_(curves.width_),
          first_(curves.starts_[child]),
          responses_(curves.widths_[child]),
          most_(most),
          s_(scratch) {
        s_.held.resize(most);
        s_.factor.resize(most * most);
        s_.loadings.resize(most * responses_);
        s_.left.resize(responses_ * responses_);
        for (std::size_t i = 0; i < responses_; ++i)
            std::copy_n(row_of(first_ + i) + first_, responses_, &s_.left[i * responses_]);
    }

    bool push_lines(int variable) {
        for (int x = 0; x < curves_.widths_[variable]; ++x) {
            if (!push(curves_.starts_[variable] + x)) return false;
        }
        return curves_.widths_[variable] > 0;
    }

    // Tries the wanted terms in turn, and returns what those that it keeps gain.
    double push_terms(const auto& is_wanted) {
        double total = 0, before = likelihood();
        std::size_t end = width_;
        for (const Term& term : child_.terms) {
            end += term.width;
            if (!is_wanted(term) || size_ + term.width + responses_ > table_.most_width) continue;
            const std::size_t held = mark(s_.before_term);
            std::size_t feature = end - term.width;
            while (feature < end && push(feature)) ++feature;
            const double after = likelihood(), net = after - before - term.cost;
            if (feature == end && net > 0 && std::isfinite(net)) {
                total += net;
                before = after;
                s_.kept.push_back(static_cast<int>(&term - child_.terms.data()));
            } else {
                go_back(held, s_.before_term);
            }
        }
        return total;
    }

    // What a variable's lines and then the wanted terms would gain. Nothing of them is kept.
    double trial(int variable, bool has_terms, const auto& is_wanted) {
        const std::size_t held = mark(s_.before_trial);
        double gain = -likelihood();
        gain += push_lines(variable) ? likelihood() : std::nan("");
        if (has_terms) gain += push_terms(is_wanted);
        go_back(held, s_.before_trial);
        return gain;
    }

private:
    // False if round-off leaves nothing of the feature.
    bool push(std::size_t feature) {
        const double* covariances = row_of(feature);
        double* __restrict own = &s_.factor[size_ * most_];
        double left = covariances[feature];
        for (std::size_t j = 0; j < size_; ++j) {
            const double* earlier = &s_.factor[j * most_];
            // Only a term's row has its covariance with a line.
            const std::size_t other = s_.held[j];
            double sum = other < feature ? covariances[other] : row_of(other)[feature];
            for (std::size_t k = 0; k < j; ++k) sum -= own[k] * earlier[k];
            own[j] = sum * earlier[j];
            left -= own[j] * own[j];
        }
        if (!(left > 0)) return false;
        own[size_] = 1 / std::sqrt(left);
        double* loadings = &s_.loadings[size_ * responses_];
        for (std::size_t i = 0; i < responses_; ++i) {
            double sum = covariances[first_ + i];
            for (std::size_t k = 0; k < size_; ++k) sum -= own[k] * s_.loadings[k * responses_ + i];
            loadings[i] = sum * own[size_];
            for (std::size_t j = 0; j <= i; ++j)
                s_.left[i * responses_ + j] -= loadings[i] * loadings[j];
        }
        s_.held[size_++] = static_cast<int>(feature);
        return true;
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

    const double* row_of(std::size_t feature) const {
        return feature < width_ ? &table_.matrix[feature * width_]
                                : &child_.cross[(feature - width_) * child_.stride];
    }

    const Curves& curves_;
    const Child& child_;
    const Lines& table_;
    const std::size_t width_, first_, responses_, most_;
    std::size_t size_ = 0;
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
    std::size_t lines = note_parents(parents, scratch), features = 0;
    const auto is_open = [&](const Term& term) {
        return scratch.is_parent[term.first] & scratch.is_parent[term.second];
    };
    for (const Term& term : terms(child)) features += is_open(term) * term.width;
    if (!features) return 0;
    Regression regression(*this, child, lines + features, scratch);
    for (const int parent : parents) {
        if (!regression.push_lines(parent)) return 0;
    }
    return regression.push_terms(is_open);
}

double Curves::additions(int child, std::span<const int> parents, std::span<const int> candidates,
                         std::span<double> changes, Scratch& scratch, Scratch& other) const {
    std::ranges::fill(changes, 0);
    const std::size_t lines = note_parents(parents, scratch) + std::ranges::max(widths_);
    std::vector<char>& is_parent = scratch.is_parent;
    Regression curved(*this, child, lines + children_[child].stride - width_, scratch);
    Regression straight(*this, child, lines, other);
    for (const int parent : parents) {
        if (!curved.push_lines(parent) || !straight.push_lines(parent)) return 0;
    }
    const double own = curved.push_terms(
        [&](const Term& term) { return is_parent[term.first] & is_parent[term.second]; });
    other.is_parent.assign(widths_.size(), false);
    std::vector<char>& opens_a_term = other.is_parent;
    for (const Term& term : terms(child)) {
        opens_a_term[term.first] |= is_parent[term.second] || term.first == term.second;
        opens_a_term[term.second] |= is_parent[term.first];
    }
    for (std::size_t place = 0; place < candidates.size(); ++place) {
        const int x = candidates[place];
        if (!(own > 0 || opens_a_term[x])) continue;
        const auto is_new = [&](const Term& term) {
            return (term.first == x && (term.second == x || is_parent[term.second])) ||
                   (term.second == x && is_parent[term.first]);
        };
        const double change =
            curved.trial(x, opens_a_term[x], is_new) - straight.trial(x, false, is_new);
        changes[place] = std::isfinite(change) ? std::max(change, -own) : -own;
    }
    return own;
}

std::size_t Curves::note_parents(std::span<const int> parents, Scratch& scratch) const {
    scratch.kept.clear();
    scratch.is_parent.assign(widths_.size(), false);
    std::size_t lines = 0;
    for (const int parent : parents) scratch.is_parent[parent] = true, lines += widths_[parent];
    return lines;
}

double Curves::work(int child, std::size_t parents) const {
    const double share = double(parents) / size(), lines = share * width_;
    double features = 0;
    for (const Term& term : terms(child))
        features += term.width * (term.first == term.second ? share : share * share);
    const double held = lines + features / 2, each = 15 + widths_[child] * held + held * held / 2;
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
                                        all.subspan(parents.size()), changes_, scratch_, other_);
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
    Curves::Scratch scratch_, other_;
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
