// Splits the rows into strata, one variable at a time.
//
// Successive statements have conditioning sets that begin alike, so the partition after each
// variable is kept, and only the part that differs is redone.
#pragma once

#include <algorithm>
#include <numeric>

#include "independence/sample.hpp"

namespace exactpgm::independence {

struct Strata {
    std::vector<std::uint32_t> rows;
    std::vector<std::size_t> starts{0};

    std::size_t size() const { return starts.size() - 1; }
    Rows operator[](std::size_t stratum) const {
        return Rows(rows).subspan(starts[stratum], starts[stratum + 1] - starts[stratum]);
    }
    void clear() {
        rows.clear();
        starts.resize(1);
    }
};

// A counting sort whose cost does not grow with the levels that a stratum lacks.
class Splitter {
public:
    // Appends to `into` one stratum for each level that occurs. Missing rows are left out.
    void split(Rows rows, const Column& column, Strata& into) {
        places_.resize(std::max(places_.size(), column.levels));
        for (const auto row : rows) {
            const auto code = column.codes[row];
            if (code >= 0 && places_[code]++ == 0) seen_.push_back(code);
        }
        std::size_t end = into.rows.size();
        for (const auto code : seen_) {
            const std::size_t count = places_[code];
            places_[code] = end;
            into.starts.push_back(end += count);
        }
        into.rows.resize(end);
        for (const auto row : rows) {
            const auto code = column.codes[row];
            if (code >= 0) into.rows[places_[code]++] = row;
        }
        for (const auto code : seen_) places_[code] = 0;
        seen_.clear();
    }

private:
    std::vector<std::size_t> places_;
    std::vector<std::int32_t> seen_;
};

class Stratifier {
public:
    explicit Stratifier(std::size_t rows) : stack_(1) {
        stack_[0].rows.resize(rows);
        std::iota(stack_[0].rows.begin(), stack_[0].rows.end(), 0U);
        stack_[0].starts.push_back(rows);
    }

    void restart() { depth_ = 0; }

    // Leaves out the rows in which the column is missing.
    void require(const Column& column) {
        if (column.incomplete) advance({&column, false});
    }

    // The same, and splits by the column's levels.
    void split(const Column& column) { advance({&column, true}); }

    const Strata& strata() const { return stack_[depth_]; }

private:
    struct Step {
        const Column* column;
        bool splits;
        bool operator==(const Step&) const = default;
    };

    void advance(Step step) {
        if (depth_ >= steps_.size() || steps_[depth_] != step) {
            steps_.resize(depth_);
            steps_.push_back(step);
            if (stack_.size() < depth_ + 2) stack_.emplace_back();
            refine(stack_[depth_], step, stack_[depth_ + 1]);
        }
        ++depth_;
    }

    void refine(const Strata& from, Step step, Strata& into) {
        into.clear();
        for (std::size_t stratum = 0; stratum < from.size(); ++stratum) {
            if (step.splits) {
                splitter_.split(from[stratum], *step.column, into);
                continue;
            }
            for (const auto row : from[stratum]) {
                if (step.column->has(row)) into.rows.push_back(row);
            }
            if (into.rows.size() > into.starts.back()) into.starts.push_back(into.rows.size());
        }
    }

    std::vector<Strata> stack_;
    std::vector<Step> steps_;
    std::size_t depth_ = 0;
    Splitter splitter_;
};

}  // namespace exactpgm::independence
