// See feature_terms.hpp.
#include "scoring/feature_terms.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <mutex>
#include <numeric>
#include <utility>

#include "common/dense.hpp"
#include "common/partition.hpp"
#include "common/simd.hpp"

namespace exactpgm::scoring {
namespace {

// All that a set of tabled variables adds to any subset: its own term, and the features' covariance
// within its cells. Where such sets are few, each is summed once, and then no term reads the rows.
struct Summary {
    std::once_flag once;
    double table = 0;
    std::vector<double> matrix;
};
// For all the summaries together: a third of a second, and 16 MiB.
constexpr double kMostSummaryWork = 5e8, kMostSummaryNumbers = 1 << 21;

class FeatureTerms : public Terms {
public:
    FeatureTerms(const Features& features, const Terms* tabled)
        : tables(tabled),
          matrix(features.matrix.begin(), features.matrix.end()),
          sums(features.sums.begin(), features.sums.end()),
          rows(features.rows),
          penalty(features.penalty),
          most_width(features.most_width),
          weights(features.counts.begin(), features.counts.end()),
          cases(std::accumulate(weights.begin(), weights.end(), 0.0)) {
        for (std::size_t v = 0; v < features.widths.size(); ++v) {
            starts.push_back(starts.back() + features.widths[v]);
            places.push_back(features.widths[v] ? -1 : static_cast<int>(columns.size()));
            traits.emplace_back();
            if (features.widths[v]) continue;
            columns.emplace_back(
                features.codes.subspan(columns.size() * weights.size(), weights.size()),
                features.arities[v]);
            traits.back().arity = features.arities[v];
        }
        width = starts.back();
        const double sets = std::pow(2.0, columns.size()), numbers = double(width * width);
        const double work = weights.size() * (4.0 * columns.size() + width) +
                            std::min<double>(weights.size(), 1000) * numbers / 4;
        if (tables && sets * work <= kMostSummaryWork &&
            sets * (numbers + 8) <= kMostSummaryNumbers)
            summaries = std::vector<Summary>(std::size_t{1} << columns.size());
    }

    std::unique_ptr<Cursor> cursor() const override;
    std::optional<Regression> regression(int child) const override {
        if (!columns.empty()) return {};
        std::vector<int> widths(size());
        std::adjacent_difference(starts.begin() + 1, starts.end(), widths.begin());
        Regression own{covariances.get(matrix, widths), rows / 2, 0, {}};
        for (const int other : widths)
            own.costs.push_back(edge_cost + penalty * widths[child] * other);
        if (!own.covariances || !(std::ranges::min(own.costs) > 0)) return {};
        return own;
    }
    double work_of_a_step(std::size_t parents) const override {
        const double held = (parents + 1.0) * width / size();
        const double for_tables = summaries.empty()
                                      ? weights.size() * (columns.size() * (4 + 3 * held) + width)
                                      : columns.size() * (200 + 10 * held * held);
        return 2000 + width * (30 + held * held) + for_tables;
    }

    const Terms* tables;
    const std::vector<double> matrix, sums;
    const double rows, penalty, most_width;
    const std::vector<std::uint8_t> weights;
    const double cases;
    // For each variable: its first feature, and its place among the tabled ones or -1.
    std::vector<int> starts{0}, places;
    std::vector<RareRows> columns;
    std::size_t width;
    LazyCovariances covariances;
    // By the bits of the tabled variables' places. Empty if they would be too many.
    mutable std::vector<Summary> summaries;
};

// The features' covariance within the cells of a partition.
class Within {
public:
    // For some of the features only, which are then numbered by their place in the list.
    // Without a partition, it is just what `matrix` has.
    void reset(const FeatureTerms& terms, const double* matrix, Partition* partition,
               std::span<const int> features) {
        terms_ = &terms;
        matrix_ = matrix;
        features_.assign(features.begin(), features.end());
        const std::size_t size = features_.size();
        sums_.assign(partition ? partition->cells() * size : 0, 0);
        if (!partition) return;
        const auto labels = partition->labels();
        for (std::size_t row = 0; row < labels.size(); ++row) {
            double* sum = &sums_[labels[row] * size];
            const double* values = &terms.sums[row * terms.width];
            for (std::size_t x = 0; x < size; ++x) sum[x] += values[features_[x]];
        }
        for (int cell = 0; cell < partition->cells(); ++cell) {
            const double scale = 1 / std::sqrt(std::max(partition->sizes()[cell], 1) * terms.cases);
            for (std::size_t x = 0; x < size; ++x) sums_[cell * size + x] *= scale;
        }
    }

    std::size_t size() const { return features_.size(); }

    // The covariances of one feature with `count` others, from `first` on.
    void fill(std::size_t feature, std::size_t first, std::size_t count, double* out) const {
        const double* total = matrix_ + features_[feature] * terms_->width;
        for (std::size_t x = 0; x < count; ++x) out[x] = total[features_[first + x]];
        for (std::size_t cell = 0; cell < sums_.size(); cell += size()) {
            const double own = sums_[cell + feature];
            for (std::size_t x = 0; x < count; ++x) out[x] -= own * sums_[cell + first + x];
        }
    }

private:
    const FeatureTerms* terms_ = nullptr;
    const double* matrix_ = nullptr;
    std::vector<int> features_;
    std::vector<double> sums_;
};

// A determinant takes one logarithm, since one for each pivot would outweigh the elimination.
class Determinant {
public:
    Determinant times(double pivot) const {
        Determinant next{*this};
        next.product_ *= pivot > 0 ? pivot : std::nan("");
        if (next.product_ < 1e-200) next.logs_ += std::log(std::exchange(next.product_, 1));
        return next;
    }
    double log() const { return logs_ + std::log(product_); }

private:
    double product_ = 1, logs_ = 0;
};

// The determinant of some features alone.
class Triangle {
public:
    // Of all that `within` has. The start that the features share with the last ones is kept, if
    // both have the same `source`, which is then not null.
    Determinant of(const Within& within, std::span<const int> features, const double* source) {
        const bool is_same = std::exchange(source_, source) == source && source;
        const std::size_t shared =
            is_same ? std::ranges::mismatch(held_, features).in1 - held_.begin() : 0;
        const std::size_t size = features.size();
        held_.assign(features.begin(), features.end());
        if (determinants_.size() <= size) {
            determinants_.resize(size + 1);
            rows_.resize(size * (size + 1) / 2);
            left_.resize(size);
        }
        for (std::size_t i = shared; i < size; ++i) {
            within.fill(i, 0, i + 1, left_.data());
            double *own = &rows_[i * (i + 1) / 2], pivot = left_[i];
            const double* above = rows_.data();
            for (std::size_t j = 0; j < i; above += ++j) {
                double left = left_[j];
                for (std::size_t k = 0; k < j; ++k) left -= left_[k] * above[k];
                left_[j] = left;
                own[j] = left * above[j];
                pivot -= left * own[j];
            }
            own[i] = 1 / pivot;
            determinants_[i + 1] = determinants_[i].times(pivot);
        }
        return determinants_[size];
    }

private:
    const double* source_ = nullptr;
    std::vector<int> held_;
    // L of LDL', with the inverse of D on its diagonal.
    std::vector<double> rows_, left_;
    std::vector<Determinant> determinants_{1};
};

// The determinant of some features with any run of others.
class Elimination {
public:
    // Keeps the work on the start that the features share with the last ones, unless `afresh`.
    void select(const Within& within, std::span<const int> features, bool afresh) {
        const std::size_t size = within.size();
        const std::size_t shared =
            afresh ? 0 : std::ranges::mismatch(held_, features).in1 - held_.begin();
        held_.assign(features.begin(), features.end());
        if (determinants_.size() <= held_.size()) {
            determinants_.resize(held_.size() + 1);
            loadings_.resize(held_.size() * size);
            variances_.resize((held_.size() + 1) * size);
        }
        for (std::size_t x = 0; afresh && x < size; ++x) within.fill(x, x, 1, &variances_[x]);
        for (std::size_t step = shared; step < held_.size(); ++step) {
            within.fill(held_[step], 0, size, &loadings_[step * size]);
            const double pivot = at_full_width<&Elimination::eliminate>(this, step, size);
            determinants_[step + 1] = determinants_[step].times(pivot);
        }
    }

    Determinant with(const Within& within, std::size_t first, std::size_t count) {
        const std::size_t size = within.size(), end = held_.size() * size;
        Determinant own = determinants_[held_.size()];
        if (count == 1) return own.times(variances_[end + first]);
        block_.resize(count * count);
        for (std::size_t i = 0; i < count; ++i) {
            double* left = &block_[i * count];
            within.fill(first + i, first, i + 1, left);
            for (std::size_t row = first; row < end; row += size) {
                for (std::size_t j = 0; j <= i; ++j)
                    left[j] -= loadings_[row + i] * loadings_[row + j];
            }
            if (!factorise_row(block_, count, i, 0)) return own.times(0);
            own = own.times(left[i] * left[i]);
        }
        return own;
    }

private:
    // Turns a step's covariances into its loadings, and returns its pivot.
    EXACTPGM_IN_KERNEL double eliminate(std::size_t step, std::size_t size) {
        double* __restrict own = &loadings_[step * size];
        for (std::size_t earlier = 0; earlier < step; ++earlier) {
            const double *row = &loadings_[earlier * size], weight = row[held_[step]];
            for (std::size_t x = 0; x < size; ++x) own[x] -= weight * row[x];
        }
        const double pivot = own[held_[step]], scale = 1 / std::sqrt(pivot);
        const double* before = &variances_[step * size];
        double* __restrict after = &variances_[(step + 1) * size];
        for (std::size_t x = 0; x < size; ++x) {
            own[x] *= scale;
            after[x] = before[x] - own[x] * own[x];
        }
        return pivot;
    }

    std::vector<int> held_;
    // Each has a row for each step. The variances are those that the earlier steps leave.
    std::vector<double> loadings_, variances_, block_;
    std::vector<Determinant> determinants_;
};

class FeatureCursor : public Cursor {
public:
    FeatureCursor(const FeatureTerms& terms, bool uses_summaries)
        : terms_(terms),
          summariser_(uses_summaries ? std::make_unique<FeatureCursor>(terms, false) : nullptr),
          tables_(terms.tables && !uses_summaries ? terms.tables->cursor() : nullptr),
          levels_(1),
          every_(terms.width),
          triangles_(terms.columns.size() + 1) {
        std::iota(every_.begin(), every_.end(), 0);
        if (tables_) levels_[0].partition.reset(terms.weights);
        levels_[0].matrix = terms.matrix.data();
        levels_[0].table = summariser_ ? summariser_->levels_[0].table : table_term();
    }

    void push(int variable, int) override {
        subset_.push_back(variable);
        for (int x = terms_.starts[variable]; x < terms_.starts[variable + 1]; ++x)
            features_.push_back(x);
        const int place = terms_.places[variable];
        inner_pairs_ += width(variable) * (width(variable) - 1) / 2;
        if (place < 0) return;
        if (++depth_ == levels_.size()) levels_.emplace_back();
        Level &before = levels_[depth_ - 1], &level = levels_[depth_];
        level.cells = before.cells * terms_.traits[variable].arity;
        level.is_ready = false;
        level.last = place;
        if (summariser_) {
            level.places = before.places | std::size_t{1} << place;
            Summary& summary = terms_.summaries[level.places];
            std::call_once(summary.once, [&] { summariser_->summarise(level.places, summary); });
            level.table = summary.table;
            level.matrix = summary.matrix.data();
            return;
        }
        level.matrix = before.matrix;
        level.partition.refine(before.partition, terms_.columns[place]);
        tables_->push(place, 0);
        level.table = table_term();
    }

    void pop() override {
        const int variable = subset_.back();
        subset_.pop_back();
        features_.resize(features_.size() - width(variable));
        inner_pairs_ -= width(variable) * (width(variable) - 1) / 2;
        if (terms_.places[variable] < 0) return;
        if (tables_) tables_->pop();
        --depth_;
    }

    void evaluate(Values& out, int slot) override {
        const Level& level = levels_[depth_];
        own_.reset(terms_, level.matrix, features_.empty() ? nullptr : partition(), features_);
        const double* source = partition() ? nullptr : level.matrix;
        out.set(slot, term(triangles_[level.last + 1].of(own_, features_, source).log(), 0));
    }

    void sweep(std::span<const int> variables, bool, Values& out) override {
        Level& level = levels_[depth_];
        bool is_selected = false;
        for (const int x : variables) {
            if (terms_.places[x] >= 0) {
                push(x, 0);
                evaluate(out, x);
                pop();
                continue;
            }
            if (!std::exchange(is_selected, true)) {
                const bool afresh = !std::exchange(level.is_ready, true);
                if (afresh) level.within.reset(terms_, level.matrix, partition(), every_);
                level.elimination.select(level.within, features_, afresh);
            }
            const Determinant own =
                level.elimination.with(level.within, terms_.starts[x], width(x));
            out.set(x, term(own.log(), width(x)));
        }
    }

private:
    struct Level {
        Partition partition;
        double cells = 1, table = 0;
        std::size_t places = 0;
        const double* matrix = nullptr;
        int last = -1;
        bool is_ready = false;
        Within within;
        Elimination elimination;
    };

    int width(int variable) const { return terms_.starts[variable + 1] - terms_.starts[variable]; }
    Partition* partition() { return depth_ && tables_ ? &levels_[depth_].partition : nullptr; }

    // From the empty subset, and always in one order, so that every thread would get the same.
    void summarise(std::size_t places, Summary& summary) {
        for (int v = 0; v < terms_.size(); ++v) {
            if (terms_.places[v] >= 0 && places >> terms_.places[v] & 1) push(v, 0);
        }
        const std::size_t size = terms_.width;
        summary.table = levels_[depth_].table;
        summary.matrix.resize(size * size);
        own_.reset(terms_, terms_.matrix.data(), partition(), every_);
        for (std::size_t x = 0; x < size; ++x) own_.fill(x, 0, size, &summary.matrix[x * size]);
        while (depth_) pop();
    }

    double table_term() {
        if (!tables_) return 0;
        tables_->evaluate(slot_, 0);
        return slot_.joint[0];
    }

    // Of the subset and one more variable with so many features.
    double term(double log_determinant, double added) const {
        const Level& level = levels_[depth_];
        const double held = features_.size(), all = held + added;
        const bool is_too_wide = all > 0 && all + level.cells - 1 > terms_.most_width;
        if (is_too_wide || !std::isfinite(log_determinant)) return -kInfinity;
        const double parameters =
            held * (held - 1) / 2 - inner_pairs_ + held * added + all * (level.cells - 1);
        return level.table - terms_.rows / 2 * log_determinant - terms_.penalty * parameters;
    }

    const FeatureTerms& terms_;
    const std::unique_ptr<FeatureCursor> summariser_;
    const std::unique_ptr<Cursor> tables_;
    Values slot_{1, 1};
    // One for each tabled variable of the subset. A partition points to the one before it.
    std::deque<Level> levels_;
    std::size_t depth_ = 0;
    std::vector<int> every_, subset_, features_;
    double inner_pairs_ = 0;
    Within own_;
    // By the last tabled variable, which is the one that a sweep varies.
    std::vector<Triangle> triangles_;
};

std::unique_ptr<Cursor> FeatureTerms::cursor() const {
    return std::make_unique<FeatureCursor>(*this, !summaries.empty());
}

}  // namespace

std::unique_ptr<Terms> feature_terms(const Features& features, const Terms* tables) {
    return std::make_unique<FeatureTerms>(features, tables);
}

}  // namespace exactpgm::scoring
