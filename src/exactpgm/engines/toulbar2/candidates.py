"""The parent sets that the knowledge leaves, with the whole-number costs that toulbar2 needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from exactpgm.engines.problem import SCORE_TOLERANCE
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.rules import Rules
from exactpgm.scores.local_scores import LocalScores, obeying, unpacked

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Candidates:
    """One row a parent set, by child and then from the cheapest.

    A row's cost is how far it falls short of its child's best, in units of 10**-decimals, so a
    graph's cost is about (`best` - its score) in those units. No cost is above `cap`.
    """

    names: tuple[str, ...]
    child: Rows
    has: NDArray[np.bool_]
    score: NDArray[np.float64]
    cost: NDArray[np.int64]
    best: float
    decimals: int
    cap: int

    @classmethod
    def of(cls, listed: LocalScores, rules: Rules) -> Self:
        size, child = len(listed.names), listed.children()
        rows = np.flatnonzero(obeying(rules, child, listed.parents) & np.isfinite(listed.scores))
        rows = rows[np.lexsort((-listed.scores[rows], child[rows]))]
        child, score = child[rows], listed.scores[rows]
        best = score[np.searchsorted(child, child)]
        decimals = _decimals(score, size)
        # Sums of costs pass through doubles on their way to toulbar2.
        cap = 2**52 // max(size, 1)
        cost = np.minimum(np.rint(np.minimum(best - score, cap) * 10**decimals), cap)
        total = math.fsum(score[np.unique(child, return_index=True)[1]])
        has = unpacked(listed.parents[rows], size)
        return cls(listed.names, child, has, score, cost.astype(np.int64), total, decimals, cap)

    @cached_property
    def starts(self) -> Rows:
        return np.searchsorted(self.child, np.arange(len(self.names) + 1))

    def rows_of(self, child: int) -> slice:
        return slice(self.starts[child], self.starts[child + 1])

    def covers_every_child(self) -> bool:
        return bool(np.diff(self.starts).all())

    def keeping(self, rows: NDArray[np.bool_]) -> Self:
        kept = {name: getattr(self, name)[rows] for name in ("child", "has", "score", "cost")}
        return replace(self, **kept)

    def cost_of(self, rows: list[int]) -> int:
        return int(self.cost[rows].sum())

    def is_exact_for(self, graph: Graph) -> bool:
        """Whether none of the graph's costs was cut down to `cap`."""
        return bool((self.cost[self.rows_in(graph) or []] < self.cap).all())

    def cost_reaching(self, score: float) -> int:
        """A cost that no graph with at least this score exceeds, whatever the rounding."""
        units = min(max((self.best - score) * 10**self.decimals, -(2.0**53)), 2.0**53)
        return math.floor(units) + len(self.names)

    def score_bound(self, cost: int) -> float:
        """A score that no graph of at least this cost exceeds, whatever the rounding."""
        return self.best - max(0, cost - len(self.names)) / int(10**self.decimals)

    def graph(self, rows: Sequence[int]) -> Graph:
        arrows = np.argwhere(self.has[list(rows)])
        return Graph(self.names, [(self.names[u], self.names[v]) for v, u in arrows])

    def rows_in(self, graph: Graph) -> list[int] | None:
        """The graph's parent sets, if all are candidates."""
        wanted = np.array([[u in graph.parents[v] for u in self.names] for v in self.names])
        rows = np.flatnonzero((self.has == wanted[self.child]).all(axis=1))
        firsts = rows[np.unique(self.child[rows], return_index=True)[1]]
        return firsts.tolist() if len(firsts) == len(self.names) else None


def _decimals(scores: NDArray[np.float64], size: int) -> int:
    """Enough that rounding moves the gap between two graphs by at most half the tolerance."""
    most = math.ceil(math.log10(2 * max(size, 1) / SCORE_TOLERANCE))
    moderate = scores[abs(scores) < 2**52]
    return next((d for d in range(most) if (moderate.round(d) == moderate).all()), most)
