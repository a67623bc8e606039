"""The posterior score of ancestral graphs, which cpp/ancestral computes district by district."""

from collections.abc import Sequence

import numpy as np

from exactpgm import _ancestral
from exactpgm.budget import Budget
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.knowledge.rules import BACKWARD, FORWARD, SYMMETRIC
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.table_score import TableScore

_MARKS = {FORWARD: "->", BACKWARD: "<-", SYMMETRIC: "<->"}


def district_score(source: TableScore) -> _ancestral.Score:
    assert isinstance(source, Posterior) and not source.parts
    encoding = source.encoding
    return _ancestral.Score(
        source.terms(range(len(source.names))),
        source.offsets,
        np.ascontiguousarray(encoding.matrix),
        encoding.starts,
        encoding.rows,
        encoding.most_width,
        source.parameter_cost,
        source.prior.hidden,
    )


def edge_losses(source: TableScore, graph: Graph, budget: Budget) -> dict[Pair, float]:
    """What each edge gains in its district. Without it, the graph need not be maximal."""
    losses = district_score(source).losses(coded(graph), lambda *_: budget.spent())
    return {(a, b): loss for (a, _, b), loss in zip(graph.edges(), losses, strict=False)}


def coded(graph: Graph) -> list[int]:
    """Each edge as its two nodes and its state."""
    index, states = graph.index, {mark: state for state, mark in _MARKS.items()}
    return [x for a, mark, b in graph.edges() for x in (index[a], index[b], states[mark])]


def decoded(names: Sequence[str], edges: Sequence[int]) -> Graph:
    triples = zip(edges[::3], edges[1::3], edges[2::3], strict=True)
    return Graph.from_edges(names, [(names[a], _MARKS[state], names[b]) for a, b, state in triples])
