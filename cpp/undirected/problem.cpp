#include "undirected/problem.hpp"

namespace exactpgm::undirected {

double Problem::cost_of(const States& states) const {
    double total = 0;
    for (int u = 0; u < size(); ++u) {
        for (int v = 0; v < u; ++v) total += states[at(u, v)] == kIn ? cost(u, v) : 0;
    }
    return total;
}

std::vector<int> Problem::neighbours(const States& states, int v) const {
    std::vector<int> found;
    for (int u = 0; u < size(); ++u) {
        if (states[at(v, u)] == kIn) found.push_back(u);
    }
    return found;
}

std::vector<std::int32_t> Problem::edges_of(const States& states) const {
    std::vector<std::int32_t> ends;
    for (int u = 0; u < size(); ++u) {
        for (int v = u + 1; v < size(); ++v) {
            if (states[at(u, v)] == kIn) ends.insert(ends.end(), {u, v});
        }
    }
    return ends;
}

bool Problem::has_room(const States& states, int v, int other) const {
    int count = 0, total = width(v);
    for (int u = 0; u < size(); ++u) {
        if (states[at(v, u)] == kIn || u == other) ++count, total += width(u);
    }
    return count == 0 || (count <= most_neighbours[v] && total <= most_features);
}

bool Problem::may_separate(const States& states) const {
    for (const auto& [x, y, given, independent] : separations) {
        std::vector<bool> seen(size());
        for (const int v : given) seen[v] = true;
        seen[x] = true;
        for (std::vector<int> pending{x}; !pending.empty();) {
            const int v = pending.back();
            pending.pop_back();
            for (int u = 0; u < size(); ++u) {
                const auto state = states[at(v, u)];
                if (seen[u] || state == kOut || (state == kOpen && independent)) continue;
                seen[u] = true;
                pending.push_back(u);
            }
        }
        if (seen[y] == independent) return false;
    }
    return true;
}

}  // namespace exactpgm::undirected
