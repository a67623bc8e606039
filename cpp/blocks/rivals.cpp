#include "blocks/rivals.hpp"

#include <algorithm>
#include <functional>

namespace exactpgm::blocks {

void BlockIndex::add(std::span<const Block> blocks) {
    for (const auto& [variables, shape, score] : blocks) {
        Entry entry{score.lower, {}};
        for (const int u : Members{shape.parents}) entry.parents.push_back(variables[u]);
        by_nodes_[key(variables, shape.nodes)].push_back(std::move(entry));
    }
    for (auto& [nodes, entries] : by_nodes_) {
        std::ranges::sort(entries, std::greater{}, &Entry::score);
    }
}

double BlockIndex::best(const Scope& scope, Mask nodes, Mask needed, Mask allowed,
                        double least) const {
    const auto found = by_nodes_.find(key(scope.variables(), nodes));
    if (found == by_nodes_.end()) return -kInfinity;
    for (const Entry& entry : found->second) {
        if (entry.score <= least) break;
        Mask parents = 0;
        const bool inside = std::ranges::all_of(entry.parents, [&](int u) {
            parents |= scope.mask_of(u);
            return (scope.mask_of(u) & allowed) != 0;
        });
        if (inside && !(needed & ~parents)) return entry.score;
    }
    return -kInfinity;
}

double Rivals::of_any(Mask nodes, std::span<const Block> own) {
    // The loops below triple with each node, and a weaker rival is still a true one.
    if (!techniques.covers || size_of(nodes) > 12) return last_[nodes];
    const Mask parents = scope_.all() ^ nodes;
    for (Mask part = next_subset(0, nodes); part; part = next_subset(part, nodes)) {
        double& best = covers_[part] = ending_in_family(part, parents);
        for (Mask last = next_subset(0, part); last; last = next_subset(last, part)) {
            const double before = covers_[part ^ last];
            if (size_of(last) < 2 || before == -kInfinity) continue;
            const Mask allowed = parents | (part ^ last), needed = must_be_adjacent(last, allowed);
            best =
                std::max(best, before + index_.best(scope_, last, needed, allowed, best - before));
        }
    }
    for (const Block& block : own) {
        if (block.shape.nodes & ~nodes) continue;
        const double before = covers_[nodes ^ block.shape.nodes];
        covers_[nodes] = std::max(covers_[nodes], before + block.score.lower);
    }
    return covers_[nodes];
}

Mask Rivals::must_be_adjacent(Mask nodes, Mask others) const {
    Mask needed = 0;
    for (const int v : Members{nodes}) {
        for (const int u : Members{others}) needed |= scope_.state(v, u) & kAbsent ? 0 : bit(u);
    }
    return needed;
}

}  // namespace exactpgm::blocks
