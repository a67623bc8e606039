// The score that a block has to beat: the best way to cover its nodes with families and smaller
// blocks, whose parents are among its own parents and earlier nodes. Such a cover can replace the
// block in any arrangement.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "blocks/scope.hpp"

namespace exactpgm::blocks {

// The blocks of smaller scopes, by their nodes.
class BlockIndex {
public:
    explicit BlockIndex(const scoring::Ranks& ranks) : ranks_(ranks) {}

    void add(std::span<const Block> blocks);
    // The best whose parents include `needed` and lie within `allowed`, if it beats `least`.
    double best(const Scope& scope, Mask nodes, Mask needed, Mask allowed, double least) const;

private:
    struct Entry {
        double score;
        std::vector<int> parents;
    };

    std::size_t key(const std::vector<int>& variables, Mask nodes) const {
        return rank_of(ranks_, variables, nodes) * 32 + size_of(nodes);
    }

    const scoring::Ranks& ranks_;
    // Best first.
    std::unordered_map<std::size_t, std::vector<Entry>> by_nodes_;
};

class Rivals {
public:
    Rivals(Scope& scope, const BlockIndex& index) : scope_(scope), index_(index) {}

    double of_families(Mask nodes) {
        const Mask parents = scope_.all() ^ nodes;
        if (covers_.size() <= nodes) covers_.resize(scope_.all() + 1);
        for (Mask part = next_subset(0, nodes); part; part = next_subset(part, nodes)) {
            covers_[part] = ending_in_family(part, parents);
        }
        return covers_[nodes];
    }

    // Follows `of_families`. `own` holds the blocks of this scope that have fewer nodes.
    double of_any(Mask nodes, std::span<const Block> own);

private:
    double ending_in_family(Mask part, Mask parents) {
        double best = -kInfinity;
        for (const int v : Members{part}) {
            best = std::max(best, covers_[part ^ bit(v)] + scope_.family(v, part | parents));
        }
        return best;
    }

    Mask must_be_adjacent(Mask nodes, Mask others) const;

    Scope& scope_;
    const BlockIndex& index_;
    // The best score of each part of the nodes, given the parents.
    std::vector<double> covers_;
};

}  // namespace exactpgm::blocks
