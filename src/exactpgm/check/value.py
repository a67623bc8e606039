"""A graph's value under a problem, recomputed from the definition."""

import math

import numpy as np
from numpy.typing import NDArray

from exactpgm.check.knowledge import broken
from exactpgm.check.moral import separated_in
from exactpgm.engines.problem import ScoreProblem, StatementProblem
from exactpgm.graphs.graph import Graph
from exactpgm.models.validity import why_invalid
from exactpgm.scores.local_scores import LocalScores


def value_of(problem: StatementProblem | ScoreProblem, graph: Graph) -> float | None:
    """The value, or None if the model, the knowledge or the evidence rules the graph out."""
    if why_invalid(graph, problem.model) or broken(problem.knowledge, graph, problem.model):
        return None
    return (
        _cost(problem, graph) if isinstance(problem, StatementProblem) else _score(problem, graph)
    )


def why_infeasible(problem: StatementProblem | ScoreProblem, graph: Graph) -> str | None:
    """The reason that a graph of the model has no value, or None if it has one."""
    if disobeyed := broken(problem.knowledge, graph, problem.model):
        return f"it breaks the constraint: {disobeyed[0].cited()}"
    if isinstance(problem, ScoreProblem):
        return (
            "a node has parents for which there is no score"
            if _score(problem, graph) is None
            else None
        )
    wrong = problem.statements.subset(contradicted(problem, graph) & problem.statements.hard)
    return (
        f"it contradicts the hard statement: {next(wrong.as_constraints())}" if len(wrong) else None
    )


def contradicted(problem: StatementProblem, graph: Graph) -> NDArray[np.bool_]:
    """For each statement, whether the graph says the opposite."""
    separated = separated_in(graph, problem.model, problem.statements)
    return np.logical_xor(separated, problem.statements.independent)


def _cost(problem: StatementProblem, graph: Graph) -> float | None:
    statements, wrong = problem.statements, contradicted(problem, graph)
    if statements.hard[wrong].any():
        return None
    edges = problem.edge_cost * len(graph.edges())
    return statements.in_user_units(int(statements.weight[wrong].sum()) + edges)


def _score(problem: ScoreProblem, graph: Graph) -> float | None:
    source = problem.source
    if isinstance(source, LocalScores):
        total = math.fsum(
            _listed_score(source, child, [graph.index[parent] for parent in graph.parents[node]])
            for child, node in enumerate(graph.nodes)
        )
    else:
        from exactpgm.check.scores import graph_score

        total = graph_score(source, graph)
    return total if math.isfinite(total) else None


def _listed_score(listed: LocalScores, child: int, parents: list[int]) -> float:
    words = listed.parents.shape[1]
    wanted = np.frombuffer(sum(1 << u for u in parents).to_bytes(8 * words, "little"), "<u8")
    rows = slice(listed.starts[child], listed.starts[child + 1])
    matches = (listed.parents[rows] == wanted).all(axis=1)
    return float(listed.scores[rows][matches].max(initial=-math.inf))
