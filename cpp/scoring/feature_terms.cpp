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

// The log determinant of some features, alone and with any run of others.
class Elimination {
public:
    // Keeps the work on the start that the features share with the last ones, unless `afresh`.
    void select(const Within& within, std::span<const int> features, bool afresh) {
        const std::size_t size = within.size();
        const std::size_t shared =
            afresh ? 0 : std::ranges::mismatch(held_, features).in1 - held_.begin();
        held_.assign(features.begin(), features.end());
        logs_.resize(held_.size() + 1);
        loadings_.resize(held_.size() * size);
        for (std::size_t step = shared; step < held_.size(); ++step) {
            double* own = &loadings_[step * size];
            within.fill(held_[step], 0, size, own);
            for (const double* row = loadings_.data(); row != own; row += size) {
                const double weight = row[held_[step]];
                for (std::size_t x = 0; x < size; ++x) own[x] -= weight * row[x];
            }
            const double left = own[held_[step]], scale = 1 / std::sqrt(left);
            logs_[step + 1] = logs_[step] + std::log(left);
            for (std::size_t x = 0; x < size; ++x) own[x] *= scale;
        }
    }

    double log_determinant() const { return logs_.back(); }

    double log_determinant_with(const Within& within, std::size_t first, std::size_t count) {
        block_.resize(count * count);
        double product = 1, logs = log_determinant();
        for (std::size_t i = 0; i < count; ++i) {
            double* own = &block_[i * count];
            within.fill(first + i, first, i + 1, own);
            for (std::size_t row = first; row < loadings_.size(); row += within.size()) {
                for (std::size_t j = 0; j <= i; ++j)
                    own[j] -= loadings_[row + i] * loadings_[row + j];
            }
            if (!factorise_row(block_, count, i, 0)) return kInfinity;
            product *= own[i] * own[i];
            if (product < 1e-200) logs += std::log(std::exchange(product, 1));
        }
        return logs + std::log(product);
    }

private:
    std::vector<int> held_;
    std::vector<double> logs_{0}, loadings_, block_;
};

class FeatureCursor : public Cursor {
public:
    FeatureCursor(const FeatureTerms& terms, bool uses_summaries)
        : terms_(terms),
          summariser_(uses_summaries ? std::make_unique<FeatureCursor>(terms, false) : nullptr),
          tables_(terms.tables && !uses_summaries ? terms.tables->cursor() : nullptr),
          levels_(1),
          every_(terms.width) {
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
        own_.reset(terms_, levels_[depth_].matrix, features_.empty() ? nullptr : partition(),
                   features_);
        alone_.select(own_, std::span(every_).first(features_.size()), true);
        out.set(slot, term(alone_.log_determinant(), 0));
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
            out.set(x, term(level.elimination.log_determinant_with(level.within, terms_.starts[x],
                                                                   width(x)),
                            width(x)));
        }
    }

private:
    struct Level {
        Partition partition;
        double cells = 1, table = 0;
        std::size_t places = 0;
        const double* matrix = nullptr;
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
    Elimination alone_;
};

std::unique_ptr<Cursor> FeatureTerms::cursor() const {
    return std::make_unique<FeatureCursor>(*this, !summaries.empty());
}

}  // namespace

std::unique_ptr<Terms> feature_terms(const Features& features, const Terms* tables) {
    return std::make_unique<FeatureTerms>(features, tables);
}

}  // namespace exactpgm::scoring
