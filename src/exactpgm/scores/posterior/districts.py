"""The posterior score of ancestral graphs, which cpp/ancestral computes district by district."""

import numpy as np

from exactpgm import _ancestral
from exactpgm.budget import Budget
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.knowledge.rules import coded
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.table_score import TableScore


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
