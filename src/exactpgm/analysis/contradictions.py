"""The weighted statements that a graph contradicts."""

from typing import NamedTuple

import numpy as np

from exactpgm.check.value import contradicted
from exactpgm.graphs.graph import Graph
from exactpgm.problem import StatementProblem


class Contradiction(NamedTuple):
    """`independent` is what the evidence says. The graph says the opposite, and pays `weight`."""

    x: str
    y: str
    given: tuple[str, ...]
    independent: bool
    weight: float


def heaviest_contradictions(
    problem: StatementProblem, graph: Graph, most: int
) -> tuple[list[Contradiction], int]:
    """The heaviest few, with small conditioning sets first among equals, and the number in all."""
    statements, names = problem.statements, problem.names
    wrong = np.flatnonzero(contradicted(problem, graph.with_nodes(names)))
    order = np.lexsort((np.bitwise_count(statements.given[wrong]), -statements.weight[wrong]))
    heaviest = [
        Contradiction(
            names[statements.x[row]],
            names[statements.y[row]],
            tuple(name for bit, name in enumerate(names) if int(statements.given[row]) >> bit & 1),
            bool(statements.independent[row]),
            statements.in_user_units(int(statements.weight[row])),
        )
        for row in wrong[order[:most]]
    ]
    return heaviest, len(wrong)
