"""The edges on which a search is split. Any choice is sound; these tend to halve the work."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from exactpgm.engines.problem import ScoreProblem, StatementProblem
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import EdgeKind
from exactpgm.knowledge.rules import ABSENT, ANY_EDGE, FORWARD
from exactpgm.scores.local_scores import LocalScores, holding
from exactpgm.statements.statements import Statements

Branch = tuple[str, EdgeKind, str]


def ranked_branches(problem: StatementProblem | ScoreProblem, best: Graph | None) -> list[Branch]:
    """The edges that the knowledge leaves open, the most useful first.

    A network is split on arrows, which only filter its parent sets. Other problems are split on
    adjacencies, which keep every equivalence class in one part.
    """
    names, states = problem.names, problem.rules.states
    by_arrows = isinstance(problem, ScoreProblem) and problem.model == "dag"
    kind: EdgeKind = "->" if by_arrows else "~"
    present, pairs = (FORWARD, permutations) if by_arrows else (ANY_EDGE, combinations)
    absent = (ABSENT | ANY_EDGE) ^ present
    if isinstance(problem, StatementProblem):
        merit = _doubt(problem.statements)
    elif isinstance(problem.source, LocalScores):
        merit = _rivalry(problem.source)
    else:
        merit = _edges_of(best, names)
    open_pairs = [
        (a, b)
        for a, b in pairs(range(len(names)), 2)
        if states[a, b] & present and states[a, b] & absent
    ]
    open_pairs.sort(key=lambda pair: -merit[pair])
    return [(names[a], kind, names[b]) for a, b in open_pairs]


def _doubt(statements: Statements) -> NDArray[np.float64]:
    """A pair is in doubt if its statement that comes nearest to independence weighs little."""
    weight = np.where(statements.hard, np.inf, statements.weight)
    nearest = np.full((len(statements.names),) * 2, -np.inf)
    signed = np.where(statements.independent, weight, -weight)
    np.maximum.at(nearest, (statements.x, statements.y), signed)
    doubt: NDArray[np.float64] = -np.abs(nearest)
    return doubt


def _rivalry(scores: LocalScores) -> NDArray[np.float64]:
    """Cycles come from pairs of which each gains by taking the other as a parent."""
    size = len(scores.names)
    gain = np.zeros((size, size))
    for child in range(size):
        rows = slice(scores.starts[child], scores.starts[child + 1])
        values, sets = scores.scores[rows], scores.parents[rows]
        for parent in range(size):
            has = holding(sets, parent)
            gain[parent, child] = -np.inf
            if has.any() and not has.all():
                gain[parent, child] = values[has].max() - values[~has].max()
    # One arrow of each pair is enough to begin with.
    return np.where(np.tri(size, dtype=bool), -np.inf, np.minimum(gain, gain.T))


def _edges_of(graph: Graph | None, names: Sequence[str]) -> NDArray[np.float64]:
    """The edges of the best graph, at its busiest nodes first."""
    merit = np.zeros((len(names),) * 2)
    if graph:
        for a, _, b in graph.edges():
            ends = graph.index[a], graph.index[b]
            merit[min(ends), max(ends)] = min(len(graph.adjacent[a]), len(graph.adjacent[b]))
    return merit
