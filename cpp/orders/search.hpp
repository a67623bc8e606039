// A good network with no list of parent sets and no limit on their size, by iterated local search
// over orders. docs/methods/order-search.md describes it.
//
// Trials run side by side in batches of a fixed size, and work is counted without a clock. So the
// result depends neither on the number of threads nor on the machine.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "common/monitor.hpp"
#include "orders/families.hpp"

namespace exactpgm::orders {

using ParentLists = std::vector<std::vector<int>>;

struct Effort {
    // The search ends after so many trials in a row that gain nothing, or after so much work.
    double patience, most_work;
    double memory;
    int threads;
    std::uint64_t seed;
    bool lists_families;
};

struct Found {
    // Empty if no order obeys the rules. A family that breaks them scores -infinity.
    ParentLists parents{};
    std::vector<double> scores{};
    double work = 0;
    // False if the monitor ended the search.
    bool finished = false;
    // If asked for, the useful families that were met: child, parents and score.
    std::vector<std::tuple<int, std::vector<int>, double>> families{};
};

// `start` is a network that obeys the rules, or has no arrows. Progress lists (parent, child)
// pairs.
Found search_orders(TermsByChild terms, const Rules& rules, const ParentLists& start,
                    const Effort& effort, Monitor& monitor);

}  // namespace exactpgm::orders
