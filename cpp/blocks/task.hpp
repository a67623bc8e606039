// What a listing of blocks is asked for, and what it returns.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "blocks/shape.hpp"
#include "blocks/techniques.hpp"
#include "common/knowledge.hpp"
#include "scoring/terms.hpp"

namespace exactpgm::blocks {

using scoring::kInfinity;

struct Task {
    int variables() const { return static_cast<int>(limits.size()); }
    std::uint8_t state(int v, int u) const { return states[v * limits.size() + u]; }
    // Whether u has to be a parent of v, or joined to it by a line.
    bool required(int v, int u) const { return !(state(v, u) & (kAbsent | kForward)); }

    std::span<const std::uint8_t> states;
    // For each variable, the most arrows into it, and how many variables it requires. Some of
    // those may be outside the listing.
    std::span<const std::int32_t> limits, required_counts;
    // Of a block. A family may have as many parents, or more.
    int max_nodes, max_parents;
    // A block is dropped if smaller pieces beat it by more than this or, at 0, tie with it.
    double margin;
    double memory;
    // Roughly in nanoseconds. A size of scopes that passes it is left out whole.
    double most_work;
    int threads;
};

// The score of a log-likelihood that is known to lie between two values.
struct Interval {
    double lower, upper;
};

struct Block {
    std::vector<int> variables;
    Shape shape;
    Interval score;
};

struct Listing {
    std::vector<Block> blocks;
    bool finished = false;
    // The pairs of nodes and parents that were considered, that passed the closed-form bounds and
    // that were left out as singular; and the shapes that were fitted.
    std::int64_t candidates = 0, searched = 0, singular = 0, fits = 0;
    double work = 0;
};

}  // namespace exactpgm::blocks
