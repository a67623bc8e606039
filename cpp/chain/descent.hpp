// Which variables are ancestors of which, in a set of graphs.
//
// Under LWF a line leads down as an arrow does. Under AMP it may, as far as routes can tell.
#pragma once

#include "chain/domains.hpp"

namespace exactpgm::chain {

// What each of these states says.
inline Claims claims_of(States states, Model model) {
    const Claims by_line = model == Model::kLwf   ? kLeads | kFollows
                           : model == Model::kAmp ? 0
                                                  : kDoesNotLead | kDoesNotFollow;
    return (states & kAbsent ? 0 : ~0u) & (states & kLine ? by_line : ~0u) &
           (states & kForward ? kLeads | kDoesNotFollow : ~0u) &
           (states & kBackward ? kFollows | kDoesNotLead : ~0u);
}

// Adds what the edges imply to what the domains know of descent, and removes the edges that
// contradict it. False if no graph is left.
bool narrow_descent(Domains& domains, Model model);

}  // namespace exactpgm::chain
