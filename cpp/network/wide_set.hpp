// Sets of up to 128 variables, and what is worked out from one set after another.
#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "common/bits.hpp"

namespace exactpgm::network {

using Wide = unsigned __int128;

constexpr Wide only(int v) { return Wide{1} << v; }

constexpr int last_of(Wide set) {
    return set >> 64 ? 127 - std::countl_zero(Word(set >> 64)) : 63 - std::countl_zero(Word(set));
}

template <class Visit>
void for_each_in(Wide set, const Visit& visit) {
    for (const int v : Members(Word(set))) visit(v);
    for (const int v : Members(Word(set >> 64))) visit(64 + v);
}

// Takes in a set member by member, from the highest down. Each stage is kept, since the next set
// mostly begins alike.
template <class Stage>
class alignas(64) Stages {
public:
    Stages(int variables, Stage first) : members_(variables + 1), stages_(variables + 1) {
        stages_[0] = std::move(first);
    }

    // `add(stage, member, higher)` brings in one more member.
    template <class Add>
    const Stage& of(Wide set, const Add& add) {
        int depth = 0;
        for (Wide higher = 0; higher != set; higher |= only(members_[depth])) {
            const int v = last_of(set ^ higher);
            if (++depth <= known_ && members_[depth] == v) continue;
            known_ = depth;
            add(stages_[depth] = stages_[depth - 1], members_[depth] = v, higher);
        }
        return stages_[depth];
    }

private:
    int known_ = 0;
    std::vector<int> members_;
    std::vector<Stage> stages_;
};

}  // namespace exactpgm::network
