// See partition.hpp.
#include "scoring/partition.hpp"

#include <algorithm>
#include <numeric>

namespace exactpgm::scoring {

RareRows::RareRows(std::span<const std::int32_t> codes, int arity) : starts{0} {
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

void Partition::reset(std::span<const std::uint8_t> weights) {
    weights_ = weights;
    sizes_.assign(1, std::accumulate(weights.begin(), weights.end(), 0));
    labels_.assign(weights.size(), 0);
    labelled_ = true;
}

void Partition::refine(Partition& coarser, const RareRows& column) {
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

std::span<const std::int32_t> Partition::labels() {
    if (!labelled_) {
        labels_ = coarser_->labels_;
        for (std::size_t place = 0; place < moved_.size(); ++place) {
            labels_[column_->rows[place]] = moved_[place];
        }
        labelled_ = true;
    }
    return labels_;
}

}  // namespace exactpgm::scoring
