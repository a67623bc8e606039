"""The checker's scorers, which nothing outside check/ may import.

They work from each score's definition, in NumPy. Of the engines' `TableScore` they read only the
fields: the data, the options, and for the posterior the encoded table.
"""

import math
from collections.abc import Callable
from typing import Any

from exactpgm.budget import Budget
from exactpgm.check.scores import posterior, textbook
from exactpgm.check.scores.districts import district_score
from exactpgm.check.scores.textbook import Kept
from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block, blocks
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.models.lwf import equivalent_dag
from exactpgm.scores.table_score import TableScore

# Each scores a family or a block, without the prior, on the rows that are kept.
SCORERS: dict[str, Callable[[Any, Block, Kept, Budget], float]] = {
    "posterior": posterior.score,
    "bic": textbook.penalised,
    "aic": textbook.penalised,
    "bdeu": textbook.dirichlet,
    "k2": textbook.dirichlet,
    "bge": textbook.bge,
}
# Under these, a discrete variable has only discrete parents.
_CONDITIONAL_GAUSSIAN = ("bic", "aic")


def graph_score(source: TableScore, graph: Graph, budget: Budget | None = None) -> float:
    """The log score of a graph on the source's variables, or -inf if the score rules it out.

    Raises InputError for a graph that has a model which cannot be fitted here.
    """
    if graph.bidirected:
        return _ancestral_score(source, graph, budget or Budget())
    closed = textbook.discrete_of(source.data) if source.name in _CONDITIONAL_GAUSSIAN else set()
    if any(graph.index[b] in closed and graph.index[a] not in closed for a, b in graph.directed):
        return -math.inf
    pieces = blocks(graph, closed)
    is_unfit = any(
        not closed.isdisjoint(nodes) and not closed.issuperset((*nodes, *parents))
        for nodes, parents, _ in pieces
    )
    if is_unfit and equivalent_dag(graph):
        return -math.inf
    # A curve needs an arrow, so a node that has a line has none.
    straight, lined = source.straightened(), {graph.index[v] for e in graph.undirected for v in e}
    return math.fsum(
        piece_score(straight if piece.nodes[0] in lined else source, piece, budget or Budget())
        for piece in pieces
    )


def _ancestral_score(source: Any, graph: Graph, budget: Budget) -> float:
    if source.name != "posterior":
        raise InputError(f"{source.name} cannot score <->; use --objective posterior")
    return math.fsum(
        district_score(source, graph, own, budget)
        if len(own) > 1
        else family_score(source, graph.index[own[0]], map(graph.index.get, graph.parents[own[0]]))
        for own in components(graph)
    )


def piece_score(source: TableScore, piece: Block, budget: Budget) -> float:
    """The log score of one factor."""
    if source.name not in SCORERS:
        raise InputError(f"the checker has no score {source.name!r}")
    charge = source.prior.edge * len(piece.edges()) + source.prior.block * (len(piece.nodes) > 1)
    kept = _unset_rows(source.data, piece)
    if kept is not None and kept.sum() < _fewest_rows(source):
        return -math.inf if piece.parents else 0
    return SCORERS[source.name](source, piece, kept, budget) - charge


def _unset_rows(data: Data, piece: Block) -> Kept:
    marks = [data.columns[v].set_rows for v in piece.nodes] if isinstance(data, Table) else []
    if all(own is None for own in marks):
        return None
    if len(marks) > 1 or marks[0] is None:
        raise InputError("variables that were set from outside cannot be fitted as one block")
    return ~marks[0]


def _fewest_rows(source: TableScore) -> int:
    is_discrete = len(textbook.discrete_of(source.data)) == len(source.names)
    return 8 if source.name == "posterior" else 2 if is_discrete else 3


def family_score(source: TableScore, child: int, parents: Any) -> float:
    parents = sorted(parents)
    family = Block((child,), tuple(parents), (tuple(sorted([*parents, child])),))
    return piece_score(source, family, Budget())
