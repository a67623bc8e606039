"""Between graphs and the rows of listed scores."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from exactpgm.engines.problem import Solution
from exactpgm.graphs.graph import Graph
from exactpgm.scores.local_scores import LocalScores, TableScore

Family = tuple[int, Sequence[int]]


def families_of(graph: Graph) -> list[Family]:
    """Each node and its parents, by index."""
    index = graph.index
    return [(index[v], sorted(index[p] for p in graph.parents[v])) for v in graph.nodes]


def rows_of(listed: LocalScores, graph: Graph) -> list[int] | None:
    """The row of each of the graph's families, or None if one is not listed."""
    rows = [row_of(listed, *family) for family in families_of(graph)]
    return None if None in rows else [row for row in rows if row is not None]


def solution_of(listed: LocalScores, rows: Sequence[int]) -> Solution:
    """The graph that takes these rows, one for each variable, and its score."""
    names, chosen = listed.names, np.array(rows, dtype=np.intp)
    bits = np.unpackbits(listed.parents[chosen].view(np.uint8), axis=1, bitorder="little")
    arrows = [(names[parent], names[child]) for child, parent in np.argwhere(bits).tolist()]
    return Solution(Graph(names, arrows), math.fsum(listed.scores[chosen]))


def with_families(
    listed: LocalScores, source: TableScore, families: Iterable[Family]
) -> LocalScores:
    """The list with these families too, scored from the table."""
    from exactpgm.scores.family_scores import family_score

    distinct = sorted({(child, tuple(parents)) for child, parents in families})
    missing = [family for family in distinct if row_of(listed, *family) is None]
    scored = [(*family, family_score(source, *family)) for family in missing]
    scored = [family for family in scored if math.isfinite(family[2])]
    if not scored:
        return listed
    children, parent_sets, scores = zip(*scored, strict=True)
    places = listed.starts[list(children)]
    return replace(
        listed,
        starts=listed.starts + np.searchsorted(children, np.arange(len(listed.starts))),
        parents=np.insert(listed.parents, places, [_bits(listed, p) for p in parent_sets], axis=0),
        scores=np.insert(listed.scores, places, scores),
    )


def row_of(listed: LocalScores, child: int, parents: Sequence[int]) -> int | None:
    """The family's row, or None if it is not listed."""
    first, end = listed.starts[child : child + 2]
    rows = first + np.flatnonzero((listed.parents[first:end] == _bits(listed, parents)).all(axis=1))
    return int(rows[listed.scores[rows].argmax()]) if len(rows) else None


def _bits(listed: LocalScores, parents: Sequence[int]) -> NDArray[np.uint64]:
    flags = np.zeros(64 * listed.parents.shape[1], dtype=bool)
    flags[list(parents)] = True
    return np.packbits(flags, bitorder="little").view(np.uint64)
