"""What removing each edge of a result would cost.

The figures belong to the result's own graph. An equivalent graph can give an edge other parents to
be judged against, and so another cost.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from exactpgm.check import value_of
from exactpgm.errors import InputError, LimitReached
from exactpgm.evidence.local_scores import LocalScores, TableScore
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import components
from exactpgm.names import in_order
from exactpgm.problem import ScoreProblem, StatementProblem
from exactpgm.result import Result

# Statements times nodes times edges. Each edge needs its own pass over every statement.
MAX_STATEMENT_WORK = 10**9


def removal_losses(result: Result) -> dict[Pair, float]:
    """How much worse the objective is without each edge, whatever the knowledge says.

    The loss is infinite if a hard statement would be broken. An edge is left out if its loss
    cannot be found, or not quickly.
    """
    problem = result.run.problem if result.run else None
    if result.graph is None or not isinstance(problem, StatementProblem | ScoreProblem):
        return {}
    graph = result.graph.with_nodes(problem.names)
    problem = replace(problem, knowledge=())
    if isinstance(problem, ScoreProblem):
        return dict(_score_losses(problem, graph))
    if len(problem.statements) * len(graph.nodes) * len(graph.edges()) > MAX_STATEMENT_WORK:
        return {}
    cost = value_of(problem, graph)
    if cost is None:
        return {}
    costs = {(a, b): value_of(problem, _without(graph, a, b)) for a, _, b in graph.edges()}
    return {pair: math.inf if other is None else other - cost for pair, other in costs.items()}


def _score_losses(problem: ScoreProblem, graph: Graph) -> Iterator[tuple[Pair, float]]:
    """A score is a sum over components, so only the edge's own component is scored again."""
    for component in components(graph):
        if len(component) == 1:
            yield from _family_losses(problem.source, graph, component[0])
            continue
        local = _edges_into(graph, component)
        score = _score_or_none(problem, local)
        for a, _, b in local.edges():
            other = _score_or_none(problem, _without(local, a, b))
            if score is not None and other is not None:
                yield (a, b), score - other


def _score_or_none(problem: ScoreProblem, graph: Graph) -> float | None:
    try:
        return value_of(problem, graph)
    except (InputError, LimitReached):
        return None


def _family_losses(
    source: LocalScores | TableScore, graph: Graph, child: str
) -> Iterator[tuple[Pair, float]]:
    @cache
    def score(parents: frozenset[str]) -> float:
        indices = sorted(graph.index[parent] for parent in parents)
        if isinstance(source, LocalScores):
            return _best_within(source, graph.index[child], indices)
        from exactpgm.evidence.family_scores import family_score

        return family_score(source, graph.index[child], indices)

    parents = graph.parents[child]
    for parent in in_order(parents):
        loss = score(parents) - score(parents - {parent})
        if math.isfinite(loss):
            yield (parent, child), loss


def _best_within(listed: LocalScores, child: int, parents: list[int]) -> float:
    """Files leave out a set that a subset beats, so the best listed subset stands in for it."""
    flags = np.zeros(64 * listed.parents.shape[1], dtype=bool)
    flags[parents] = True
    outside = ~np.packbits(flags, bitorder="little").view("<u8")
    rows = slice(listed.starts[child], listed.starts[child + 1])
    is_subset = ~(listed.parents[rows] & outside).any(axis=1)
    return float(listed.scores[rows][is_subset].max(initial=-math.inf))


def _edges_into(graph: Graph, component: tuple[str, ...]) -> Graph:
    kinds = (graph.directed, graph.undirected)
    return Graph(graph.nodes, *([(a, b) for a, b in edges if b in component] for edges in kinds))


def _without(graph: Graph, a: str, b: str) -> Graph:
    kinds = (graph.directed, graph.undirected, graph.bidirected)
    return Graph(graph.nodes, *([pair for pair in edges if pair != (a, b)] for edges in kinds))
