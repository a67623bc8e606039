"""Whether a graph lies within the limits on blocks that its result reports."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import combinations
from typing import Any

from exactpgm.errors import CheckError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components, linked_blocks

_Nodes = frozenset[str]


def verify_limits(graph: Graph, restrictions: Mapping[str, Any]) -> None:
    if nodes := beyond_limits(graph, restrictions):
        names = ", ".join(map(repr, sorted(nodes)))
        raise CheckError(f"the engine's graph breaks the limits on blocks at {names}")


def beyond_limits(graph: Graph, restrictions: Mapping[str, Any]) -> Collection[str]:
    """Some nodes that fall into no families and blocks within the limits, if there are any.

    For a graph with arrows that was learnt from a score.
    """
    size = len(graph.nodes)
    most_nodes = restrictions.get("max_block", size)
    most_parents = restrictions.get("max_parents", size)
    if graph.bidirected:
        most_block_parents = restrictions.get("max_block_parents", size)
        for block, parents in linked_blocks(graph):
            if len(block) > most_nodes or len(parents) > most_block_parents:
                return block
        return [v for v in graph.nodes if len(graph.parents[v]) > most_parents]
    most_block_parents = restrictions.get("max_block_parents", most_parents)
    for nodes in components(graph):
        component = _Component(graph, nodes)
        component.peel(most_nodes, most_parents, most_block_parents)
        if component.left:
            return component.left
    return ()


class _Component:
    """The nodes of a component that are `left`, with its parents, which count as joined."""

    def __init__(self, graph: Graph, nodes: tuple[str, ...]) -> None:
        self.graph, self.left = graph, set(nodes)
        self.parents = frozenset(u for v in nodes for u in graph.parents[v])

    def peel(self, most_nodes: int, most_parents: int, most_block_parents: int) -> None:
        """Remove a smallest set that can be the last family or block, for as long as there is one.

        `untried[size]` holds the nodes that are in no smaller such set.
        """
        untried = defaultdict(set, {1: set(self.left)})
        while untried and (size := min(untried)) <= min(most_nodes, len(self.left)):
            node = untried[size].pop()
            if not untried[size]:
                del untried[size]
            if node not in self.left:
                continue
            most = most_parents if size == 1 else most_block_parents
            pieces = self._connected_sets(node, size)
            if piece := next((each for each in pieces if self._can_be_last(each, most)), None):
                self.left -= piece
                for other in self._around(piece) & self.left:
                    untried[1].add(other)
            else:
                untried[size + 1].add(node)

    def _connected_sets(self, node: str, size: int) -> set[_Nodes]:
        pieces = {frozenset([node])}
        for _ in range(size - 1):
            pieces = {piece | {v} for piece in pieces for v in self._around(piece) & self.left}
        return pieces

    def _can_be_last(self, piece: _Nodes, most_parents: int) -> bool:
        around = self._around(piece)
        fits = len(around) <= most_parents and self._complete(around)
        return fits and (len(piece) == 1 or self._prime(piece))

    def _around(self, piece: _Nodes) -> _Nodes:
        near = (u for v in piece for u in self.graph.adjacent[v])
        return frozenset(u for u in near if u in self.left or u in self.parents) - piece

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
