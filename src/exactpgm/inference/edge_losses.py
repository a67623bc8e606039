"""What removing each edge of a result would cost.

The figures belong to the result's own graph. An equivalent graph can give an edge other parents to
be judged against, and so another cost.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from exactpgm.budget import Budget
from exactpgm.check import value_of
from exactpgm.engines.problem import ScoreProblem, StatementProblem
from exactpgm.errors import InputError, LimitReached
from exactpgm.graphs.blocks import Block, blocks
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import components
from exactpgm.names import in_order
from exactpgm.results.learnt import Learnt
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.table_score import TableScore

# Statements times nodes times edges. Each edge needs its own pass over every statement.
MAX_STATEMENT_WORK = 10**9


def removal_losses(result: Learnt, budget: Budget) -> dict[Pair, float]:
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
            return _score_losses(problem.source, graph, budget)
        return _statement_losses(replace(problem, knowledge=()), graph, budget)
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
    if isinstance(source, TableScore) and graph.bidirected:
        from exactpgm.scores.posterior.districts import edge_losses

        found = edge_losses(source, graph, budget)
        return {pair: loss for pair, loss in found.items() if math.isfinite(loss)}
    if isinstance(source, TableScore) and graph.undirected and not graph.directed:
        with suppress(InputError):
            return _line_losses(source, graph, budget)
    losses: dict[Pair, float] = {}
    for component in components(graph):
        budget.check()
        if len(component) == 1:
            losses.update(_family_losses(source, graph, component[0]))
        elif isinstance(source, TableScore):
            losses.update(_component_losses(source.straightened(), graph, component, budget))
    return {pair: loss for pair, loss in losses.items() if math.isfinite(loss)}


def _line_losses(source: TableScore, graph: Graph, budget: Budget) -> dict[Pair, float]:
    """Raises InputError unless the score is pairwise, with no charge for a chordless cycle."""
    if source.prior.block:
        raise InputError("the prior charges for blocks")
    return dict(zip(graph.undirected, source.pairwise().losses(graph, budget), strict=True))


def _component_losses(
    source: TableScore, graph: Graph, component: tuple[str, ...], budget: Budget
) -> Iterator[tuple[Pair, float]]:
    nodes = set(component).union(*(graph.parents[node] for node in component))
    kinds = (graph.directed, graph.undirected)
    local = Graph(nodes, *([(a, b) for a, b in edges if b in component] for edges in kinds))
    places = [graph.index[node] for node in local.nodes]
    closed = [place for place, v in enumerate(places) if v in source.closed]

    @cache
    def piece_score(piece: Block) -> float:
        own, parents, *cliques = (
            tuple(places[v] for v in part) for part in (piece.nodes, piece.parents, *piece.cliques)
        )
        return source.block(Block(own, parents, tuple(cliques)), budget)

    def score(part: Graph) -> float:
        return math.fsum(map(piece_score, blocks(part, closed)))

    for a, _, b in local.edges():
        budget.check()
        # Without the edge, the model may need a joint fit of mixed kinds, which there is not.
        with suppress(InputError):
            yield (a, b), score(local) - score(_without(local, a, b))


def _family_losses(
    source: LocalScores | TableScore, graph: Graph, child: str
) -> Iterator[tuple[Pair, float]]:
    def score(parents: frozenset[str]) -> float:
        indices = sorted(graph.index[parent] for parent in parents)
        if isinstance(source, LocalScores):
            # Files leave out a set that a subset beats, so the best listed subset stands in for it.
            return source.best_within(graph.index[child], indices)
        return source.family(graph.index[child], indices)

    if parents := graph.parents[child]:
        whole = score(parents)
        for parent in in_order(parents):
            yield (parent, child), whole - score(parents - {parent})


def _without(graph: Graph, a: str, b: str) -> Graph:
    kinds = (graph.directed, graph.undirected, graph.bidirected)
    return Graph(graph.nodes, *([pair for pair in edges if pair != (a, b)] for edges in kinds))
