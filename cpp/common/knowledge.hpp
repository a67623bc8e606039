// The knowledge by index, as knowledge/rules.py compiles it.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

namespace exactpgm {

// The states of an ordered pair.
inline constexpr std::uint8_t kAbsent = 1, kForward = 2, kBackward = 4, kLine = 8;

// (a, b, required), (a, child, b) and (x, y, given, independent)
using AncestryRules = std::vector<std::tuple<int, int, bool>>;
using NoImmoralities = std::vector<std::tuple<int, int, int>>;
using Separations = std::vector<std::tuple<int, int, std::vector<int>, bool>>;

struct Knowledge {
    int size() const { return static_cast<int>(max_parents.size()); }
    std::uint8_t allowed(int a, int b) const { return states[a * max_parents.size() + b]; }

    std::vector<std::uint8_t> states;
    std::vector<int> max_parents, max_neighbours;
    AncestryRules ancestry;
    NoImmoralities no_immoralities;
    Separations separations;
};

}  // namespace exactpgm
