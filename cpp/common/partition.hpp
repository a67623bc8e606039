// The rows of a table, split into cells by discrete variables.
//
// A row with a variable's commonest level stays in its cell, so a refinement visits only the other
// rows, and only configurations that occur get a cell. Real columns are skewed, and real tables
// have far fewer rows than configurations.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace exactpgm {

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

inline RareRows::RareRows(std::span<const std::int32_t> codes, int arity) : starts{0} {
    std::vector<std::int32_t> counts(arity), next(arity);
    for (const int code : codes) ++counts[code];
    const auto commonest = std::ranges::max_element(counts) - counts.begin();
    for (int level = 0; level < arity; ++level) {
        next[level] = starts.back();
        if (level != commonest) starts.push_back(starts.back() + counts[level]);
    }
    rows.resize(starts.back());
    for (std::size_t row = 0; row < codes.size(); ++row) {
        if (codes[row] != commonest) rows[next[codes[row]]++] = static_cast<std::int32_t>(row);
    }
}

inline void Partition::reset(std::span<const std::uint8_t> weights) {
    weights_ = weights;
    sizes_.assign(1, std::accumulate(weights.begin(), weights.end(), 0));
    labels_.assign(weights.size(), 0);
    labelled_ = true;
}

inline void Partition::refine(Partition& coarser, const RareRows& column) {
    weights_ = coarser.weights_;
    coarser_ = &coarser;
    column_ = &column;
    labelled_ = false;
    const int kept = coarser.cells();
    const auto most_added = std::min(column.rows.size(), std::size_t(kept) * column.levels());
    sizes_ = coarser.sizes_;
    sizes_.resize(kept + most_added);
    origins_.resize(most_added);
    moved_.resize(column.rows.size());
    latest_.assign(kept, 0);

    const auto labels = coarser.labels();
    int cells = kept;
    for (int level = 0; level < column.levels(); ++level) {
        const int first_of_level = cells, end = column.starts[level + 1];
        for (int place = column.starts[level]; place < end; ++place) {
            const int row = column.rows[place], origin = labels[row];
            int cell = latest_[origin];
            if (cell < first_of_level) {
                cell = latest_[origin] = cells++;
                origins_[cell - kept] = origin;
            }
            sizes_[cell] += weights_[row];
            moved_[place] = cell;
        }
    }
    sizes_.resize(cells);
    origins_.resize(cells - kept);
    for (int cell = kept; cell < cells; ++cell) sizes_[origins_[cell - kept]] -= sizes_[cell];
}

inline std::span<const std::int32_t> Partition::labels() {
    if (!labelled_) {
        labels_ = coarser_->labels_;
        for (std::size_t place = 0; place < moved_.size(); ++place) {
            labels_[column_->rows[place]] = moved_[place];
        }
        labelled_ = true;
    }
    return labels_;
}

}  // namespace exactpgm
