// A discrete term is a sum over cells of a function of the count. Tabulating that function takes
// the logarithms out of the inner loop.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace exactpgm::scoring {

class CellTerm {
public:
    // n log n.
    static CellTerm entropy(int cases) {
        CellTerm term(0, std::min(cases, 1 << 15));
        for (int count = 1; count <= term.last_; ++count) term.table_[count] = term.beyond(count);
        return term;
    }

    // The logarithm of prior (prior + 1) ... (prior + n - 1). The table is short, because BDeu
    // needs one for each number of configurations.
    static CellTerm rising(double prior, int cases) {
        CellTerm term(prior, std::min(cases, 1 << 10));
        long double sum = 0;
        for (int count = 0; count < term.last_; ++count) {
            sum += std::log(prior + count);
            term.table_[count + 1] = static_cast<double>(sum);
        }
        term.log_anchor_ = std::log(prior + term.last_);
        return term;
    }

    double operator()(int count) const {
        if (count > last_) [[unlikely]] {
            return beyond(count);
        }
        return table_[count];
    }

    // Whether `tabulated` serves every count up to this one.
    bool covers(int count) const { return count <= last_; }
    const double* tabulated() const { return table_.data(); }

    double total(std::span<const std::int32_t> counts) const {
        double sum = 0;
        for (const int count : counts) sum += (*this)(count);
        return sum;
    }

private:
    CellTerm(double prior, int last) : prior_(prior), last_(last), table_(last + 1) {}

    double beyond(int count) const {
        if (prior_ == 0) return count * std::log(count);
        // Stirling's series from the table's end, arranged so that a huge prior cancels nothing.
        const double anchor = prior_ + last_, end = prior_ + count, steps = count - last_;
        return table_[last_] + (end - 0.5) * std::log1p(steps / anchor) +
               steps * (log_anchor_ - 1) + (1 / end - 1 / anchor) / 12;
    }

    double prior_;
    int last_;
    double log_anchor_ = 0;
    std::vector<double> table_;
};

}  // namespace exactpgm::scoring
