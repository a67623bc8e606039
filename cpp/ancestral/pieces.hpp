// The families and blocks from which the proof builds graphs of up to 64 nodes.
#pragma once

#include <map>

#include "ancestral/rules.hpp"
#include "ancestral/score.hpp"

namespace exactpgm::ancestral {

struct Piece {
    Word nodes, parents;
    double score;
    // Of a block: the edges that have a head in it.
    std::vector<Edge> edges;
};

class Pieces {
public:
    // The pieces of one set of nodes, best first.
    struct Choice {
        Word parents;
        double score;
        int row;
    };
    using Choices = std::vector<Choice>;

    void add(std::vector<Piece>&& pieces) {
        std::vector<Choices*> changed;
        for (Piece& piece : pieces) {
            Choices& own = by_nodes[piece.nodes];
            own.push_back({piece.parents, piece.score, static_cast<int>(rows.size())});
            if (changed.empty() || changed.back() != &own) changed.push_back(&own);
            rows.push_back(std::move(piece));
        }
        for (Choices* own : changed) std::ranges::stable_sort(*own, std::greater(), &Choice::score);
    }

    std::vector<Edge> edges(int row) const {
        const Piece& piece = rows[row];
        if (size_of(piece.nodes) > 1) return piece.edges;
        std::vector<Edge> arrows;
        for (const int u : Members(piece.parents))
            arrows.push_back({u, first_of(piece.nodes), kForward});
        return arrows;
    }

    std::vector<Piece> rows;
    std::map<Word, Choices> by_nodes;
};

inline double best_within(const Pieces::Choices& choices, Word parents) {
    for (const auto& choice : choices) {
        if (!(choice.parents & ~parents)) return choice.score;
    }
    return -kInfinity;
}

// A graph is built in just one order, which always takes the lowest piece that could come next. So
// a piece needs a parent that was placed with or after the last higher piece. These are the nodes
// among which it needs one, or none. `placed` are the pieces so far, and each goes by its first
// node.
inline Word awaited_by(Word nodes, std::span<const Word> placed) {
    Word since = 0;
    for (std::size_t step = placed.size(); step-- > 0;) {
        since |= placed[step];
        if (first_of(placed[step]) > first_of(nodes)) return since;
    }
    return 0;
}

}  // namespace exactpgm::ancestral
