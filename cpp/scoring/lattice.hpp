// Lists the parent sets that no subset beats, for all children at once and smallest first.
//
// Each subset of variables keeps its parent term, and for each member the best score of that member
// with parents among the others. That is all the next size needs. A family whose supersets are
// bounded or forbidden keeps +infinity as its best, which they inherit and which spares counting.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/monitor.hpp"
#include "scoring/terms.hpp"

namespace exactpgm::scoring {

struct Task {
    // The most parents of each of the first variables, or -1 for one that is only a parent. The
    // remaining variables are parents in every set, and do not count.
    std::span<const std::int32_t> limits;
    // Whether `[child * limits.size() + parent]` may be.
    std::span<const bool> allowed;
    // A set is dropped if a subset beats it by more than this or, at 0, ties with it.
    double margin;
    // Each variable's bit in the result's sets, which have `words` words.
    std::span<const std::int32_t> bits;
    std::size_t words;
    // Work is roughly in nanoseconds, and is counted without a clock.
    double memory, most_work;
    int threads;
};

struct ParentSets {
    std::vector<std::uint64_t> parents;
    std::vector<double> scores;
};

struct Listing {
    std::vector<ParentSets> children;
    // A size that a limit cuts short is left out whole.
    bool finished = false;
    double work = 0;
};

// The empty sets are listed even if the monitor has stopped.
Listing list_parent_sets(const Terms& terms, const Task& task, Monitor& monitor);

}  // namespace exactpgm::scoring
