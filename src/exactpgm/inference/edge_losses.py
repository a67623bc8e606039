"""What removing each edge of a result would cost.

The figures belong to the result's own graph. An equivalent graph can give an edge other parents to
be judged against, and so another cost.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.check import value_of
from exactpgm.data.table import Data, Table
from exactpgm.engines.problem import ScoreProblem, StatementProblem
from exactpgm.errors import InputError, LimitReached
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import components
from exactpgm.inference.allowance import allowance
from exactpgm.names import in_order
from exactpgm.results.learnt import Learnt
from exactpgm.scores.local_scores import LocalScores, TableScore

# Statements times nodes times edges. Each edge needs its own pass over every statement.
MAX_STATEMENT_WORK = 10**9


def removal_losses(result: Learnt) -> dict[Pair, float]:
    """How much worse the objective is without each edge, whatever the knowledge says.

    The loss is infinite if a hard statement would be broken. An edge is left out if its loss
    cannot be found, and all are if they would take long.
    """
    problem = result.run.problem if result.run else None
    if result.graph is None or not isinstance(problem, StatementProblem | ScoreProblem):
        return {}
    graph = result.graph.with_nodes(problem.names)
    try:
        if isinstance(problem, ScoreProblem):
            return _score_losses(problem.source, graph, allowance(result))
        return _statement_losses(replace(problem, knowledge=()), graph, allowance(result))
    except LimitReached:
        return {}


def _statement_losses(problem: StatementProblem, graph: Graph, budget: Budget) -> dict[Pair, float]:
    if len(problem.statements) * len(graph.nodes) * len(graph.edges()) > MAX_STATEMENT_WORK:
        return {}
    cost = value_of(problem, graph)
    if cost is None:
        return {}
    losses = {}
    for a, _, b in graph.edges():
        budget.check()
        other = value_of(problem, _without(graph, a, b))
        losses[a, b] = math.inf if other is None else other - cost
    return losses


def _score_losses(
    source: LocalScores | TableScore, graph: Graph, budget: Budget
) -> dict[Pair, float]:
    """A score is a sum over components, so only the edge's own component is scored again."""
    losses: dict[Pair, float] = {}
    for component in components(graph):
        budget.check()
        if len(component) == 1:
            losses.update(_family_losses(source, graph, component[0]))
        elif isinstance(source, TableScore):
            losses.update(_component_losses(source, graph, component, budget))
    return {pair: loss for pair, loss in losses.items() if math.isfinite(loss)}


def _component_losses(
    source: TableScore, graph: Graph, component: tuple[str, ...], budget: Budget
) -> Iterator[tuple[Pair, float]]:
    from exactpgm.scores.chain_graph_scores import chain_graph_score

    nodes = set(component).union(*(graph.parents[node] for node in component))
    kinds = (graph.directed, graph.undirected)
    local = Graph(nodes, *([(a, b) for a, b in edges if b in component] for edges in kinds))
    source = replace(source, data=_only(source.data, [graph.index[node] for node in local.nodes]))
    score = chain_graph_score(source, local, budget)
    for a, _, b in local.edges():
        budget.check()
        # Without the edge, the model may need a joint fit of mixed kinds, which there is not.
        with suppress(InputError):
            yield (a, b), score - chain_graph_score(source, _without(local, a, b), budget)


def _only(data: Data, places: list[int]) -> Data:
    if isinstance(data, Table):
        return Table(tuple(data.columns[place] for place in places), data.rows)
    names = tuple(data.names[place] for place in places)
    return replace(data, names=names, matrix=data.matrix[np.ix_(places, places)])


def _family_losses(
    source: LocalScores | TableScore, graph: Graph, child: str
) -> Iterator[tuple[Pair, float]]:
    def score(parents: frozenset[str]) -> float:
        indices = sorted(graph.index[parent] for parent in parents)
        if isinstance(source, LocalScores):
            return _best_within(source, graph.index[child], indices)
        from exactpgm.scores.family_scores import family_score

        return family_score(source, graph.index[child], indices)

    if parents := graph.parents[child]:
        whole = score(parents)
        for parent in in_order(parents):
            yield (parent, child), whole - score(parents - {parent})


def _best_within(listed: LocalScores, child: int, parents: list[int]) -> float:
    """Files leave out a set that a subset beats, so the best listed subset stands in for it."""
    flags = np.zeros(64 * listed.parents.shape[1], dtype=bool)
    flags[parents] = True
    outside = ~np.packbits(flags, bitorder="little").view("<u8")
    rows = slice(listed.starts[child], listed.starts[child + 1])
    is_subset = ~(listed.parents[rows] & outside).any(axis=1)
    return float(listed.scores[rows][is_subset].max(initial=-math.inf))


def _without(graph: Graph, a: str, b: str) -> Graph:
    kinds = (graph.directed, graph.undirected, graph.bidirected)
    return Graph(graph.nodes, *([pair for pair in edges if pair != (a, b)] for edges in kinds))
