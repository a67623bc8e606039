// Lists the blocks that can be part of a best graph.
//
// A block is dropped if smaller pieces, or the same nodes with no more parents, beat it by more
// than a margin. Few are ever fitted: each missing edge implies an independence, and a block cannot
// fit better than the model that has this independence alone.
#pragma once

#include "ancestral/pieces.hpp"

namespace exactpgm::ancestral {

struct Listed {
    // All blocks of up to so many nodes are listed, and no others.
    int nodes = 1;
    bool met_singular = false;
};

// `pieces` holds the families. Only the rules on pairs and the limits are obeyed. In blocks of over
// three nodes there can be families, so the bounds then need a score with no curves or tables.
Listed list_blocks(const Score& score, const Rules& rules, double margin, double most_blocks,
                   int threads, Pieces& pieces, Monitor& monitor);

}  // namespace exactpgm::ancestral
