// Counting costs time for each row, so equal rows are merged into one with a weight.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace exactpgm::scoring {

struct DistinctRows {
    std::vector<std::int32_t> rows;
    // A weight fits a byte. A row that is commoner than that is listed several times.
    std::vector<std::uint8_t> weights;
};

// `codes` holds one column after another. If there are `weights`, each row stands for so many.
inline DistinctRows distinct_rows(std::span<const std::int32_t> codes, std::size_t cases,
                                  std::span<const std::uint8_t> weights = {}) {
    std::vector<std::uint64_t> hashes(cases);
    for (std::size_t start = 0; start < codes.size(); start += cases) {
        for (std::size_t row = 0; row < cases; ++row) {
            hashes[row] = (std::rotl(hashes[row], 23) + codes[start + row]) * 0x9e3779b97f4a7c15;
        }
    }
    const int bits = std::bit_width(2 * cases);
    std::vector<std::int32_t> slots(std::size_t{1} << bits, -1), twin(cases);
    for (std::size_t row = 0; row < cases; ++row) {
        std::size_t slot = hashes[row] >> (64 - bits);
        while (slots[slot] >= 0 && hashes[slots[slot]] != hashes[row]) {
            slot = (slot + 1) & (slots.size() - 1);
        }
        if (slots[slot] < 0) slots[slot] = static_cast<std::int32_t>(row);
        twin[row] = slots[slot];
    }
    // Equal hashes prove nothing.
    for (std::size_t start = 0; start < codes.size(); start += cases) {
        for (std::size_t row = 0; row < cases; ++row) {
            if (codes[start + row] != codes[start + twin[row]]) twin[row] = std::int32_t(row);
        }
    }
    DistinctRows distinct;
    std::vector<std::int32_t> listed_at(cases, -1);
    for (std::size_t place = 0; place < cases; ++place) {
        const int row = twin[place];
        for (int left = weights.empty() ? 1 : weights[place]; left > 0;) {
            if (listed_at[row] < 0 || distinct.weights[listed_at[row]] == UINT8_MAX) {
                listed_at[row] = static_cast<std::int32_t>(distinct.rows.size());
                distinct.rows.push_back(row);
                distinct.weights.push_back(0);
            }
            std::uint8_t& weight = distinct.weights[listed_at[row]];
            const int added = std::min(left, UINT8_MAX - weight);
            weight = static_cast<std::uint8_t>(weight + added);
            left -= added;
        }
    }
    return distinct;
}

}  // namespace exactpgm::scoring
