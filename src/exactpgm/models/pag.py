"""The partial ancestral graph: the marks that all equivalent MAGs share, and circles elsewhere.

The rules are Zhang's (2008), which are complete, less the three for selection. With marks that are
given they stay sound, but can leave a circle that the knowledge decides.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations

from exactpgm.graphs.graph import End, Graph, Pair
from exactpgm.graphs.structure import reachable, with_ends
from exactpgm.models.triplexes import triplex_arrows


def partial_graph(mag: Graph, given: Mapping[Pair, End] | None = None) -> Graph:
    """`given[a, b]` is a mark that the edge is known to have at b."""
    marks = _Marks(mag)
    marks.at.update(dict.fromkeys(triplex_arrows(mag), "head"))
    marks.at.update(given or {})
    while forced := [
        end for end, mark in marks.at.items() if mark == "circle" and marks.shared(*end)
    ]:
        for a, b in forced:
            marks.at[a, b] = mag.ends[a][b][1]
            if marks.at[a, b] == "tail":
                marks.at[b, a] = "head"
    return with_ends(mag, marks.at)


def is_visible(graph: Graph, a: str, b: str) -> bool:
    """Whether a -> b is an arrow whose ends can share no hidden cause (Zhang 2008)."""
    if b not in graph.children[a]:
        return False
    colliders = reachable([a], lambda v: graph.neighbours[v] & graph.parents[b])
    return any(
        here == "head" and other != b and other not in graph.adjacent[b]
        for v in colliders
        for other, (here, _) in graph.ends[v].items()
    )


class _Marks:
    """`at[a, b]` is the mark at b. A mark that all members share is the one that `mag` has."""

    def __init__(self, mag: Graph) -> None:
        self.mag, self.adjacent = mag, mag.adjacent
        self.at: dict[Pair, End] = {(a, b): "circle" for a in mag.nodes for b in mag.ends[a]}

    def shared(self, a: str, b: str) -> bool:
        is_head = self.mag.ends[a][b][1] == "head"
        return (self._no_ancestor(b, a) if is_head else self._ancestor(b, a)) or (
            self._discriminated(b, a)
        )

    def _heads(self, node: str) -> set[str]:
        return {other for other in self.adjacent[node] if self.at[other, node] == "head"}

    def _arrow(self, a: str, b: str) -> bool:
        return self.at.get((b, a)) == "tail"

    def _no_ancestor(self, b: str, a: str) -> bool:
        """Rules 2 and 3."""
        between = self._heads(b) & self.adjacent[a]
        return any(
            self._arrow(a, c) or (self.at[a, c] == "head" and self._arrow(c, b)) for c in between
        ) or any(
            d not in self.adjacent[c] and not self.at[c, a] == self.at[d, a] == "head"
            for c, d in combinations(between, 2)
        )

    def _ancestor(self, a: str, b: str) -> bool:
        """Rules 1 and 8; then 9 and 10: a is no collider between two ways that lead to b."""
        if not self._heads(a) - {b} <= self.adjacent[b]:
            return True
        if any(self._arrow(a, c) and self._arrow(c, b) for c in self.adjacent[a]):
            return True
        if self.at[a, b] != "head":
            return False
        firsts = [
            first
            for first in self.adjacent[a] - self._heads(a)
            if any(v == b or self._arrow(v, b) for _, v in reachable([(a, first)], self._onward))
        ]
        return any(d not in self.adjacent[c] for c, d in combinations(firsts, 2))

    def _onward(self, step: Pair) -> Iterator[Pair]:
        """The steps that are arrows if this one is."""
        a, b = step
        return ((b, c) for c in self.adjacent[b] - self.adjacent[a] - self._heads(b) - {a})

    def _discriminated(self, b: str, c: str) -> bool:
        """Rule 4: a path of colliders that are parents of c leads to b from a stranger to c."""
        parents = {v for v in self.adjacent[c] - {b} if self._arrow(v, c)}
        colliders = reachable(
            (v for v in parents if self.at.get((b, v)) == "head"),
            lambda v: (u for u in self._heads(v) & parents if self.at[v, u] == "head"),
        )
        return any(self._heads(v) - self.adjacent[c] - {c} for v in colliders)
