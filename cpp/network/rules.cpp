#include "network/rules.hpp"

#include <algorithm>

namespace exactpgm::network {
namespace {

// The routes from one variable that are open given a set, or that follow arrows only. A state is
// a variable, and whether the route came to it by the head of an arrow.
class Routes {
public:
    Routes(const Families& families, const Network& network, int source,
           const std::vector<int>& given, bool directed)
        : size_(families.variables), given_(size_, given), directed_(directed), steps_(2 * size_) {
        std::vector<std::vector<Arrow>> arrows_at(size_);
        for (const int f : network) {
            families.for_each_parent(f, [&](int parent) {
                arrows_at[parent].push_back({parent, families.child[f]});
                arrows_at[families.child[f]].push_back({parent, families.child[f]});
            });
        }
        std::vector<int> queue{state(source, directed)};
        steps_[queue[0]] = Step{-1, {}};
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const int from = queue[next];
            for (const Arrow& arrow : arrows_at[from / 2]) {
                const int to = crossed(from, arrow);
                if (to < 0 || steps_[to]) continue;
                steps_[to] = Step{from, arrow};
                queue.push_back(to);
            }
        }
    }

    bool reaches(int v) const { return steps_[state(v, false)] || steps_[state(v, true)]; }

    // A network without this connection lacks an arrow of the route.
    Clause to_block(int target) const {
        Clause clause;
        int at = state(target, !steps_[state(target, false)]);
        for (; steps_[at]->from >= 0; at = steps_[at]->from) clause.lose.push_back(steps_[at]->by);
        return clause;
    }

    // A network with one more connection has an arrow that leads out of the states reached.
    Clause to_extend() const {
        Clause clause;
        for (int from = 0; from < 2 * size_; ++from) {
            for (int other = 0; steps_[from] && other < size_; ++other) {
                if (other == from / 2) continue;
                for (const Arrow& arrow : {Arrow{from / 2, other}, Arrow{other, from / 2}}) {
                    const int to = crossed(from, arrow);
                    if (to >= 0 && !covered(to)) clause.gain.push_back(arrow);
                }
            }
        }
        return clause;
    }

private:
    struct Step {
        int from;
        Arrow by;
    };

    static int state(int v, bool by_head) { return 2 * v + by_head; }

    // Whether arriving so opens no way that is not open already.
    bool covered(int to) const {
        const bool by_head = to % 2;
        return steps_[to] || (given_.contains(to / 2) ? !by_head : by_head && steps_[to - 1]);
    }

    // The state after crossing `arrow`, or -1 if that closes the route.
    int crossed(int from, const Arrow& arrow) const {
        const int v = from / 2;
        const bool forwards = arrow.parent == v;
        const bool collider = from % 2 && !forwards;
        if (collider != given_.contains(v) || (directed_ && !forwards)) return -1;
        return state(forwards ? arrow.child : arrow.parent, forwards);
    }

    int size_;
    VariableSet given_;
    bool directed_;
    std::vector<std::optional<Step>> steps_;
};

std::optional<Clause> mismatch(const Routes& routes, int target, bool wanted) {
    if (routes.reaches(target) == wanted) return std::nullopt;
    return wanted ? routes.to_extend() : routes.to_block(target);
}

}  // namespace

bool Rules::empty() const {
    return adjacencies.empty() && ancestry.empty() && no_immoralities.empty() &&
           separations.empty();
}

std::vector<Clause> Rules::fixed_clauses() const {
    std::vector<Clause> clauses;
    for (const auto& [a, b] : adjacencies) clauses.push_back({{{a, b}, {b, a}}, {}});
    for (const auto& [a, child, b] : no_immoralities) {
        clauses.push_back({{{a, b}, {b, a}}, {{a, child}, {b, child}}});
    }
    return clauses;
}

std::optional<Clause> Rules::broken_by(const Families& families, const Network& network) const {
    const auto present = [&](const Arrow& arrow) {
        return families.has_parent(network[arrow.child], arrow.parent);
    };
    for (const Clause& clause : fixed_clauses()) {
        if (std::ranges::none_of(clause.gain, present) &&
            std::ranges::all_of(clause.lose, present)) {
            return clause;
        }
    }
    for (const auto& [a, b, required] : ancestry) {
        if (auto clause = mismatch({families, network, a, {}, true}, b, required)) return clause;
    }
    for (const auto& [x, y, given, independent] : separations) {
        const Routes routes(families, network, x, given, false);
        if (auto clause = mismatch(routes, y, !independent)) return clause;
    }
    return std::nullopt;
}

}  // namespace exactpgm::network
