// A first order that follows the strongest dependences, as Prim's spanning tree does. A random one
// leaves the far ends of a chain side by side, where the data cannot show how they are linked.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "orders/families.hpp"

namespace exactpgm::orders {

// `alone` holds each variable's family with no parents, and `before[v]` those that must precede v.
// Where it can, a variable also waits for those that may be its parent but not its child. The order
// is short if the rules close a cycle.
inline std::vector<int> first_order(const Rules& rules, std::span<const Family* const> alone,
                                    const std::vector<std::vector<int>>& before) {
    const int size = rules.size();
    std::vector<int> order, needed(size), awaited(size), ties(size);
    std::vector<std::vector<int>> after(size);
    const auto waits = [&](int v, int u) {
        return (rules.state(v, u) & (kForward | kBackward)) == kBackward;
    };
    for (int v = 0; v < size; ++v) {
        for (const int u : before[v]) after[u].push_back(v);
        for (int u = 0; u < size; ++u) {
            awaited[v] += waits(v, u);
            if (!(rules.state(v, u) & (kAbsent | kForward))) after[u].push_back(v);
        }
    }
    for (const auto& later : after) {
        for (const int v : later) ++needed[v];
    }
    while (std::ssize(order) < size) {
        int next = -1;
        for (int v = 0; v < size; ++v) {
            if (needed[v] == 0 &&
                (next < 0 || std::tie(awaited[next], ties[v]) > std::tie(awaited[v], ties[next])))
                next = v;
        }
        if (next < 0) break;
        order.push_back(next);
        needed[next] = -1;
        for (const int v : after[next]) --needed[v];
        for (int v = 0; v < size; ++v) {
            awaited[v] -= (rules.state(next, v) & (kForward | kBackward)) == kForward;
        }
        for (std::size_t slot = 0; slot < rules.slots(); ++slot) {
            int& tie = ties[rules.is_sparse() ? rules.candidates_of(next)[slot] : slot];
            tie = std::max<int>(tie, alone[next]->merits[slot]);
        }
    }
    return order;
}

}  // namespace exactpgm::orders
