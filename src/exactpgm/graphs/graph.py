"""One immutable graph with arrows, lines and bidirected edges."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from exactpgm.errors import InputError
from exactpgm.names import in_order, require_known

Model = Literal["lwf", "amp", "mvr", "dag", "undirected"]
Pair = tuple[str, str]
EDGE_KINDS = {"directed": "->", "undirected": "--", "bidirected": "<->"}


@dataclass(frozen=True, init=False)
class Graph:
    """A simple mixed graph. Nodes and edges are kept in name order, so equal graphs look alike.

    >>> Graph("cba", directed=[("a", "b")], undirected=[("c", "b")]).edges()
    [('a', '->', 'b'), ('b', '--', 'c')]
    """

    nodes: tuple[str, ...]
    directed: tuple[Pair, ...]
    undirected: tuple[Pair, ...]
    bidirected: tuple[Pair, ...]

    def __init__(
        self,
        nodes: Iterable[str],
        directed: Iterable[Pair] = (),
        undirected: Iterable[Pair] = (),
        bidirected: Iterable[Pair] = (),
    ) -> None:
        object.__setattr__(self, "nodes", in_order(nodes))
        index = self.index
        if len(index) < len(self.nodes):
            twice = next(node for place, node in enumerate(self.nodes) if index[node] != place)
            raise InputError(f"graph: the node {twice!r} is listed twice")
        joined: set[frozenset[str]] = set()
        for kind, edges in zip(EDGE_KINDS, (directed, undirected, bidirected), strict=True):
            pairs = set()
            for a, b in edges:
                require_known(a, index, "graph")
                require_known(b, index, "graph")
                pairs.add((a, b) if kind == "directed" or index[a] < index[b] else (b, a))
            ordered = sorted(pairs, key=lambda pair: (index[pair[0]], index[pair[1]]))
            for a, b in ordered:
                if a == b:
                    raise InputError(f"graph: {a!r} is joined to itself")
                if frozenset((a, b)) in joined:
                    raise InputError(f"graph: {a!r} and {b!r} are joined by more than one edge")
                joined.add(frozenset((a, b)))
            object.__setattr__(self, kind, tuple(ordered))

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {node: place for place, node in enumerate(self.nodes)}

    @cached_property
    def parents(self) -> Mapping[str, frozenset[str]]:
        return self._reached((b, a) for a, b in self.directed)

    @cached_property
    def children(self) -> Mapping[str, frozenset[str]]:
        return self._reached(self.directed)

    @cached_property
    def neighbours(self) -> Mapping[str, frozenset[str]]:
        """The nodes joined to each node by a line or a bidirected edge."""
        pairs = self.undirected + self.bidirected
        return self._reached([*pairs, *((b, a) for a, b in pairs)])

    @cached_property
    def adjacent(self) -> Mapping[str, frozenset[str]]:
        return {v: self.parents[v] | self.children[v] | self.neighbours[v] for v in self.nodes}

    def edges(self) -> list[tuple[str, str, str]]:
        """Every edge as (a, symbol, b), with the symbols ->, -- and <->."""
        return [(a, mark, b) for kind, mark in EDGE_KINDS.items() for a, b in getattr(self, kind)]

    def with_nodes(self, nodes: Iterable[str]) -> "Graph":
        """The same edges on another set of nodes, which must hold all their ends."""
        return Graph(nodes, self.directed, self.undirected, self.bidirected)

    def to_dict(self) -> dict[str, Any]:
        edges = {kind: [list(pair) for pair in getattr(self, kind)] for kind in EDGE_KINDS}
        return {"nodes": list(self.nodes), **edges}

    @classmethod
    def from_dict(cls, fields: object) -> "Graph":
        """The inverse of `to_dict`. Kinds of edge that the graph lacks may be left out."""
        if not isinstance(fields, Mapping) or not _is_names(fields.get("nodes")):
            raise InputError('graph: "nodes" must be a list of names')
        for kind in EDGE_KINDS:
            edges = fields.get(kind, [])
            if not isinstance(edges, list) or not all(_is_names(e) and len(e) == 2 for e in edges):
                raise InputError(f'graph: "{kind}" must be a list of pairs of names')
        return cls(fields["nodes"], *(fields.get(kind, []) for kind in EDGE_KINDS))

    def _reached(self, steps: Iterable[Pair]) -> dict[str, frozenset[str]]:
        reached: dict[str, set[str]] = {node: set() for node in self.nodes}
        for start, end in steps:
            reached[start].add(end)
        return {node: frozenset(ends) for node, ends in reached.items()}


def _is_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
