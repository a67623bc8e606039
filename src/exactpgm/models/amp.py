"""Chain graphs as Andersson, Madigan and Perlman read them.

The essential graph has a -> b when some member of the class does and none has b -> a. We mark the
ends that cannot be arrowheads in it, by the rules of Peña's algorithm for learning AMP graphs.
"""

from itertools import combinations

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import reachable, with_arrows
from exactpgm.models.model import Model
from exactpgm.models.steps import by_edge
from exactpgm.models.triplexes import triplexes


def essential_graph(graph: Graph) -> Graph:
    """The member of the graph's class that represents it."""
    marks = _Marks(graph)
    marks.propagate()
    for a, b in [(a, b) for a, _, b in graph.edges() if marks.on_unmarked_chordless_cycle(a, b)]:
        marks.onward[a].add(b)
        marks.onward[b].add(a)
    marks.propagate()
    onward = marks.onward
    return with_arrows(graph, ((a, b) for a in onward for b in onward[a] if a not in onward[b]))


class _Marks:
    """`b in onward[a]` says that the edge is a -> b or a - b, and never a <- b."""

    def __init__(self, graph: Graph) -> None:
        self.adjacent = graph.adjacent
        self.onward: dict[str, set[str]] = {node: set() for node in graph.nodes}
        self.triplexes = set()
        for a, middle, b in triplexes(graph):
            self.triplexes |= {(a, middle, b), (b, middle, a)}
            self.onward[a].add(middle)
            self.onward[b].add(middle)

    def propagate(self) -> None:
        ends = [(a, b) for a, near in self.adjacent.items() for b in near]
        while forced := [(a, b) for a, b in ends if b not in self.onward[a] and self._forced(a, b)]:
            for a, b in forced:
                self.onward[a].add(b)

    def on_unmarked_chordless_cycle(self, a: str, b: str) -> bool:
        shared = self.adjacent[a] & self.adjacent[b]

        def unmarked(node: str) -> set[str]:
            near = self.adjacent[node] - self.onward[node]
            return {other for other in near if node not in self.onward[other]}

        detour = reachable(unmarked(a) - shared - {b}, lambda node: unmarked(node) - shared - {a})
        return b in unmarked(a) and b in detour

    def _forced(self, a: str, b: str) -> bool:
        into_b = [c for c in self.adjacent[a] if b in self.onward[c]]
        return (
            any(a in self.onward[c] and self._passes(c, a, b) for c in self.adjacent[a] - {b})
            or any(self._passes(c, a, d) for c, d in combinations(into_b, 2))
            or b in reachable([a], self.onward.__getitem__)
        )

    def _passes(self, a: str, middle: str, b: str) -> bool:
        """Whether the ends are non-adjacent and yet form no triplex."""
        return b not in self.adjacent[a] and (a, middle, b) not in self.triplexes


def _separator(graph: Graph, a: str, symbol: str, b: str) -> frozenset[str]:
    if symbol != "--":
        return graph.parents[b]
    component = reachable([b], graph.neighbours.__getitem__)
    return graph.neighbours[b].union(*(graph.parents[node] for node in component))


AMP = Model(
    name="amp",
    title="AMP chain graph",
    edges=("->", "--"),
    class_edges=("->", "--"),
    steps=by_edge,
    class_features=triplexes,
    representative=essential_graph,
    separator=_separator,
    line_meaning="symmetric, or direction not determined",
)
