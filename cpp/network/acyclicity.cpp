#include "network/acyclicity.hpp"

#include <numeric>

namespace exactpgm::network {
namespace {

bool has_family_within(const Families& families, const Flags& alive, int v,
                       const VariableSet& set) {
    // Dear families are the small ones, so they are tried first.
    for (int f = families.starts[v + 1] - 1; f >= families.starts[v]; --f) {
        if (alive[f] && families.within(f, set)) return true;
    }
    return false;
}

// Places each variable once it is `ready`, until no more are.
template <class Ready>
std::vector<int> place_all(int variables, Ready&& ready) {
    std::vector<int> waiting(variables), order;
    std::iota(waiting.begin(), waiting.end(), 0);
    VariableSet placed(variables);
    const auto try_placing = [&](int v) {
        if (!ready(v, placed)) return false;
        placed.insert(v);
        order.push_back(v);
        return true;
    };
    while (std::erase_if(waiting, try_placing) > 0) {
    }
    return order;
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

}  // namespace exactpgm::network
