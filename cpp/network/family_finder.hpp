// Finds a variable's cheapest family among a set of at most 64 variables, 64 families at a time.
//
// For each digit of the set, a table gives the families that need a variable which the digit
// lacks. The first family that no digit blocks is the answer. Blocks are left out.
#pragma once

#include <array>
#include <vector>

#include "network/families.hpp"

namespace exactpgm::network {

class FamilyFinder {
public:
    FamilyFinder(const Families& families, int v)
        : digits_((families.variables + kDigitBits - 1) / kDigitBits) {
        for (const int f : families.of(v)) {
            if (!families.in_block(f)) listed_.push_back({families.cost[f], f});
        }
        blocked_.resize(words_for(static_cast<int>(listed_.size()) + 1) * digits_);
        for (int k = 0; k < std::ssize(listed_); ++k) {
            families.for_each_parent(listed_[k].family, [&](int p) {
                blocked_[k / 64 * digits_ + p / kDigitBits][1 << p % kDigitBits] |= bit(k);
            });
        }
        listed_.push_back({kInfinity, -1});
        for (Table& table : blocked_) {
            for (unsigned d = 1; d < table.size(); ++d) {
                table[d] = table[d & ~(d - 1)] | table[d & (d - 1)];
            }
        }
    }

    struct Found {
        double cost;
        int family;
    };

    // The cost is infinite if there is none. It may be so too if it is above `limit`.
    // The look-ups that it takes are added to `steps`.
    Found find(Word set, double limit, std::size_t& steps) const {
        const Table* table = blocked_.data();
        for (int first = 0; listed_[first].cost <= limit; first += 64) {
            Word blocked = 0, absent = ~set;
            for (int d = 0; d < digits_; ++d, absent >>= kDigitBits) {
                blocked |= (*table++)[absent % (1 << kDigitBits)];
            }
            ++steps;
            if (~blocked) return listed_[first + std::countr_one(blocked)];
        }
        return listed_.back();
    }
    double cost(Word set) const {
        std::size_t steps = 0;
        return find(set, kInfinity, steps).cost;
    }

private:
    static constexpr int kDigitBits = 6;
    using Table = std::array<Word, 1 << kDigitBits>;

    int digits_;
    std::vector<Found> listed_;
    std::vector<Table> blocked_;
};

}  // namespace exactpgm::network
