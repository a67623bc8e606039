"""Between graphs and the rows of listed scores."""

import math
from collections.abc import Iterable, Sequence

from exactpgm.engines.problem import Solution
from exactpgm.graphs.graph import Graph
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.table_score import TableScore

Family = tuple[int, Sequence[int]]


def families_of(graph: Graph) -> list[Family]:
    """Each node and its parents, by index."""
    index = graph.index
    return [(index[v], sorted(index[p] for p in graph.parents[v])) for v in graph.nodes]


def graph_of(names: Sequence[str], parents: Iterable[Iterable[int]]) -> Graph:
    return Graph(names, [(names[u], names[v]) for v, own in enumerate(parents) for u in own])


def rows_of(listed: LocalScores, graph: Graph) -> list[int] | None:
    """The row of each of the graph's families, or None if one is not listed."""
    rows = [listed.row_of(*family) for family in families_of(graph)]
    return None if None in rows else [row for row in rows if row is not None]


def solution_of(listed: LocalScores, rows: Sequence[int]) -> Solution:
    """The graph that takes these rows, one for each variable, and its score."""
    graph = graph_of(listed.names, map(listed.parent_indices, rows))
    return Solution(graph, math.fsum(listed.scores[list(rows)]))


def with_families(
    listed: LocalScores, source: TableScore, families: Iterable[Family]
) -> LocalScores:
    """The list with these families too, scored from the table."""
    distinct = sorted({(child, tuple(parents)) for child, parents in families})
    missing = (family for family in distinct if listed.row_of(*family) is None)
    scored = ((*family, source.family(*family)) for family in missing)
    return listed.with_sets([family for family in scored if math.isfinite(family[2])])
