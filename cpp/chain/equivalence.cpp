#include "chain/equivalence.hpp"

#include <algorithm>

#include "chain/ancestral.hpp"

namespace exactpgm::chain {
namespace {

// For each node, the parents whose arrow into it can belong to a complex, if `edges` are available
// and the pairs in `apart` are non-adjacent. Exact for one graph: a shortest path of lines between
// children of two parents, through nodes adjacent to neither, has no chord.
Sets complex_parents(const Graph& edges, const Sets& apart) {
    Sets found{};
    for (int v = 0; v < edges.size; ++v) {
        for (int a : Members(edges.parents[v])) {
            bool in_complex = edges.parents[v] & apart[a];
            if (!in_complex && (edges.lines[v] & apart[a])) {
                const Set path =
                    reachable(bit(v), [&](int u) { return edges.lines[u] & apart[a]; });
                in_complex = union_over(edges.parents, path) & apart[a] & apart[v];
            }
            if (in_complex) found[v] |= bit(a);
        }
    }
    return found;
}

// For each node, the parents whose arrow into it can be in the largest chain graph: those that
// cover a complex arrow (Volf and Studený 1999).
Sets protected_parents(const Graph& edges, const Sets& apart) {
    const Sets in_complex = complex_parents(edges, apart);
    Sets covering{};
    for (int v = 0; v < edges.size; ++v) {
        if (!edges.parents[v]) continue;
        covering[v] = edges.anterior(union_over(in_complex, edges.anterior(bit(v))));
    }
    return covering;
}

// Whether the edges from a middle node to two others make it a collider.
bool collides(States first, States second, Model model) {
    const States both = first | second;
    if (model == Model::kLwf) return both == kBackward;
    return !(both & kForward) && (model != Model::kAmp || (both & kBackward));
}

// Reversing a covered arrow between two lone nodes keeps the class, so some member has none that
// points to an earlier name. A line between two nodes with the same parents and no other lines can
// be an arrow.
bool has_needless_edge(const Domains& domains) {
    const Graph& possible = domains.possible;
    const auto settled = [&](int v) { return !(possible.boundary(v) & domains.undecided(v)); };
    for (int v = 0; v < domains.size(); ++v) {
        if (!settled(v)) continue;
        for (int u : Members(possible.boundary(v) & above(v))) {
            if (settled(u) && !(possible.lines[u] & ~bit(v)) &&
                (possible.boundary(v) & ~bit(u)) == possible.parents[u] &&
                !(possible.lines[v] & ~bit(u))) {
                return true;
            }
        }
    }
    return false;
}

// Under AMP, a node's lines can become arrows into it if its neighbours are adjacent to each other,
// and their parents to the node. That keeps every triplex, so a member with the most arrows has no
// such lines.
void drop_needless_lines(Domains& domains) {
    const Graph& possible = domains.possible;
    for (int v = 0; v < domains.size(); ++v) {
        const Set lines = possible.lines[v];
        if (union_over(domains.apart, lines) & lines) continue;
        if (union_over(possible.parents, lines) & domains.apart[v]) continue;
        for (int u : Members(lines)) domains.keep(u, v, ~kLine);
    }
}

// Backtracks over the edges of one skeleton, in an order that only the class decides.
class MemberSearch {
public:
    MemberSearch(const Graph& graph, const Rules& rules, const Monitor& monitor)
        : graph_(graph),
          rules_(rules),
          monitor_(monitor),
          apart_(graph.non_adjacent()),
          key_(graph, rules.model) {
        if (rules.model == Model::kLwf) in_complex_ = complex_parents(graph, apart_);
    }

    std::optional<Graph> run() const {
        Domains domains = rules_.allowed;
        const Sets arrows =
            rules_.model == Model::kLwf ? protected_parents(graph_, apart_) : Sets{};
        for (int v = 0; v < graph_.size; ++v) {
            for (int u : Members(apart_[v])) domains.keep(u, v, kAbsent);
            for (int u : Members(graph_.adjacent(v))) domains.keep(u, v, kEdges);
            for (int u : Members(graph_.parents[v] & arrows[v])) domains.keep(u, v, kForward);
        }
        return first_within(domains);
    }

private:
    std::optional<Graph> first_within(Domains domains) const {
        if (monitor_.stopped() || !propagate(domains) || !may_share_middles(domains))
            return std::nullopt;
        // A MAG shows a hidden common cause only where arrows will not do.
        constexpr std::array<States, 4> kArrowsFirst{kAbsent, kForward, kBackward, kLine};
        for (int v = 0; v < graph_.size; ++v) {
            if (!domains.undecided(v)) continue;
            const int u = first_of(domains.undecided(v));
            for (States state : rules_.model == Model::kMag ? kArrowsFirst : kEachState) {
                if (!(domains.states(v, u) & state)) continue;
                Domains narrowed = domains;
                narrowed.keep(v, u, state);
                if (auto member = first_within(narrowed)) return member;
            }
            return std::nullopt;
        }
        if (ClassKey(domains.possible, rules_.model) != key_) return std::nullopt;
        return domains.possible;
    }

    // Tries each state in turn, which keeps the search from thrashing on large graphs.
    bool propagate(Domains& domains) const {
        if (!keep_colliders(domains)) return false;
        for (int v = 0; v < graph_.size && !monitor_.stopped(); ++v) {
            for (int u : Members(domains.undecided(v))) {
                Domains trial = domains;
                trial.keep(u, v, kForward);
                if (!keep_colliders(trial)) domains.keep(u, v, ~kForward);
            }
        }
        return keep_colliders(domains);
    }

    bool keep_colliders(Domains& domains) const {
        while (rules_.propagate(domains)) {
            const Domains before = domains;
            for (int v = 0; v < graph_.size; ++v) {
                for (int a : Members(graph_.adjacent(v))) {
                    for (int b : Members(graph_.adjacent(v) & apart_[a])) revise(domains, a, v, b);
                }
            }
            if (domains == before) return !has_new_complex(domains);
        }
        return false;
    }

    void revise(Domains& domains, int a, int v, int b) const {
        const bool wanted = collides(graph_.edges(v, a), graph_.edges(v, b), rules_.model);
        States supported = 0;
        for (States first : kEachState) {
            for (States second : kEachState) {
                if ((domains.states(v, b) & second) &&
                    collides(first, second, rules_.model) == wanted) {
                    supported |= first;
                }
            }
        }
        domains.keep(v, a, supported);
    }

    bool may_share_middles(const Domains& domains) const {
        return rules_.model != Model::kMag ||
               (std::ranges::includes(key_.marks, excluded_middles(domains.certain(), apart_)) &&
                std::ranges::includes(excluded_middles(domains.possible, apart_), key_.marks));
    }

    bool has_new_complex(const Domains& domains) const {
        if (rules_.model != Model::kLwf) return false;
        const Sets found = complex_parents(domains.certain(), apart_);
        for (int v = 0; v < graph_.size; ++v) {
            if (found[v] & ~in_complex_[v]) return true;
        }
        return false;
    }

    const Graph& graph_;
    const Rules& rules_;
    const Monitor& monitor_;
    Sets apart_, in_complex_{};
    ClassKey key_;
};

}  // namespace

ClassKey::ClassKey(const Graph& graph, Model model) : edges(graph.edge_count()) {
    const Sets apart = graph.non_adjacent();
    const Sets in_complex = model == Model::kLwf ? complex_parents(graph, apart) : Sets{};
    if (model == Model::kMag) marks = excluded_middles(graph, apart);
    for (int a = 0; a < graph.size; ++a) {
        for (int v : Members(graph.adjacent(a))) {
            const int pair = a * kMaxNodes + v;
            if (a < v) skeleton.push_back(pair);
            if (has(in_complex[v], a)) marks.push_back(pair);
            if (model == Model::kLwf || model == Model::kMag) continue;
            for (int b : Members(graph.adjacent(v) & apart[a] & above(a))) {
                if (collides(graph.edges(v, a), graph.edges(v, b), model)) {
                    marks.push_back(pair * kMaxNodes + b);
                }
            }
        }
    }
}

bool drop_equivalent_members(Domains& domains, Model model, States edge_kinds) {
    if (edge_kinds == kLine) return true;
    if (model == Model::kMag) return !has_simpler_equivalent(domains);
    if (model == Model::kAmp) drop_needless_lines(domains);
    if (model != Model::kLwf || edge_kinds == kArrows) return !has_needless_edge(domains);
    const Sets covering = protected_parents(domains.possible, domains.apart);
    for (int v = 0; v < domains.size(); ++v) {
        for (int u : Members(domains.possible.parents[v] & ~covering[v])) {
            domains.keep(u, v, ~kForward);
        }
    }
    return true;
}

Graph canonical_member(const Graph& graph, const Rules& rules, const Monitor& monitor) {
    return MemberSearch(graph, rules, monitor).run().value_or(graph);
}

}  // namespace exactpgm::chain
