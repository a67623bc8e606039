// Sets of up to 64 variables as machine words, so that graph operations are a few instructions.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace exactpgm::chain {

constexpr int kMaxNodes = 64;

using Set = std::uint64_t;
using Sets = std::array<Set, kMaxNodes>;

constexpr Set only(int member) { return Set{1} << member; }
constexpr Set below(int end) { return end == kMaxNodes ? ~Set{0} : only(end) - 1; }
constexpr Set above(int member) { return ~Set{1} << member; }
constexpr bool has(Set set, int member) { return (set >> member) & 1; }
constexpr int size_of(Set set) { return std::popcount(set); }
constexpr int first_of(Set set) { return std::countr_zero(set); }

// `for (int member : Members(set))` runs in increasing order.
class Members {
public:
    constexpr explicit Members(Set set) : rest_(set) {}
    constexpr Members begin() const { return *this; }
    constexpr Members end() const { return Members(0); }
    constexpr int operator*() const { return first_of(rest_); }
    constexpr void operator++() { rest_ &= rest_ - 1; }
    constexpr bool operator!=(const Members& other) const { return rest_ != other.rest_; }

private:
    Set rest_;
};

inline Set union_over(const Sets& sets, Set members) {
    Set all = 0;
    for (int member : Members(members)) all |= sets[member];
    return all;
}

// `start`, and all that repeated steps reach from it. `step(v)` is the set one step from v.
template <class Step>
Set reachable(Set start, Step step) {
    Set reached = start;
    for (Set fresh = start; fresh;) {
        const Set next = step(first_of(fresh)) & ~reached;
        reached |= next;
        fresh = (fresh & (fresh - 1)) | next;
    }
    return reached;
}

}  // namespace exactpgm::chain
