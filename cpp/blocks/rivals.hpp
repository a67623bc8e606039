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

    // Prepares `of_families` for the scope's sets of up to so many nodes. They come last in the
    // scope, so each is a family and then a smaller such set.
    void select(int most_nodes) {
        const Mask all = scope_.all();
        if (last_.size() <= all) last_.resize(all + 1), covers_.resize(all + 1);
        for (Mask nodes = 1; nodes <= all; ++nodes) {
            if (size_of(nodes) > most_nodes) continue;
            double best = -kInfinity;
            for (const int v : Members{nodes}) {
                const Mask later = nodes ^ bit(v);
                best = std::max(best, scope_.family(v, all ^ later) + last_[later]);
            }
            last_[nodes] = best;
        }
    }

    double of_families(Mask nodes) const { return last_[nodes]; }

    // `own` holds the blocks of this scope that have fewer nodes.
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
    // The best score of each part of the nodes given the parents, and of each set given the rest.
    std::vector<double> covers_, last_;
};

}  // namespace exactpgm::blocks
