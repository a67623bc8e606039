// Turns listed scores into costs, with a tie-break that makes one network the best.
//
// A family's cost is what it loses against its variable's best score, plus a tiny amount drawn
// from a hash of the family. That amount is far above the round-off in scores, and far below the
// tolerance. So the same network wins whatever the method, the seed, or the timing of threads.
// The amount grows with the number of parents, so a parent that adds nothing is never taken.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "network/families.hpp"

namespace exactpgm::network {

// The most that the tie-break adds to the cost of a network.
inline constexpr double kTieBreak = 8e-6;

// The arrays of `LocalScores`, and for each variable what its family must obey.
struct ListedScores {
    int variables;
    std::size_t words;
    const std::int64_t* starts;
    const Word* parents;
    const double* scores;
    // Matrices by child, then parent.
    const bool* allowed;
    const bool* required;
    const std::int32_t* max_parents;
    // Blocks, which no rule filters. They count as the rows after the last.
    std::size_t blocks = 0;
    const Word* block_children = nullptr;
    const Word* block_parents = nullptr;
    const double* block_scores = nullptr;
};

struct Listing {
    explicit Listing(const ListedScores& listed, double most_tie_break = kTieBreak);

    // No network of at least this cost scores more.
    double score_at(double cost) const { return best_total - cost + tie_break_; }
    // No network of at least this score costs more.
    double cost_at(double score) const { return best_total - score + tie_break_; }

    double score_of(const Network& network) const;
    std::vector<std::int32_t> rows_of(const Network& network) const;
    // Empty, if some row has no family.
    Network network_of(std::span<const std::int32_t> chosen_rows) const;

    Families families;
    std::vector<std::int32_t> rows;
    // By family, and by variable.
    std::vector<double> scores, best_scores;
    double best_total = 0;

private:
    double tie_break_;
};

}  // namespace exactpgm::network
