"""Priors on graphs. Each charges for edges and for blocks, so equivalent graphs pay alike.

No charge is negative. So a family's charge also bounds that of any larger family from below, which
is all that the pruning of parent sets relies on.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Prior:
    """What is subtracted from the score for each edge, and for each block of several nodes.

    A bidirected edge costs `hidden` more than an arrow.
    """

    edge: float = 0.0
    block: float = 0.0
    hidden: float = 0.0


def _sparse(columns: int) -> Prior:
    """A column has about as many edges in a wide table as in a narrow one.

    A block is one of many ways to put a line where a DAG has an arrow, and pays for that choice.
    """
    width = math.log(max(columns, 1))
    return Prior(edge=width, block=2 + width / 2, hidden=width / 2)


PRIORS: dict[str, Callable[[int], Prior]] = {"uniform": lambda _: Prior(), "sparse": _sparse}


def prior_for(name: str, columns: int, edge_cost: float | None) -> Prior:
    prior = PRIORS[name](columns)
    return prior if edge_cost is None else replace(prior, edge=edge_cost)
