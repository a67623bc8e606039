"""The evidence for each mark of an ancestral graph: what the best graph with the other mark loses.

That is a max-marginal of the score, found by local search. Unlike a witness, it allows that a faint
edge was missed, which hidden causes often induce. With few rows it is too bold by itself.
"""

import math
from collections.abc import Set
from typing import NamedTuple

from exactpgm import _ancestral
from exactpgm.budget import Budget
from exactpgm.engines.problem import ScoreProblem
from exactpgm.engines.scores.ancestral.local_search import compiled_rules
from exactpgm.engines.scores.scope import Scope
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.knowledge.rules import BACKWARD, SYMMETRIC, coded
from exactpgm.scores.posterior.districts import district_score

# Another edge or two can always stand in for a mark, so margins are in units of an edge's cost.
# From these, simulated marks are firm (docs/methods/hidden-causes.md gives the rates).
_FIRM_ARROW, _FIRM_BIDIRECTED, _FIRM_TAIL = 0.5, 0.85, 0.85


class Margins(NamedTuple):
    """For (a, b): of the head at b, and of the tail at a, as multiples of what is just firm.

    A mark that has no rival is left out.
    """

    heads: dict[Pair, float]
    tails: dict[Pair, float]


def margins(problem: ScoreProblem, graph: Graph, heads: Set[Pair], budget: Budget) -> Margins:
    """Of these heads of the graph, and of the tails behind them."""
    score, arrows, index = district_score(problem.table), set(graph.directed), graph.index
    rivals = [
        (a, b, state)
        for a, b in sorted(heads)
        for state in ((BACKWARD, SYMMETRIC) if (a, b) in arrows else (BACKWARD,))
    ]
    losses = _ancestral.losses_with(
        score,
        compiled_rules(problem, Scope()),
        coded(graph),
        [x for a, b, state in rivals for x in (index[a], index[b], state)],
        budget.threads,
        lambda *_: budget.spent(),
    )
    budget.check()
    edge, hidden = score.least_cost, problem.table.prior.hidden
    found, reversal = Margins({}, {}), {}
    for (a, b, state), loss in zip(rivals, losses, strict=True):
        if state == BACKWARD:
            reversal[a, b] = loss
            own = loss / _FIRM_ARROW if (a, b) in arrows else (loss + hidden) / _FIRM_BIDIRECTED
        else:
            own = min(reversal[a, b], loss - hidden) / _FIRM_TAIL
        if math.isfinite(loss):
            (found.heads if state == BACKWARD else found.tails)[a, b] = max(0, own / edge)
    return found
