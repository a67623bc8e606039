// BDeu Bayes factors for statements over at most 64 discrete variables.
//
// With B the log marginal likelihood of a set's joint table, the factor for independence is
// B(xZ) + B(yZ) - B(Z) - B(xyZ). Each set is counted once, however many statements need it.
#pragma once

#include <array>
#include <bit>
#include <deque>
#include <unordered_map>

#include "common/bits.hpp"
#include "common/partition.hpp"
#include "independence/sample.hpp"

namespace exactpgm::independence {

class Dirichlet {
public:
    Dirichlet(const Sample& sample, double ess) : sample_(sample), ess_(ess) {
        for (int variable = 0; variable < std::ssize(sample.columns); ++variable) {
            const Column& column = sample.columns[variable];
            if (column.incomplete) incomplete_ |= bit(variable);
            // A row with a missing code has no weight, so any level will do for it.
            std::vector<std::int32_t> codes = column.codes;
            std::ranges::replace(codes, -1, 0);
            rare_rows_.emplace_back(codes, std::max<int>(column.levels, 1));
        }
        count_rows_with(0);
    }

    double log_factor(int x, int y, std::uint64_t given) {
        const Set with_x = given | bit(x), with_y = given | bit(y);
        const Set all = with_x | with_y;
        const auto term = [&](Set set) { return remembered({set, all & ~set & incomplete_}); };
        const double neither = term(given), first = term(with_x), second = term(with_y);
        return first + second - neither - term(all);
    }

private:
    using Set = Word;

    // A set, counted over the rows in which the `required` variables are present too.
    struct Key {
        Set set;
        Set required;
        bool operator==(const Key&) const = default;
    };
    struct Hash {
        std::size_t operator()(Key key) const { return key.set ^ std::rotl(key.required, 32); }
    };

    double remembered(Key key) {
        const auto [place, is_new] = terms_.try_emplace(key);
        if (is_new) place->second = marginal_likelihood(key);
        return place->second;
    }

    void count_rows_with(Set present) {
        present_ = present;
        weights_.assign(sample_.rows, 1);
        for (const int variable : Members(present)) {
            const auto& codes = sample_.columns[variable].codes;
            for (std::size_t row = 0; row < sample_.rows; ++row) weights_[row] &= codes[row] >= 0;
        }
        partitions_[0].reset(weights_);
        splits_.clear();
    }

    // Successive sets begin alike, so the partition after each variable is kept.
    std::span<const std::int32_t> cell_sizes(Key key) {
        const Set present = (key.set & incomplete_) | key.required;
        if (present != present_) count_rows_with(present);
        std::size_t depth = 0;
        for (const int variable : Members(key.set)) {
            if (depth == splits_.size() || splits_[depth] != variable) {
                splits_.resize(depth);
                splits_.push_back(variable);
                if (partitions_.size() == depth + 1) partitions_.emplace_back();
                partitions_[depth + 1].refine(partitions_[depth], rare_rows_.at(variable));
            }
            ++depth;
        }
        return partitions_[depth].sizes();
    }

    double marginal_likelihood(Key key) {
        double prior = ess_, sum = 0, occupied = 0;
        for (const int variable : Members(key.set)) {
            prior /= static_cast<double>(sample_.columns.at(variable).levels);
        }
        // Most cells of a large set hold a few rows, and share their gamma functions.
        std::array<double, 32> small{};
        for (const int count : cell_sizes(key)) {
            occupied += count > 0;
            if (count < std::ssize(small)) {
                ++small[count];
            } else {
                sum += std::lgamma(prior + count);
            }
        }
        sum -= occupied * std::lgamma(prior);
        for (std::size_t count = 1; count < small.size(); ++count) {
            if (small[count] == 0) continue;
            sum += small[count] * std::lgamma(prior + static_cast<double>(count));
        }
        return sum;
    }

    const Sample& sample_;
    double ess_;
    Set incomplete_ = 0;
    std::vector<RareRows> rare_rows_;
    // The rows that are counted are those in which these variables are present.
    Set present_ = 0;
    std::vector<std::uint8_t> weights_;
    std::vector<int> splits_;
    // A deque, because a partition points to the one before it.
    std::deque<Partition> partitions_{1};
    std::unordered_map<Key, double, Hash> terms_;
};

}  // namespace exactpgm::independence
