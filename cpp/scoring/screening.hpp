// Guesses a child's parents, so that a table too wide to enumerate still gets large parent sets.
//
// Forward selection finds the variables that explain the child together. Its children can hide its
// parents, and a discrete penalty stops it early, so it starts afresh among the variables left.
#pragma once

#include <algorithm>
#include <vector>

#include "common/monitor.hpp"
#include "scoring/terms.hpp"

namespace exactpgm::scoring {

// Up to `count` of the candidates, chosen in rounds of at most `round_size`.
inline std::vector<int> likely_parents(const Terms& terms, int child, std::vector<int> candidates,
                                       std::size_t count, std::size_t round_size,
                                       const Monitor& monitor) {
    const int size = terms.size(), kind = terms.traits[child].kind;
    Values with_child(size, terms.kinds), without_child(size, terms.kinds);
    const auto score = [&](int slot) {
        return with_child.joint[slot] - without_child.as_parents[slot * terms.kinds + kind];
    };
    const auto family = terms.cursor(), parents = terms.cursor();
    family->push(child, size);
    family->evaluate(with_child, child);
    parents->evaluate(without_child, child);

    std::vector<int> chosen;
    std::size_t in_round = 0;
    double reached = score(child);
    while (chosen.size() < count && !candidates.empty() && !monitor.stopped()) {
        family->sweep(candidates, true, with_child);
        parents->sweep(candidates, false, without_child);
        const auto best = std::ranges::max_element(candidates, {}, score);
        const bool gains = score(*best) > reached;
        if (!gains && in_round == 0) break;
        if (gains) {
            reached = score(*best);
            chosen.push_back(*best);
            family->push(*best, size);
            parents->push(*best, size);
            candidates.erase(best);
            if (++in_round < round_size) continue;
        }
        for (reached = score(child); in_round > 0; --in_round) {
            family->pop();
            parents->pop();
        }
    }
    return chosen;
}

}  // namespace exactpgm::scoring
