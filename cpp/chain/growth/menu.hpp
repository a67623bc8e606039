// The boundaries that the next node can have, and lower bounds on the cost of finishing a graph.
//
// Both depend only on a stage: the nodes that are placed, and those that the current component
// still lacks. The first bounds come from a dynamic programme over stages, and the search raises
// them.
#pragma once

#include <atomic>
#include <span>

#include "chain/growth/cube.hpp"

namespace exactpgm::chain::growth {

// The placed nodes to which the next node is joined.
struct Choice {
    // The least that the node's pairs with placed nodes cost.
    Units cost;
    // The part of that (at most) for dependences that the local Markov property contradicts.
    std::uint16_t for_separations;
    std::uint16_t boundary;
};

// No way to finish costs less than `least`. Any thread may raise it.
struct Outlook {
    std::atomic<Units> least{kUnreachable};
    // The work that the last attempt to raise it took.
    std::atomic<std::uint32_t> effort{0};
};

inline void raise_to(std::atomic<Units>& bound, Units proved) {
    for (Units old = bound.load(); old < proved && !bound.compare_exchange_weak(old, proved);) {
    }
}

class Menu {
public:
    Menu(const Cube& cube, const Problem& problem, Units limit, const Monitor& monitor);

    static std::size_t most_bytes(int size, int threads);

    int stages() const { return static_cast<int>(within.size()); }
    int stage(Set placed, Set lacking) const { return ternary_[placed] + 2 * ternary_[lacking]; }

    // For the first node that the component lacks, cheapest first.
    std::span<const Choice> choices(int stage) const { return choices_[stage]; }

    // Calls `visit(component)` for each set that may be the next component.
    template <class Visit>
    void for_each_component(Set placed, Visit visit) const {
        const Set rest = nodes_ & ~placed;
        for (int v : Members(rest)) visit(only(v));
        if (!has_lines_) return;
        for (Set block = rest & -rest; block; block = (block - rest) & rest) {
            if (block & (block - 1)) visit(block);
        }
    }

    // Brings `between` up to date with `starting`.
    void refresh(Set placed);

    // By stage, when part of the component is placed and when none is; by placed set, between two.
    std::vector<Outlook> within, starting;
    std::vector<std::atomic<Units>> between;

private:
    Set nodes_;
    bool has_lines_;
    std::vector<int> ternary_;
    std::vector<std::vector<Choice>> choices_;
};

}  // namespace exactpgm::chain::growth
