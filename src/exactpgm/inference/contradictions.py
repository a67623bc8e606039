"""The weighted statements that a graph contradicts."""

import numpy as np

from exactpgm.check.value import contradicted
from exactpgm.engines.problem import StatementProblem
from exactpgm.graphs.graph import Graph
from exactpgm.results.evidence import MOST_PER_PAIR, Contradiction


def heaviest_contradictions(
    problem: StatementProblem, graph: Graph, most: int
) -> tuple[list[Contradiction], int]:
    """The heaviest few, and the number in all. Among equals, small conditioning sets come first.

    One wrong pair brings hundreds of statements that are alike, so only its heaviest are listed.
    """
    statements, names = problem.statements, problem.names
    wrong = np.flatnonzero(contradicted(problem, graph.with_nodes(names)))
    order = np.lexsort((np.bitwise_count(statements.given[wrong]), -statements.weight[wrong]))
    ranked = wrong[order]
    pairs = statements.x[ranked] * len(names) + statements.y[ranked]
    _, firsts = np.unique(pairs, return_index=True)
    leading = pairs[np.sort(firsts)[:most]]
    places = sorted(p for pair in leading for p in np.flatnonzero(pairs == pair)[:MOST_PER_PAIR])
    heaviest = [
        Contradiction(
            names[statements.x[row]],
            names[statements.y[row]],
            tuple(name for bit, name in enumerate(names) if int(statements.given[row]) >> bit & 1),
            bool(statements.independent[row]),
            statements.in_user_units(int(statements.weight[row])),
        )
        for row in ranked[places[:most]]
    ]
    return heaviest, len(wrong)
