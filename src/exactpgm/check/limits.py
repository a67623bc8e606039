"""Whether a chain graph lies within the limits on blocks that its result reports."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from exactpgm.errors import CheckError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components

_Nodes = frozenset[str]


def verify_limits(graph: Graph, restrictions: Mapping[str, Any]) -> None:
    """Raise CheckError unless each component falls into families and blocks within the limits.

    For an LWF chain graph that was learnt from a score.
    """
    size = len(graph.nodes)
    most_nodes = restrictions.get("max_block", size)
    most_parents = restrictions.get("max_parents", size)
    most_block_parents = restrictions.get("max_block_parents", most_parents)
    for nodes in components(graph):
        component = _Component(graph, frozenset(nodes))
        while component.left:
            if not component.drop_last(most_nodes, most_parents, most_block_parents):
                names = ", ".join(map(repr, sorted(component.left)))
                raise CheckError(f"the engine's graph breaks the limits on blocks at {names}")


class _Component:
    """The nodes of a component that are `left`, with its parents, which count as joined."""

    def __init__(self, graph: Graph, nodes: _Nodes) -> None:
        self.graph, self.left = graph, nodes
        self.parents = frozenset(u for v in nodes for u in graph.parents[v])

    def drop_last(self, most_nodes: int, most_parents: int, most_block_parents: int) -> bool:
        """Remove a smallest connected set that can be the last family or block, if there is one."""
        pieces = {frozenset([v]) for v in self.left}
        for size in range(1, min(most_nodes, len(self.left)) + 1):
            for piece in pieces:
                around = self._around(piece)
                fits = len(around) <= (most_parents if size == 1 else most_block_parents)
                if fits and self._complete(around) and (size == 1 or self._prime(piece)):
                    self.left -= piece
                    return True
            pieces = {piece | {v} for piece in pieces for v in self._around(piece) & self.left}
        return False

    def _around(self, piece: _Nodes) -> _Nodes:
        near = frozenset(u for v in piece for u in self.graph.adjacent[v])
        return near & (self.left | self.parents) - piece

    def _complete(self, nodes: _Nodes) -> bool:
        return all(
            b in self.graph.adjacent[a] or {a, b} <= self.parents for a, b in combinations(nodes, 2)
        )

    def _prime(self, piece: _Nodes) -> bool:
        whole = piece | self._around(piece)
        parts = (frozenset(p) for size in range(1, len(piece)) for p in combinations(piece, size))
        return not self._complete(whole) and not any(
            part | self._around(part) != whole and self._complete(self._around(part))
            for part in parts
        )
