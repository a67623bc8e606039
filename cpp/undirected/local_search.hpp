// A good graph, by adding and removing edges, many at a time.
//
// A change is first fitted on just its two ends and their neighbours. That is quick and never
// understates the gain, so only the changes that pass it are fitted in full.
#pragma once

#include "undirected/ranking.hpp"

namespace exactpgm::undirected {

// `start` obeys the rules. Once a climb has ended, or has taken `most_work` four times over,
// others start from nearby graphs until none gains or `most_work` is spent.
void search_locally(const Problem& problem, const States& start, double most_work, Ranking& ranking,
                    Monitor& monitor);

}  // namespace exactpgm::undirected
