#include "network/acyclicity.hpp"

#include <algorithm>
#include <numeric>

namespace exactpgm::network {
namespace {

// Moves to `placed` all that can be, and returns them in order. The rest stay in `waiting`.
template <class Ready>
std::vector<int> place(std::vector<int>& waiting, VariableSet& placed, Ready&& ready) {
    std::vector<int> order;
    const auto try_placing = [&](int v) {
        if (!ready(v)) return false;
        placed.insert(v);
        order.push_back(v);
        return true;
    };
    while (std::erase_if(waiting, try_placing) > 0) {
    }
    return order;
}

bool has_family_within(const Families& families, const Flags& alive, int v,
                       const VariableSet& set) {
    // Dear families are the small ones, so they are tried first.
    for (int f = families.starts[v + 1] - 1; f >= families.starts[v]; --f) {
        if (alive[f] && families.within(f, set)) return true;
    }
    return false;
}

template <class Ready>
std::vector<int> place_all(int variables, Ready&& ready) {
    std::vector<int> waiting(variables);
    std::iota(waiting.begin(), waiting.end(), 0);
    VariableSet placed(variables);
    return place(waiting, placed, [&](int v) { return ready(v, placed); });
}

}  // namespace

std::vector<int> feasible_order(const Families& families, const Flags& alive) {
    return place_all(families.variables, [&](int v, const VariableSet& placed) {
        return has_family_within(families, alive, v, placed);
    });
}

std::vector<int> order_of(const Families& families, const Network& network) {
    return place_all(families.variables, [&](int v, const VariableSet& placed) {
        return families.within(network[v], placed);
    });
}

bool drop_cyclic_families(const Families& families, Flags& alive, const Monitor& monitor) {
    const std::vector<int> order = feasible_order(families, alive);
    if (std::ssize(order) < families.variables) return false;
    VariableSet earlier(families.variables);
    for (auto held = order.begin(); held != order.end() && !monitor.stopped(); ++held) {
        std::vector<int> waiting(held + 1, order.end());
        VariableSet placed = earlier;
        place(waiting, placed,
              [&](int v) { return has_family_within(families, alive, v, placed); });
        monitor.spend((2.0 + families.words / 2) * (order.end() - held));
        if (!waiting.empty()) {
            for (const int f : families.of(*held)) alive[f] &= families.within(f, placed);
        }
        earlier.insert(*held);
    }
    return true;
}

}  // namespace exactpgm::network
