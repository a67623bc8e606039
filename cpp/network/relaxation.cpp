#include "network/relaxation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "network/crew.hpp"
#include "network/kernels.hpp"
#include "network/options.hpp"

namespace exactpgm::network {
namespace {

constexpr int kMostPricingRounds = 200;
constexpr double kPricingTolerance = 1e-10;
constexpr double kSmallestShare = 1e-6;
// A verifier repeats each removal, so only those of at least this share of the families are made.
constexpr double kLeastNotedRemoval = 0.2;
// Higher dual values would overflow a verifier's whole numbers.
constexpr double kMostNotedCredit = 1e8;

}  // namespace

Relaxation::Relaxation(const Families& families)
    : families_(std::shared_ptr<void>(), &families),
      alive_(families.size(), true),
      is_column_(families.size()) {
    for (int v = 0; v < families.variables; ++v) simplex_.add_row({}, 1, true);
    for (int v = 0; v < families.variables; ++v) {
        for (const int f : families.of(v)) {
            const bool is_first = f < families.starts[v] + options.first_columns;
            if ((is_first || f + 1 == families.starts[v + 1]) && families.leads(f)) add_column(f);
        }
    }
}

void Relaxation::add_column(int f) {
    std::vector<Simplex::Entry> column;
    double cost = 0;
    families_->for_each_piece(f, [&](int piece) {
        column.push_back({families_->child[piece], 1});
        cost += families_->cost[piece];
    });
    for (int i = 0; i < rows(); ++i) {
        if (const int coefficient = rows_[i]->total(*families_, f)) {
            column.push_back({families_->variables + i, static_cast<float>(coefficient)});
        }
    }
    simplex_.add_column(column, cost, f);
    is_column_[f] = true;
    work_ += 5.0 * rows();
}

std::vector<Simplex::Entry> Relaxation::entries(const Row& row) const {
    std::vector<Simplex::Entry> result;
    for (int j = 0; j < simplex_.columns(); ++j) {
        const int f = simplex_.tag(j);
        if (f == Simplex::kUntagged) continue;
        if (const int coefficient = row.total(*families_, f)) {
            result.push_back({j, static_cast<float>(coefficient)});
        }
    }
    return result;
}

double Relaxation::rhs_of(const Row& row) const {
    if (starts_.sets.empty()) return row.rhs;
    const SpanCut cut = row.as_span_cut().value();
    double rhs = row.rhs;
    for (const std::vector<int>& members : starts_.sets) {
        int span = 0;
        for (const int v : members) {
            rhs -= cut.holds(span, v) ? 0 : starts_.share;
            span = cut.join(span, v);
        }
    }
    return std::max(rhs, 0.0);
}

void Relaxation::add(Row row) {
    simplex_.add_row(entries(row), rhs_of(row), false);
    work_ += 3.0 * simplex_.columns() + 0.3 * row.coefficients.size();
    rows_.push_back(std::make_shared<const Row>(std::move(row)));
}

void Relaxation::keep_only(const Flags& kept) {
    for (std::size_t f = 0; f < kept.size(); ++f) alive_[f] &= kept[f];
    families_->drop_broken_blocks(alive_);
    for (int j = 0; j < simplex_.columns(); ++j) {
        const int f = simplex_.tag(j);
        if (f == Simplex::kUntagged || alive_[f]) continue;
        simplex_.ban(j);
        simplex_.set_tag(j, Simplex::kUntagged);
    }
}

double Relaxation::dual(int i) const {
    const double dual = simplex_.duals()[families_->variables + i];
    if (!(dual > 0 && std::isfinite(dual))) return 0;
    return branch ? std::round(dual * kUnitsInOne) / kUnitsInOne : dual;
}

// Returns the Lagrangian bound, less the most that rounding can plausibly have added to it.
double Relaxation::price_families(std::vector<double>& lagrangian,
                                  std::vector<double>& cheapest) const {
    const Families& families = *families_;
    double credit = 0;
    std::vector<std::vector<std::pair<const std::uint8_t*, double>>> credits(families.variables);
    for (int i = 0; i < rows(); ++i) {
        const double row_dual = dual(i);
        if (row_dual == 0) continue;
        credit += row_dual * rows_[i]->rhs;
        for (const int v : rows_[i]->members)
            credits[v].emplace_back(rows_[i]->segment(v), row_dual);
        work_ += 0.2 * rows_[i]->coefficients.size() + 10.0 * rows_[i]->members.size();
    }
    lagrangian.resize(families.size());
    Crew::each(families.variables, 4.0 * families.size(), [&](int v) {
        const int first = families.starts[v], count = families.starts[v + 1] - first;
        std::copy_n(families.cost.data() + first, count, lagrangian.data() + first);
        for (const auto& [coefficients, row_dual] : credits[v])
            subtract_dual(lagrangian.data() + first, coefficients, row_dual, count);
    });
    // Any division of a block's cost among its pieces is sound. This one follows the duals.
    const auto& duals = simplex_.duals();
    for (const int first : families.blocks) {
        double excess = 0, pieces = 0;
        families.for_each_piece(first, [&](int f) {
            excess += lagrangian[f] - duals[families.child[f]];
            ++pieces;
        });
        if (!std::isfinite(excess)) continue;
        families.for_each_piece(
            first, [&](int f) { lagrangian[f] = duals[families.child[f]] + excess / pieces; });
    }
    cheapest.assign(families.variables, kInfinity);
    Crew::each(families.variables, families.size(), [&](int v) {
        double least = kInfinity;
        for (const int f : families.of(v)) {
            if (lagrangian[f] < least && alive_[f]) least = lagrangian[f];
        }
        cheapest[v] = least;
    });
    work_ += 4.0 * families.size();
    const double bound = std::accumulate(cheapest.begin(), cheapest.end(), credit * (1 - 1e-14));
    if (!branch || bound == kInfinity) return bound;
    double size = credit;
    for (int v = 0; v < families.variables; ++v)
        size += families.blocks.empty() ? 0 : std::abs(duals[v]);
    return size < kMostNotedCredit ? bound : -kInfinity;
}

// Reduced-cost fixing: a network costs at least the bound plus its families' reduced costs.
Flags Relaxation::within_gap(const std::vector<double>& lagrangian,
                             const std::vector<double>& cheapest, double gap) const {
    const Families& families = *families_;
    Flags kept(alive_.size());
    for (int v = 0; v < families.variables; ++v) {
        const double limit = gap + cheapest[v];
        for (const int f : families.of(v)) kept[f] = !(lagrangian[f] > limit);
    }
    for (const int first : families.blocks) {
        double excess = 0;
        families.for_each_piece(
            first, [&](int f) { excess += lagrangian[f] - cheapest[families.child[f]]; });
        kept[first] = !(excess > gap);
    }
    return kept;
}

DualSolution Relaxation::dual_solution(double bound) const {
    DualSolution noted;
    noted.bound = bound;
    // A variable has no family left, which needs no dual values.
    if (bound == kInfinity) return noted;
    for (int i = 0; i < rows(); ++i) {
        if (dual(i) > 0) noted.duals.emplace_back(rows_[i]->origin, dual(i));
    }
    const auto duals = simplex_.duals().begin();
    if (!families_->blocks.empty()) noted.offsets.assign(duals, duals + families_->variables);
    return noted;
}

bool Relaxation::worth_noting(const Flags& kept) const {
    double alive = 0, lost = 0;
    for (std::size_t f = 0; f < kept.size(); ++f) {
        alive += alive_[f];
        lost += alive_[f] && !kept[f];
    }
    return lost >= kLeastNotedRemoval * alive;
}

int Relaxation::add_cheapest(const std::vector<double>& lagrangian,
                             const std::vector<double>& limits, std::size_t most) {
    int added = 0;
    std::vector<std::pair<double, int>> favoured;
    for (int v = 0; v < families_->variables; ++v) {
        favoured.clear();
        const double limit = limits[v] - kPricingTolerance;
        for (const int f : families_->of(v)) {
            if (lagrangian[f] < limit && alive_[f] && !is_column_[f] && families_->leads(f)) {
                favoured.emplace_back(lagrangian[f], f);
            }
        }
        const auto end = favoured.begin() + std::min<std::size_t>(favoured.size(), most);
        std::partial_sort(favoured.begin(), end, favoured.end());
        for (auto next = favoured.begin(); next != end; ++next, ++added) add_column(next->second);
    }
    return added;
}

// Returns false if the bound passes the threshold.
bool Relaxation::narrow(const std::vector<double>& lagrangian, const std::vector<double>& cheapest,
                        double bound, double threshold) {
    if (branch && bound > bound_) branch->best = dual_solution(bound);
    if (bound > threshold) return false;
    bound_ = std::max(bound_, bound);
    const Flags kept = within_gap(lagrangian, cheapest, threshold - bound);
    if (!branch || worth_noting(kept)) {
        if (branch) branch->removals.push_back(dual_solution(bound));
        keep_only(kept);
    }
    return true;
}

bool Relaxation::solve(double threshold, const Monitor& monitor) {
    std::vector<double> lagrangian, cheapest;
    const bool is_whole = starts_.sets.empty();
    double cutoff = is_whole ? threshold + 1e-6 : kInfinity;
    for (int round = 0; round < kMostPricingRounds && !monitor.stopped(); ++round) {
        const auto status = simplex_.solve(cutoff, threshold, 1000 + 20 * simplex_.rows(), monitor);
        const double bound = price_families(lagrangian, cheapest);
        work_.pay(monitor);
        if (is_whole && !narrow(lagrangian, cheapest, bound, threshold)) return false;
        const bool stopped_early = status == Simplex::Status::cut_off && cutoff < kInfinity;
        if (add_cheapest(lagrangian, simplex_.duals(), options.new_columns) == 0 && !stopped_early)
            break;
        // An early stop that pricing does not confirm is unlikely to be confirmed next time.
        if (stopped_early) cutoff = kInfinity;
    }
    return is_whole || !simplex_.infeasible();
}

void Relaxation::assume(Starts starts) {
    starts_ = std::move(starts);
    std::vector<double> left(families_->variables, 1);
    for (const std::vector<int>& members : starts_.sets) {
        for (const int v : members) left[v] -= starts_.share;
    }
    for (int v = 0; v < families_->variables; ++v) simplex_.set_rhs(v, left[v]);
    for (int i = 0; i < rows(); ++i) simplex_.set_rhs(families_->variables + i, rhs_of(row(i)));
}

SpanDuals Relaxation::span_duals(const Monitor& monitor) const {
    SpanDuals duals{families_, alive_, {}, {}, {}, 0};
    for (int i = 0; i < rows(); ++i) {
        if (dual(i) > 0) duals.cuts.emplace_back(row(i).as_span_cut().value()).dual = dual(i);
    }
    duals.bound = price_families(duals.lagrangian, duals.cheapest);
    work_.pay(monitor);
    return duals;
}

void Relaxation::tidy() {
    const int variables = families_->variables;
    Flags dropped_rows(simplex_.rows());
    int kept_rows = 0;
    for (int i = 0; i < rows(); ++i) {
        dropped_rows[variables + i] = !rows_[i]->permanent && simplex_.loose(variables + i) &&
                                      simplex_.surplus(variables + i) > -kSmallestShare;
        if (!dropped_rows[variables + i]) std::swap(rows_[kept_rows++], rows_[i]);
    }
    rows_.resize(kept_rows);

    Flags dropped_columns(simplex_.columns());
    std::vector<std::pair<double, int>> idle;
    for (int j = 0; j < simplex_.columns(); ++j) {
        if (simplex_.basic(j)) continue;
        // The slacks of the variables' rows come first, and stay.
        dropped_columns[j] = simplex_.banned(j) && j >= variables;
        if (simplex_.tag(j) != Simplex::kUntagged) idle.emplace_back(simplex_.reduced_cost(j), j);
    }
    const std::size_t most_idle = options.idle_columns * (variables + kept_rows);
    if (idle.size() > most_idle) {
        std::ranges::nth_element(idle, idle.begin() + most_idle);
        for (auto next = idle.begin() + most_idle; next != idle.end(); ++next) {
            dropped_columns[next->second] = true;
            is_column_[simplex_.tag(next->second)] = false;
        }
    }
    simplex_.remove(dropped_rows, std::move(dropped_columns));
    if (2 * std::ranges::count(alive_, 1) < families_->size()) shrink_table();
}

void Relaxation::shrink_table() {
    const auto smaller = std::make_shared<const Families>(families_->only(alive_));
    for (auto& row : rows_) {
        work_ += row->coefficients.size();
        row = std::make_shared<const Row>(row->only(*smaller, alive_, *families_));
    }
    std::vector<int> renumbered(alive_.size());
    std::exclusive_scan(alive_.begin(), alive_.end(), renumbered.begin(), 0);
    is_column_.assign(smaller->size(), false);
    for (int j = 0; j < simplex_.columns(); ++j) {
        if (simplex_.tag(j) == Simplex::kUntagged) continue;
        simplex_.set_tag(j, renumbered[simplex_.tag(j)]);
        is_column_[simplex_.tag(j)] = true;
    }
    alive_.assign(smaller->size(), true);
    families_ = smaller;
}

Support Relaxation::support() const {
    Support support;
    for (int j = 0; j < simplex_.columns(); ++j) {
        const int f = simplex_.tag(j);
        if (f == Simplex::kUntagged || !(simplex_.value(j) > kSmallestShare)) continue;
        families_->for_each_piece(f, [&](int piece) {
            support.push_back(
                {piece, families_->child[piece], families_->parent_list(piece), simplex_.value(j)});
        });
    }
    std::ranges::sort(support, {}, &Share::family);
    return support;
}

// What is shared with other subproblems is divided among them.
std::size_t Relaxation::bytes() const {
    std::size_t total = simplex_.bytes() + 2 * bytes_of(alive_);
    total += families_->bytes() / std::max(families_.use_count(), 1L);
    for (const auto& row : rows_) {
        total += (bytes_of(row->coefficients) + bytes_of(row->offsets)) / row.use_count();
    }
    return total;
}

double Relaxation::take_work() { return work_.take() + simplex_.take_work(); }

}  // namespace exactpgm::network
