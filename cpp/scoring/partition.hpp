// The rows of a table, split into cells by discrete variables.
//
// A row with a variable's commonest level stays in its cell, so a refinement visits only the other
// rows, and only configurations that occur get a cell. Real columns are skewed, and real tables
// have far fewer rows than configurations.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace exactpgm::scoring {

// The rows that do not have a column's commonest level, grouped by level.
struct RareRows {
    RareRows(std::span<const std::int32_t> codes, int arity);

    int levels() const { return static_cast<int>(starts.size()) - 1; }

    std::vector<std::int32_t> rows;
    std::vector<std::int32_t> starts;
};

class Partition {
public:
    // One cell of all the rows. Row i stands for `weights[i]` cases.
    void reset(std::span<const std::uint8_t> weights);
    // Splits the cells of `coarser`, which keep their numbers and may be left empty. Both arguments
    // must outlive the use of this partition.
    void refine(Partition& coarser, const RareRows& column);

    int cells() const { return static_cast<int>(sizes_.size()); }
    // The number of cases in each cell.
    std::span<const std::int32_t> sizes() const { return sizes_; }
    // For each cell that the refinement added, the cell that it came from.
    std::span<const std::int32_t> origins() const { return origins_; }
    // The new cell of each of the column's rare rows.
    std::span<const std::int32_t> moved() const { return moved_; }
    // The cell of every row. The deepest partitions, which are most, never need it.
    std::span<const std::int32_t> labels();

private:
    std::span<const std::uint8_t> weights_;
    Partition* coarser_ = nullptr;
    const RareRows* column_ = nullptr;
    std::vector<std::int32_t> sizes_, origins_, moved_, labels_, latest_;
    bool labelled_ = false;
};

}  // namespace exactpgm::scoring
