// The probability of every arrow, summed over all DAGs in about 3^n steps.
//
// With W_v(R) the weight of v's parent sets within R, inclusion and exclusion over sinks gives the
// weight of all DAGs on a set (Tian and He 2009):
//     h(U) = -sum over R strictly within U of h(R) * product over v in U - R of -W_v(R).
// The same recursion backwards gives g(R), the weight of all ways to add the other variables. The
// terms of g(R) that hold v, times h(R) / h(all), add up to the probability that R is just the set
// of v's non-descendants. So one pass each way serves all the arrows.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/bits.hpp"
#include "common/monitor.hpp"

namespace exactpgm::sums {

struct Families {
    // Variable v owns the rows from starts[v] up to starts[v + 1].
    std::span<const std::int64_t> starts;
    std::span<const Word> parents;
    std::span<const double> scores;
};

// A row for each child and a column for each parent. Nothing if the families make no DAG, or if the
// monitor stopped the work.
std::optional<std::vector<double>> arrow_probabilities(const Families& families, int threads,
                                                       Monitor& monitor);

}  // namespace exactpgm::sums
