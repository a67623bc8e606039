// See discrete_terms.hpp.
#include "scoring/discrete_terms.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <unordered_map>

#include "scoring/cell_term.hpp"
#include "scoring/distinct_rows.hpp"
#include "scoring/histograms.hpp"

namespace exactpgm::scoring {
namespace {

class DiscreteTerms : public Terms {
public:
    DiscreteTerms(std::span<const std::int32_t> codes, std::span<const int> arities, Formula kind,
                  double value, std::span<const std::uint8_t> given)
        : formula(kind), parameter(value) {
        const std::size_t rows = codes.size() / arities.size();
        DistinctRows distinct = distinct_rows(codes, rows, given);
        weights = std::move(distinct.weights);
        cases = std::accumulate(weights.begin(), weights.end(), 0);
        std::vector<std::int32_t> column(weights.size());
        for (std::size_t variable = 0; variable < arities.size(); ++variable) {
            std::ranges::transform(distinct.rows, column.begin(),
                                   [&](int row) { return codes[variable * rows + row]; });
            columns.emplace_back(column, arities[variable]);
            traits.push_back(traits_of(arities[variable]));
        }
        indicators = Indicators(columns, weights);
        pushes_freely = true;
        penalised_entropy = formula == Formula::kPenalised;
        kinds = std::max(1, static_cast<int>(parent_priors.size()));
    }

    std::unique_ptr<Cursor> cursor() const override;
    double work_of_a_step(std::size_t parents) const override {
        const double entries = indicators.offset(size()),
                     cells = std::min<double>(weights.size(),
                                              std::pow(1 + entries / size(), parents + 1));
        return 1000 + 30.0 * size() + (parents + 1.0) * weights.size() * (2.5 + entries / 60) +
               2 * cells * entries;
    }

    const Formula formula;
    const double parameter;
    int cases;
    std::vector<std::uint8_t> weights;
    std::vector<RareRows> columns;
    Indicators indicators;
    // Under K2 the parents' term depends on the child's arity. These are the distinct arities.
    std::vector<double> parent_priors;

private:
    Traits traits_of(double arity) {
        if (formula == Formula::kPenalised) {
            return {.arity = arity, .top = 0, .per_configuration = parameter * (arity - 1)};
        }
        const auto known = std::ranges::find(parent_priors, arity);
        const int kind = static_cast<int>(known - parent_priors.begin());
        if (formula == Formula::kK2 && known == parent_priors.end()) parent_priors.push_back(arity);
        // The first case of each configuration of the family has a probability of at most 1/arity.
        return {.arity = arity, .kind = kind, .per_occupied = std::log(arity)};
    }
};

// The table of a subset and one more variable, read from the subset's histograms.
struct Extension {
    std::span<const std::int32_t> sizes;
    const std::int32_t* rare_counts;
    std::size_t width;
    int rare_levels;

    // The sum of `term` over the counts. A number of levels fixed at compile time unrolls the loop.
    template <int kRareLevels, class Term>
    auto unrolled_total(const Term& term) const {
        const int levels = kRareLevels ? kRareLevels : rare_levels;
        const std::int32_t* counts = rare_counts;
        decltype(term(0)) sum = 0;
        for (int rest : sizes) {
            rest -= counts[0];
            auto of_cell = term(counts[0]);
            for (int level = 1; level < levels; ++level) {
                rest -= counts[level];
                of_cell += term(counts[level]);
            }
            sum += of_cell + term(rest);
            counts += width;
        }
        return sum;
    }

    template <class Term>
    auto total(const Term& term) const {
        if (rare_levels == 1) return unrolled_total<1>(term);
        if (rare_levels == 2) return unrolled_total<2>(term);
        return rare_levels == 3 ? unrolled_total<3>(term) : unrolled_total<0>(term);
    }
};

// The table of a subset itself.
struct Cells {
    std::span<const std::int32_t> sizes;

    template <class Term>
    auto total(const Term& term) const {
        decltype(term(0)) sum = 0;
        for (const int size : sizes) sum += term(size);
        return sum;
    }
};

class DiscreteCursor : public Cursor {
public:
    explicit DiscreteCursor(const DiscreteTerms& terms)
        : terms_(terms),
          entropy_(CellTerm::entropy(terms.penalised_entropy ? terms.cases : 0)),
          levels_(1) {
        levels_[0].partition.reset(terms.weights);
        levels_[0].histograms.reset(terms.indicators);
    }

    void push(int variable, int limit) override {
        if (++depth_ == levels_.size()) levels_.emplace_back();
        Level &before = levels_[depth_ - 1], &level = levels_[depth_];
        const RareRows& column = terms_.columns[variable];
        level.configurations = before.configurations * terms_.traits[variable].arity;
        level.partition.refine(before.partition, column);
        level.histograms.refine(before.histograms, level.partition, column, terms_.indicators,
                                limit);
    }

    void pop() override { --depth_; }

    void evaluate(Values& out, int slot) override {
        const Level& level = levels_[depth_];
        record(Cells{level.partition.sizes()}, terms_.cases, level.configurations, false, out,
               slot);
    }

    void sweep(std::span<const int> variables, bool joint_only, Values& out) override {
        const Level& level = levels_[depth_];
        const int largest = std::ranges::max(level.partition.sizes());
        for (const int x : variables) {
            if (level.histograms.width() == 0 || !terms_.indicators.covers(x)) {
                push(x, 0);
                evaluate(out, x);
                pop();
                continue;
            }
            const Extension table{level.partition.sizes(),
                                  level.histograms.counts() + terms_.indicators.offset(x),
                                  level.histograms.width(), terms_.columns[x].levels()};
            record(table, largest, level.configurations * terms_.traits[x].arity, joint_only, out,
                   x);
        }
    }

private:
    struct Level {
        Partition partition;
        Histograms histograms;
        double configurations = 1;
    };

    static constexpr std::size_t kMostTables = 4096;

    // No count of the table exceeds `largest`.
    template <class Table>
    void record(const Table& table, int largest, double configurations, bool joint_only,
                Values& out, int slot) {
        const auto total = [&](const CellTerm& term) {
            if (!term.covers(largest)) return table.total(term);
            return table.total([values = term.tabulated()](int count) { return values[count]; });
        };
        if (terms_.formula == Formula::kPenalised) {
            return out.set(slot, total(entropy_) - terms_.parameter * configurations);
        }
        const double prior = terms_.formula == Formula::kK2 ? 1 : terms_.parameter / configurations;
        out.joint[slot] = prior > 0 ? total(rising(prior)) : -kInfinity;
        if (joint_only) return;
        out.occupied[slot] = table.total([](int count) { return count > 0 ? 1 : 0; });
        if (terms_.formula == Formula::kBdeu) return out.set(slot, out.joint[slot]);
        for (int kind = 0; kind < out.kinds; ++kind) {
            out.as_parents[slot * out.kinds + kind] = total(rising(terms_.parent_priors[kind]));
        }
    }

    const CellTerm& rising(double prior) {
        if (prior == latest_prior_) return *latest_;
        auto known = rising_.find(prior);
        if (known == rising_.end()) {
            if (rising_.size() == kMostTables) rising_.clear();
            known = rising_.emplace(prior, CellTerm::rising(prior, terms_.cases)).first;
        }
        latest_prior_ = prior;
        return *(latest_ = &known->second);
    }

    const DiscreteTerms& terms_;
    const CellTerm entropy_;
    std::unordered_map<double, CellTerm> rising_;
    double latest_prior_ = 0;
    const CellTerm* latest_ = nullptr;
    // A deque, because a partition points to the one before it.
    std::deque<Level> levels_;
    std::size_t depth_ = 0;
};

std::unique_ptr<Cursor> DiscreteTerms::cursor() const {
    return std::make_unique<DiscreteCursor>(*this);
}

}  // namespace

std::unique_ptr<Terms> discrete_terms(std::span<const std::int32_t> codes,
                                      std::span<const int> arities, Formula formula,
                                      double parameter, std::span<const std::uint8_t> weights) {
    return std::make_unique<DiscreteTerms>(codes, arities, formula, parameter, weights);
}

}  // namespace exactpgm::scoring
