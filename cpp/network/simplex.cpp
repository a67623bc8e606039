// The pivots. New rows and banned columns are met by the dual method, and new columns by the
// primal method. Both use Harris's two-pass ratio test, which favours large pivots.
#include "network/simplex.hpp"

#include <algorithm>
#include <cmath>

#include "network/crew.hpp"
#include "network/kernels.hpp"

namespace exactpgm::network {
namespace {

constexpr double kPrimalTolerance = 1e-7;
constexpr double kDualTolerance = 2e-11;
constexpr double kSmallestPivot = 1e-7;
constexpr double kZero = 1e-12;
// A larger residual means that the inverse has drifted, and is made afresh.
constexpr double kDrift = 1e-7;

}  // namespace

Simplex::Status Simplex::solve(double cutoff, double ceiling, int most_pivots,
                               const Monitor& monitor) {
    refresh(monitor);
    Status status = run_dual(cutoff, most_pivots, monitor);
    if (!ray_.empty()) {
        double gain = 0;
        for (int i = 0; i < rows(); ++i) gain += ray_[i] * rhs_[i];
        refresh_duals();
        // Columns that should enter pull the caller's bound below the objective.
        double climb = std::abs(ceiling - objective_) + 1;
        for (int j = 0; j < columns(); ++j) climb -= banned_[j] ? 0 : std::min(reduced_[j], 0.0);
        const double step = 10 * climb / std::max(gain, kZero);
        for (int i = 0; i < rows(); ++i) duals_[i] += step * ray_[i];
        return Status::cut_off;
    }
    refresh(monitor);
    if (status != Status::optimal) return status;
    const int pivots_before = most_pivots;
    status = run_primal(most_pivots, monitor);
    if (most_pivots < pivots_before) refresh(monitor);
    return status;
}

double Simplex::estimate(double cutoff, int most_pivots, const Monitor& monitor) {
    return run_dual(cutoff, most_pivots, monitor) == Status::cut_off ? cutoff : objective_;
}

Simplex::Status Simplex::run_dual(double cutoff, int& pivots_left, const Monitor& monitor) {
    ray_.clear();
    // Columns that should enter are made to look dearer for now. The primal method sees to them.
    for (int j = 0; j < columns(); ++j) {
        if (reduced_[j] < -1e3 * kDualTolerance) reduced_[j] = 1e-6 * (1 + j % 97);
    }
    for (; pivots_left > 0 && !monitor.stopped(); --pivots_left) {
        const int r = most_infeasible_row();
        if (r < 0) return Status::optimal;
        if (objective_ > cutoff) return Status::cut_off;
        const double sign = value_[r] < 0 ? -1 : 1;
        load_pivot_row(r);
        const int q = dual_ratio_test(sign);
        if (q < 0) {
            ray_.assign(inverse_row(r), inverse_row(r) + rows());
            for (double& entry : ray_) entry *= sign;
            return Status::cut_off;
        }
        load_pivot_column(q);
        reduced_[q] = std::max(reduced_[q], 0.0);
        pivot(r, q);
        work_.pay(monitor);
    }
    return Status::unfinished;
}

Simplex::Status Simplex::run_primal(int& pivots_left, const Monitor& monitor) {
    // Devex weights: rough lengths of the edges along which each column would enter.
    std::vector<double> length(columns(), 1);
    for (; pivots_left > 0 && !monitor.stopped(); --pivots_left) {
        int q = -1;
        double steepest = 0;
        for (int j = 0; j < columns(); ++j) {
            if (reduced_[j] > -5 * kDualTolerance || banned_[j] || basic(j)) continue;
            const double slope = reduced_[j] * reduced_[j] / length[j];
            if (slope > steepest) steepest = slope, q = j;
        }
        if (q < 0) return Status::optimal;
        load_pivot_column(q);
        const int r = primal_ratio_test();
        if (r < 0) break;
        load_pivot_row(r);
        const double scale = length[q] / (pivot_column_[r] * pivot_column_[r]);
        for (int j = 0; j < columns(); ++j) {
            length[j] = std::max(length[j], pivot_row_[j] * pivot_row_[j] * scale);
        }
        if (value_[r] / pivot_column_[r] < 0) value_[r] = 0;
        pivot(r, q);
        work_.pay(monitor);
    }
    return Status::unfinished;
}

int Simplex::most_infeasible_row() const {
    int worst = -1;
    double steepest = 0;
    for (int r = 0; r < rows(); ++r) {
        const double excess = banned_[basis_[r]] ? std::abs(value_[r]) : -value_[r];
        if (excess > kPrimalTolerance && excess * excess > steepest * weight_[r]) {
            steepest = excess * excess / weight_[r];
            worst = r;
        }
    }
    return worst;
}

int Simplex::dual_ratio_test(double sign) {
    candidates_.resize(columns());
    int count = 0;
    for (int j = 0; j < columns(); ++j) {
        candidates_[count] = j;
        count += int{sign * pivot_row_[j] > kSmallestPivot} & int{!banned_[j]};
    }
    double step = kInfinity;
    for (int k = 0; k < count; ++k) {
        const int j = candidates_[k];
        const double room = std::max(reduced_[j], 0.0) + kDualTolerance;
        if (room < step * sign * pivot_row_[j] && !basic(j)) step = room / (sign * pivot_row_[j]);
    }
    int q = -1;
    double largest = 0;
    for (int k = 0; k < count; ++k) {
        const int j = candidates_[k];
        const double entry = sign * pivot_row_[j];
        if (reduced_[j] <= step * entry && entry > largest && !basic(j)) largest = entry, q = j;
    }
    return q;
}

int Simplex::primal_ratio_test() const {
    const auto rate = [&](int r) {
        return banned_[basis_[r]] ? std::abs(pivot_column_[r]) : pivot_column_[r];
    };
    double step = kInfinity;
    for (int r = 0; r < rows(); ++r) {
        if (rate(r) <= kSmallestPivot) continue;
        step = std::min(step, (std::max(value_[r], 0.0) + kPrimalTolerance / 100) / rate(r));
    }
    int leaving = -1;
    double largest = kSmallestPivot;
    for (int r = 0; r < rows(); ++r) {
        if (rate(r) > largest && value_[r] <= step * rate(r)) largest = rate(r), leaving = r;
    }
    return leaving;
}

void Simplex::load_pivot_row(int r) {
    const int length = (columns() + kLanes - 1) / kLanes * kLanes;
    const double* factors = inverse_row(r);
    used_rows_.clear();
    double work = 3.0 * columns();
    for (int i = 0; i < rows(); ++i) {
        if (std::abs(factors[i]) < kZero) continue;
        used_rows_.push_back(i);
        work += 0.7 * by_row_[i].size();
    }
    // The sums must not depend on who helps.
    const int parts = work / 2 > Crew::kWorthSharing ? 2 : 1;
    pivot_row_.resize(parts * length);
    Crew::share(parts, std::ssize(used_rows_), [&](int part, int first, int end) {
        double* sums = pivot_row_.data() + part * length;
        std::fill_n(sums, length, 0.0);
        for (int k = first; k < end; ++k) {
            const double factor = factors[used_rows_[k]];
            for (const auto [column, coefficient] : by_row_[used_rows_[k]])
                sums[column] += factor * coefficient;
        }
    });
    for (int part = 1; part < parts; ++part)
        add_multiple(pivot_row_.data(), pivot_row_.data() + part * length, 1, length);
    pivot_row_.resize(length);
    work_ += work;
}

void Simplex::load_pivot_column(int q) {
    index_columns();
    pivot_column_.resize(rows());
    const Entry* first = by_column_.data() + column_starts_[q];
    const Entry* last = by_column_.data() + column_starts_[q + 1];
    const double work = 1.0 * rows() * (last - first);
    Crew::share(Crew::parts_for(work), rows(), [&](int, int from, int end) {
        for (int r = from; r < end; ++r) {
            const double* row = inverse_row(r);
            double sum = 0;
            for (const Entry* entry = first; entry < last; ++entry)
                sum += row[entry->index] * entry->coefficient;
            pivot_column_[r] = sum;
        }
    });
    work_ += work;
}

void Simplex::pivot(int r, int q) {
    if (std::abs(pivot_column_[r]) < kSmallestPivot / 10) return;
    const double dual_step = reduced_[q] / pivot_column_[r];
    const double primal_step = value_[r] / pivot_column_[r];
    objective_ += reduced_[q] * primal_step;
    reduced_.resize(pivot_row_.size());
    add_multiple(reduced_.data(), pivot_row_.data(), -dual_step, static_cast<int>(reduced_.size()));
    reduced_.resize(columns());
    reduced_[basis_[r]] = -dual_step;
    reduced_[q] = 0;
    for (int i = 0; i < rows(); ++i) value_[i] -= primal_step * pivot_column_[i];
    value_[r] = primal_step;
    update_inverse(r, q);
}

void Simplex::update_inverse(int r, int q) {
    const int length = width();
    double* leaving = inverse_row(r);
    const double scale = 1 / pivot_column_[r];
    for (int i = 0; i < length; ++i) {
        leaving[i] = std::abs(leaving[i]) < kZero ? 0 : leaving[i] * scale;
    }
    weight_[r] = dot(leaving, leaving, length);
    used_rows_.clear();
    for (int i = 0; i < rows(); ++i) {
        if (i != r && std::abs(pivot_column_[i]) >= kZero) used_rows_.push_back(i);
    }
    const double work = 0.25 * length * used_rows_.size();
    Crew::share(Crew::parts_for(work), std::ssize(used_rows_), [&](int, int first, int end) {
        for (int k = first; k < end; ++k) {
            const int i = used_rows_[k];
            weight_[i] = add_multiple(inverse_row(i), leaving, -pivot_column_[i], length);
        }
    });
    work_ += work;
    position_[basis_[r]] = -1;
    position_[q] = r;
    basis_[r] = q;
}

// Starts from the slacks and brings the basic columns back in, but for any that prove dependent.
void Simplex::rebuild_inverse(const Monitor& monitor) {
    const std::vector<int> wanted = basis_;
    Flags settled(rows());
    for (int i = 0; i < rows(); ++i) settled[i] = loose(i);
    std::ranges::fill(position_, -1);
    inverse_.assign(static_cast<std::size_t>(rows()) * stride_, 0);
    for (int i = 0; i < rows(); ++i) {
        basis_[i] = slack_[i];
        position_[slack_[i]] = i;
        inverse_row(i)[i] = -1;
        weight_[i] = 1;
    }
    for (const int q : wanted) {
        if (basic(q) || monitor.stopped()) continue;
        load_pivot_column(q);
        int r = -1;
        double largest = kSmallestPivot;
        for (int i = 0; i < rows(); ++i) {
            const double size = std::abs(pivot_column_[i]);
            if (!settled[i] && size > largest) largest = size, r = i;
        }
        if (r < 0) continue;
        update_inverse(r, q);
        settled[r] = true;
        work_.pay(monitor);
    }
}

// One step of iterative refinement. Returns the largest residual that it met.
double Simplex::refresh_values() {
    index_columns();
    std::vector<double> residual = rhs_;
    residual.resize(width());
    for (int r = 0; r < rows(); ++r) {
        for (int k = column_starts_[basis_[r]]; k < column_starts_[basis_[r] + 1]; ++k) {
            residual[by_column_[k].index] -= by_column_[k].coefficient * value_[r];
        }
    }
    double largest = 0;
    for (const double entry : residual) largest = std::max(largest, std::abs(entry));
    if (largest < 100 * kZero) return largest;
    for (int r = 0; r < rows(); ++r) value_[r] += dot(inverse_row(r), residual.data(), width());
    return largest;
}

// Corrects the duals until basic columns cost nothing. Returns the relative error that is left.
double Simplex::refresh_duals() {
    index_columns();
    duals_.resize(width());
    std::vector<double> correction(width());
    double error = 0, scale = 1;
    for (int pass = 0; pass < 2; ++pass) {
        std::ranges::fill(correction, 0);
        error = 0;
        for (int r = 0; r < rows(); ++r) {
            double residual = cost_[basis_[r]];
            scale = std::max(scale, residual);
            for (int k = column_starts_[basis_[r]]; k < column_starts_[basis_[r] + 1]; ++k) {
                residual -= by_column_[k].coefficient * duals_[by_column_[k].index];
            }
            error = std::max(error, std::abs(residual));
            if (std::abs(residual) < kZero) continue;
            add_multiple(correction.data(), inverse_row(r), residual, width());
            work_ += 0.25 * width();
        }
        add_multiple(duals_.data(), correction.data(), 1, width());
        if (error < kDrift) break;
    }
    duals_.resize(rows());
    reduced_ = cost_;
    objective_ = 0;
    for (int i = 0; i < rows(); ++i) {
        if (loose(i)) duals_[i] = 0;
        const double dual = duals_[i];
        if (dual == 0) continue;
        objective_ += dual * rhs_[i];
        for (const auto [column, coefficient] : by_row_[i]) reduced_[column] -= dual * coefficient;
    }
    work_ += by_column_.size();
    return error / scale;
}

void Simplex::refresh(const Monitor& monitor) {
    if (!inverse_.empty() && refresh_values() < 10 * kDrift && refresh_duals() < kDrift) return;
    rebuild_inverse(monitor);
    std::ranges::fill(value_, 0);
    std::ranges::fill(duals_, 0);
    refresh_values();
    refresh_duals();
}

}  // namespace exactpgm::network
