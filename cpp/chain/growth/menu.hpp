// The boundaries that the next node can have, and lower bounds on the cost of finishing a graph.
//
// Both depend only on a stage: the nodes that are placed, and those that the current component has
// and lacks. The first bounds come from a dynamic programme over stages, and the search raises
// them.
#pragma once

#include <atomic>
#include <span>

#include "chain/growth/choices.hpp"

namespace exactpgm::chain::growth {

// No way to finish costs less than `least`. Any thread may raise it.
struct Outlook {
    std::atomic<Units> least{0};
    // The work that the last attempt to raise it took.
    std::atomic<std::uint32_t> effort{0};

    void raise(Units proved) {
        Units old = least.load();
        while (old < proved && !least.compare_exchange_weak(old, proved)) continue;
    }
};

class Menu {
public:
    Menu(const Cube& cube, const Problem& problem, Units limit, const Monitor& monitor);

    // Under LWF a line leads routes into a node just as an arrow does, so stages that differ only
    // in which placed nodes are in the component can share their choices and bounds.
    static bool shares_stages(const Rules& rules);
    static std::size_t most_choices(const Rules& rules);
    static std::size_t most_bytes(const Rules& rules, int threads);

    int stages() const { return static_cast<int>(within_.size()); }
    int index(Stage stage) const {
        if (shared_) return ternary_[stage.placed] + 2 * ternary_[stage.lacking()];
        const int whole = ternary_[stage.placed & ~stage.component] + 2 * ternary_[stage.component];
        return whole * size_of(nodes_) + stage.node();
    }

    // The stage without what its bounds do not depend on.
    Stage essence(Stage stage) const {
        return shared_ ? Stage{stage.placed, stage.lacking()} : stage;
    }

    Outlook& outlook(Stage stage) { return (stage.siblings() ? within_ : starting_)[index(stage)]; }

    // The bound at a stage, whose component may be complete.
    const std::atomic<Units>& least(Stage stage) {
        return (stage.lacking() ? outlook(stage) : between_[stage.placed]).least;
    }

    // Raises the bounds that follow from the stage's own.
    void pass_on(Stage stage);

    // Cheapest first.
    std::span<const Choice> choices(Stage stage) const { return choices_[index(stage)]; }

    // Calls `visit(component)` for each set that may be the next component.
    template <class Visit>
    void for_each_component(Set placed, Visit visit) const {
        const Set rest = nodes_ & ~placed;
        for (int v : Members(rest)) visit(bit(v));
        if (!has_lines_) return;
        for (Set block = rest & -rest; block; block = (block - rest) & rest) {
            if (block & (block - 1)) visit(block);
        }
    }

private:
    void refresh(Set placed);

    Set nodes_;
    bool has_lines_, shared_;
    // By stage, when part of the component is placed and when none is; by placed set, between two.
    std::vector<Outlook> within_, starting_, between_;
    std::vector<int> ternary_;
    std::vector<std::vector<Choice>> choices_;
};

}  // namespace exactpgm::chain::growth
