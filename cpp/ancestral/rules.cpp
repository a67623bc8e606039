// See rules.hpp.
#include "ancestral/rules.hpp"

#include <algorithm>

namespace exactpgm::ancestral {
namespace {

int excess(std::size_t count, int limit) { return std::max(0, static_cast<int>(count) - limit); }

bool holds(const std::vector<int>& list, int member) {
    return std::ranges::find(list, member) != list.end();
}

}  // namespace

Judge::Judge(const Rules& rules)
    : rules_(rules),
      everything_(rules.size()),
      limits_blocks_(rules.is_chain || rules.max_block < rules.size() ||
                     rules.max_block_parents < rules.size()),
      work_(rules.size() * (40.0 + 60 * limits_blocks_ + 20 * rules.separations.size())) {
    for (int b = 0; b < rules.size(); ++b) {
        everything_.insert(b);
        for (int a = 0; a < b; ++a) {
            if (!(rules.allowed(a, b) & kAbsent)) adjacent_.emplace_back(a, b);
        }
    }
}

std::optional<int> Judge::violations(const MixedGraph& graph) {
    if (!is_ancestral(graph)) return {};
    int count = inseparable_pairs(graph) + broken_knowledge(graph, everything_);
    for (int v = 0; v < graph.size(); ++v) {
        count += excess(graph.parents(v).size(), rules_.max_parents[v]) +
                 excess(graph.spouses(v).size(), rules_.max_neighbours[v]);
    }
    return count + (limits_blocks_ ? beyond_blocks(graph) : 0);
}

bool Judge::is_one_block(const MixedGraph& graph) {
    if (!is_ancestral(graph) || inseparable_pairs(graph) || beyond_blocks(graph)) return false;
    for (int v = 1; v < graph.size(); ++v) {
        if (!ancestry_.leads(0, v) || !ancestry_.leads(v, 0)) return false;
    }
    return true;
}

bool Judge::holds_among(const MixedGraph& graph, const VariableSet& nodes) {
    return ancestry_.compute(graph) && !broken_knowledge(graph, nodes);
}

bool Judge::is_ancestral(const MixedGraph& graph) {
    if (!ancestry_.compute(graph)) return false;
    for (int v = 0; v < graph.size(); ++v) {
        for (const int u : graph.spouses(v)) {
            if (ancestry_.leads(u, v)) return false;
        }
    }
    return true;
}

// In an ancestral graph, an inducing path between non-adjacent nodes has only bidirected edges, and
// at least three of them.
int Judge::inseparable_pairs(const MixedGraph& graph) {
    int count = 0;
    for (int x = 0; x < graph.size(); ++x) {
        if (graph.spouses(x).empty()) continue;
        graph.district(x, district_);
        if (district_.size() < 4) continue;
        for (const int y : district_) {
            if (y <= x || graph.state(x, y) != kAbsent) continue;
            reached_.assign(1, x);
            for (std::size_t next = 0; next < reached_.size(); ++next) {
                for (const int u : graph.spouses(reached_[next])) {
                    const bool is_above = ancestry_.leads(u, x) || ancestry_.leads(u, y);
                    if (is_above && !holds(reached_, u)) reached_.push_back(u);
                }
            }
            count += holds(reached_, y);
        }
    }
    return count;
}

int Judge::beyond_blocks(const MixedGraph& graph) {
    ancestry_.add_spouses(graph);
    marks_.assign(graph.size(), false);
    int count = 0;
    for (int first = 0; first < graph.size(); ++first) {
        if (marks_[first] || graph.spouses(first).empty()) continue;
        std::size_t nodes = 0;
        reached_.clear();
        for (int v = 0; v < graph.size(); ++v) {
            if (!ancestry_.leads(v, first) || !ancestry_.leads(first, v)) continue;
            marks_[v] = true;
            ++nodes;
            for (const int u : graph.parents(v)) {
                if (ancestry_.leads(first, u)) {
                    count += rules_.is_chain;
                } else if (!holds(reached_, u)) {
                    reached_.push_back(u);
                }
            }
        }
        count +=
            excess(nodes, rules_.max_block) + excess(reached_.size(), rules_.max_block_parents);
    }
    return count;
}

int Judge::broken_knowledge(const MixedGraph& graph, const VariableSet& nodes) {
    const auto is_in = [&](int v) { return nodes.contains(v); };
    int count = 0;
    for (const auto& [a, b] : adjacent_) {
        count += is_in(a) && is_in(b) && !(rules_.allowed(a, b) & graph.state(a, b));
    }
    for (const auto& [a, b, required] : rules_.ancestry) {
        count += is_in(b) && ancestry_.leads(a, b) != required;
    }
    for (const auto& [a, child, b] : rules_.no_immoralities) {
        count += graph.state(a, child) == kForward && graph.state(b, child) == kForward &&
                 graph.state(a, b) == kAbsent;
    }
    for (const auto& [x, y, given, independent] : rules_.separations) {
        if (is_in(x) && is_in(y) && std::ranges::all_of(given, is_in))
            count += separates(graph, x, y, given) != independent;
    }
    return count;
}

// A walk is open if its colliders, and no others of its nodes, are given. A step is coded as twice
// the node that it reaches, and one more if it has a head there.
bool Judge::separates(const MixedGraph& graph, int x, int y, const std::vector<int>& given) {
    marks_.assign(2 * graph.size(), false);
    reached_.assign(1, 2 * x);
    for (std::size_t next = 0; next < reached_.size(); ++next) {
        const int v = reached_[next] / 2;
        const bool came_by_head = reached_[next] % 2, is_given = holds(given, v);
        if (v == y) return false;
        graph.for_each_adjacent(v, [&](int u) {
            if ((came_by_head && has_head_at_first(graph.state(v, u))) != is_given) return;
            const int step = 2 * u + has_head_at_first(graph.state(u, v));
            if (!std::exchange(marks_[step], true)) reached_.push_back(step);
        });
    }
    return true;
}

}  // namespace exactpgm::ancestral
