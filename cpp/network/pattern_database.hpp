// An exact table for a group of variables, which bounds the search over subsets.
//
// For each subset of the group that is already placed, it holds the least that the others cost if
// all variables outside the group are free parents (Yuan and Malone 2012). Entries are 16-bit
// counts of a unit, rounded down, so millions of them are made in a few passes of vector minima.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "common/monitor.hpp"
#include "network/families.hpp"

namespace exactpgm::network {

class PatternDatabase {
public:
    // Entries stop here, so that two can be added.
    static constexpr int kMostUnits = 32767;

    // For tables of at most 64 variables. The entries are of no use if the monitor has stopped.
    PatternDatabase(const Families& families, Word group, double unit, int threads,
                    Monitor& monitor);

    // The index of a union of disjoint sets is the sum of theirs.
    std::uint32_t index(Word placed) const {
        std::uint32_t sum = 0;
        for (int byte = 0; placed; ++byte, placed >>= 8) sum += indices_[byte][placed & 255];
        return sum;
    }
    int units(std::uint32_t index) const { return units_[index]; }

private:
    std::array<std::array<std::uint32_t, 256>, 8> indices_{};
    std::unique_ptr<std::uint16_t[]> units_;
};

}  // namespace exactpgm::network
