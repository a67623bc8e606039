// Sets of up to 64 variables as machine words, so that graph operations are a few instructions.
#pragma once

#include <array>

#include "common/bits.hpp"

namespace exactpgm::chain {

constexpr int kMaxNodes = 64;

using Set = Word;
using Sets = std::array<Set, kMaxNodes>;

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
