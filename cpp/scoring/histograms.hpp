// Counts a subset with every further variable at once.
//
// Each row is a vector with one entry for each rare level of each variable, and a cell's histogram
// is the sum of its rows. Splitting the cells costs one vector addition for each row that moves;
// the rows that stay are counted by subtraction, and so is each variable's commonest level.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/partition.hpp"

namespace exactpgm::scoring {

// The rows as vectors. A variable with very many levels gets no entries.
class Indicators {
public:
    Indicators() = default;
    Indicators(std::span<const RareRows> columns, std::span<const std::uint8_t> weights);

    bool covers(int variable) const { return offsets_[variable + 1] > offsets_[variable]; }
    int offset(int variable) const { return offsets_[variable]; }

private:
    friend class Histograms;

    std::vector<int> offsets_;
    std::size_t width_ = 0;
    std::vector<std::uint8_t> entries_;
    std::vector<std::int32_t> totals_;
};

class Histograms {
public:
    // For the partition with one cell.
    void reset(const Indicators& indicators);
    // For the variables below `limit`, after `column` has split the cells of `coarser` into those
    // of `partition`. Histograms that would be huge, and so nearly all zeros, are left out.
    void refine(const Histograms& coarser, const Partition& partition, const RareRows& column,
                const Indicators& indicators, int limit);

    // The distance between two cells' histograms, or 0 if there are none.
    std::size_t width() const { return width_; }
    const std::int32_t* counts() const { return blocks_.front().counts; }

    static constexpr std::size_t kLanes = 16;

private:
    struct alignas(64) Block {
        std::int32_t counts[kLanes];
    };

    std::size_t width_ = 0;
    std::vector<Block> blocks_;
};

}  // namespace exactpgm::scoring
