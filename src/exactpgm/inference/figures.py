"""What the data say of a graph: its edges' strengths and shapes, and the dependences it denies.

The figures belong to the result's own graph. An equivalent one can condition an edge on others.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.engines.problem import ScoreProblem
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.inference.associations import MOST_LEVELS, Associations
from exactpgm.inference.directions import Directions
from exactpgm.inference.missed_dependences import missed_dependences
from exactpgm.inference.pair_tests import separator
from exactpgm.inference.shapes import curved_figures, plots
from exactpgm.results.evidence import Plot
from exactpgm.results.findings import Dependence, EdgeFinding, Shape
from exactpgm.results.learnt import Learnt
from exactpgm.scores.log_linear import cell_numbers
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.table_score import TableScore

R = TypeVar("R", bound=Learnt)
MOST_MISSED = 10


def with_figures(result: R, directions: Directions, budget: Budget) -> Iterator[R]:
    """The result after each further kind of figure, since a limit may come first."""
    run = result.run
    assert run and run.problem and run.data and result.graph
    graph, associations = result.graph.with_nodes(run.problem.names), _associations(result, budget)
    yield (result := directions.measured(result, associations, budget))
    edges = _with_strengths(result, graph, associations, budget)
    yield (result := replace(result, edges=edges, top_levels=dict(_tops(run.data, associations))))
    missed = missed_dependences(
        graph, run.problem, run.data, associations, budget, MOST_MISSED, only_strong=True
    )
    yield replace(result, missed=tuple(missed))


def nearest_misses(result: Learnt, most: int, budget: Budget) -> list[Dependence]:
    """The denied dependences with the most evidence, however little that is."""
    run = result.run
    if run and run.problem and run.data and result.graph and len(run.data.names) > 1:
        with suppress(LimitReached):
            graph = result.graph.with_nodes(run.problem.names)
            associations = _associations(result, budget)
            return missed_dependences(
                graph, run.problem, run.data, associations, budget, most, only_strong=False
            )
    return []


def curve_plots(result: Learnt, budget: Budget) -> list[Plot]:
    """Of the curved and joint edges, the strongest first."""
    score = _posterior(result)
    if score and (curves := score.encoding.curves) and result.graph:
        assert isinstance(score.data, Table)
        edges = sorted(result.edges, key=lambda edge: -(edge.strength or 0))
        shapes = {
            frozenset((e.a, e.b)): e.shape for e in edges if e.shape and e.shape != "straight"
        }
        graph = result.graph.with_nodes(score.names)
        with suppress(LimitReached):
            return plots(graph, score.data, curves, shapes, _associations(result, budget), budget)
    return []


def _posterior(result: Learnt) -> Posterior | None:
    problem = result.run.problem if result.run else None
    source = problem.source if isinstance(problem, ScoreProblem) else None
    return source if isinstance(source, Posterior) else None


def _associations(result: Learnt, budget: Budget) -> Associations:
    assert result.run and result.run.data
    problem, data = result.run.problem, result.run.data
    source = problem.source if isinstance(problem, ScoreProblem) else None
    encoding = source.encoding if isinstance(source, Posterior) else None
    scored = source.data if isinstance(source, TableScore) else data
    return Associations.of(scored, result.forms, encoding, budget)


def _with_strengths(
    result: Learnt, graph: Graph, shared: Associations, budget: Budget
) -> tuple[EdgeFinding, ...]:
    """Edges that are conditioned within one family share its inverse."""
    assert result.run
    data, index = result.run.data, graph.index
    columns = data.columns if isinstance(data, Table) else ()
    set_rows = {own.name: own.set_rows for own in columns if own.set_rows is not None}
    families: dict[str | None, dict[frozenset[str], list[tuple[str, str]]]] = {}
    for a, mark, b in graph.edges():
        family = {a, b, *separator(graph, result.model, a, mark, b)}
        if mark != "->":
            family.update(separator(graph, result.model, b, mark, a))
        was_set = b if b in set_rows else None
        families.setdefault(was_set, {}).setdefault(frozenset(family), []).append((a, b))
    figures: dict[frozenset[str], tuple[float, int, Shape | None]] = {}
    score = _posterior(result)
    plain: Shape | None = "straight" if score else None
    codes = {
        v: own
        for v, own in enumerate(score.encoding.codes if score else ())
        if own is not None and own.max() >= MOST_LEVELS
    }
    for was_set, own in families.items():
        associations = shared.without_rows(set_rows[was_set]) if was_set else shared
        for members, pairs in own.items():
            budget.check()
            places = [(index[a], index[b]) for a, b in pairs]
            found = associations.within(sorted(index[v] for v in members), places)
            for pair, (strength, sign) in zip(pairs, found, strict=True):
                figures[frozenset(pair)] = strength, sign, plain
            # Pooled levels would hold such a column only partly fixed.
            many = {v: codes[v] for v in map(index.__getitem__, members) if v in codes}
            for pair, (u, v) in zip(pairs, places, strict=True):
                if many and many.keys().isdisjoint((u, v)):
                    count = len(shared.values)
                    rows = ~set_rows[was_set] if was_set else np.ones(count, bool)
                    rest = sorted({index[name] for name in members} - set(many))
                    cells = cell_numbers(many.values(), count)
                    figures[frozenset(pair)] = *shared.within_cells(rest, u, v, cells, rows), plain
    if score and score.encoding.curves:
        figures.update(curved_figures(graph, score.encoding.curves, shared.signs))
    return tuple(
        edge._replace(strength=round(strength, 6), sign=sign, shape=shape)
        for edge in result.edges
        for strength, sign, shape in [figures[frozenset((edge.a, edge.b))]]
    )


def _tops(data: Data, associations: Associations) -> Iterator[tuple[str, str]]:
    """The level that counts as highest, where a column's levels have a sign."""
    for v, column in enumerate(data.columns if isinstance(data, Table) else ()):
        if column.levels and associations.signs[v]:
            yield column.name, column.levels[column.values.max()]
