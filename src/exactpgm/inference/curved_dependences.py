"""Pairs without an edge in which one follows a curve of the other, as a U with no correlation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.table import Table
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.inference.associations import Associations, partial_correlation
from exactpgm.models.model import Model
from exactpgm.prepare.densities import coefficients, some_rows
from exactpgm.scores.gaussian import Matrix


class Bends:
    """Each column's line and the first terms of its curve, on some of the rows."""

    def __init__(self, table: Table, associations: Associations, budget: Budget) -> None:
        associations = replace(associations, values=associations.values[some_rows(table.rows)])
        rows = slice(None)
        numbers = 12 * associations.values.size + 4 * associations.matrix.size
        budget.require_memory(8 * numbers, "describing the edges", MEMORY_ADVICE)
        self._table, self._budget, self._features = table, budget, []
        self._widths = list(map(len, associations.features))
        for v, column in enumerate(table.columns):
            budget.check()
            features = associations.bent(v, rows, 0 if column.levels or column.follow_up else 3)
            self._features.append(features - features.mean(axis=0))

    def suspects(self, graph: Graph, model: Model) -> Iterator[tuple[float, int, str, int]]:
        """As (the log-likelihood lost, a, the edge that they could have, b), if that is some."""
        size, index, count = len(graph.nodes), graph.index, len(self._features[0])
        owners = np.repeat(np.arange(size), [own.shape[1] for own in self._features])
        is_line = np.concatenate(
            [
                np.arange(own.shape[1]) < n
                for own, n in zip(self._features, self._widths, strict=True)
            ]
        )
        if is_line.all():
            return
        left = np.hstack([self._left(graph, node) for node in graph.nodes], dtype=np.float32)
        every = np.hstack(self._features, dtype=np.float32)
        every /= np.linalg.norm(every, axis=0) + 1e-9
        gains = np.zeros((size, size))
        for own in (is_line, ~is_line):
            self._budget.check()
            pairs = np.add.outer(size * owners[own], owners[~own]).ravel()
            squares = (left[:, own].T @ every[:, ~own]) ** 2
            both = np.bincount(pairs, squares.ravel(), size * size).reshape(size, size)
            gains = np.maximum(gains, count / 2 * both)
        places = dict.fromkeys(graph.nodes, 0)
        if not model.is_ancestral:
            places = {v: place for place, own in enumerate(components(graph)) for v in own}
        for b, a in np.argwhere(gains > np.log(count * size)).tolist():
            first, second = graph.nodes[a], graph.nodes[b]
            is_beside = places[first] == places[second]
            is_earlier = places[first] < places[second] or (is_beside and a < b)
            if (
                is_earlier
                and first not in graph.adjacent[second]
                and second not in self._table.given
            ):
                mark = model.symmetric if is_beside and not model.is_ancestral else "->"
                yield -gains[b, a] * self._table.rows / count, index[first], mark, index[second]

    def strength(self, a: int, b: int, given: list[int]) -> float:
        """The partial correlation of one's line with the other's curve, whichever is larger."""
        features = [self._features[v] for v in (a, b, *given)]
        values = np.hstack(features)
        matrix, first = values.T @ values / len(values), features[0].shape[1]
        of_a, of_b = range(first), range(first, first + features[1].shape[1])
        ways = (of_a[: self._widths[a]], of_b), (of_b[: self._widths[b]], of_a)
        return max(
            partial_correlation(matrix, *way, range(of_b.stop, len(matrix)))[0] for way in ways
        )

    def _left(self, graph: Graph, node: str) -> Matrix:
        """What a node's parents and neighbours leave of its features, at unit length."""
        left = self._features[graph.index[node]]
        if given := sorted(graph.parents[node] | graph.neighbours[node]):
            design = np.hstack([self._features[graph.index[u]] for u in given])
            left = left - design @ coefficients(design, left)
        return np.asarray(left / (np.linalg.norm(left, axis=0) + 1e-3))
