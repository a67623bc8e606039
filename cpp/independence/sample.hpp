// The table, and what a test says about one stratum of it.
//
// A stratum holds the rows that agree on the discrete variables of a conditioning set. Strata are
// independent, so every test here is a sum over them.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace exactpgm::independence {

// Codes (-1 if missing) when `levels` is positive, else standardised values (NaN if missing).
struct Column {
    std::vector<std::int32_t> codes;
    std::vector<double> values;
    std::size_t levels = 0;
    bool incomplete = false;

    bool discrete() const { return levels > 0; }
    bool has(std::size_t row) const {
        return discrete() ? codes[row] >= 0 : !std::isnan(values[row]);
    }
};

struct Sample {
    std::size_t rows = 0;
    std::vector<Column> columns;
    // Whether the levels of a tested variable differ in their intercepts only.
    bool is_pooled = false;
};

using Rows = std::span<const std::uint32_t>;
using Columns = std::span<const Column* const>;

// A likelihood ratio with its nominal degrees of freedom, and both as corrected for small cells.
struct Ratio {
    double statistic = 0;
    double degrees = 0;
    double corrected_statistic = 0;
    double corrected_degrees = 0;
};

}  // namespace exactpgm::independence
