"""One immutable graph with a mark at each end of an edge."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from exactpgm.errors import InputError
from exactpgm.names import in_order, require_known

Pair = tuple[str, str]
MarkedEdge = tuple[str, str, str]
End = Literal["tail", "head", "circle"]
# The kinds that every graph lists, and those that only a graph with undetermined ends has.
EDGE_KINDS = {"directed": "->", "undirected": "--", "bidirected": "<->"}
CIRCLE_KINDS = {"partially_directed": "o->", "nondirected": "o-o"}
KINDS = EDGE_KINDS | CIRCLE_KINDS
ENDS: dict[str, tuple[End, End]] = {
    "->": ("tail", "head"),
    "--": ("tail", "tail"),
    "<->": ("head", "head"),
    "o->": ("circle", "head"),
    "o-o": ("circle", "circle"),
}


@dataclass(frozen=True, init=False, repr=False)
class Graph:
    """A simple mixed graph. Nodes and edges are kept in name order, so equal graphs look alike.

    >>> Graph("cba", directed=[("a", "b")], undirected=[("c", "b")]).edges()
    [('a', '->', 'b'), ('b', '--', 'c')]
    """

    nodes: tuple[str, ...]
    directed: tuple[Pair, ...]
    undirected: tuple[Pair, ...]
    bidirected: tuple[Pair, ...]
    partially_directed: tuple[Pair, ...]
    nondirected: tuple[Pair, ...]

    def __init__(
        self,
        nodes: Iterable[str],
        directed: Iterable[Pair] = (),
        undirected: Iterable[Pair] = (),
        bidirected: Iterable[Pair] = (),
        partially_directed: Iterable[Pair] = (),
        nondirected: Iterable[Pair] = (),
    ) -> None:
        object.__setattr__(self, "nodes", in_order(nodes))
        index = self.index
        if len(index) < len(self.nodes):
            twice = next(node for place, node in enumerate(self.nodes) if index[node] != place)
            raise InputError(f"graph: the node {twice!r} is listed twice")
        joined: set[frozenset[str]] = set()
        given = directed, undirected, bidirected, partially_directed, nondirected
        for (kind, symbol), edges in zip(KINDS.items(), given, strict=True):
            is_ordered = ENDS[symbol][0] != ENDS[symbol][1]
            pairs = set()
            for a, b in edges:
                require_known(a, index, "graph")
                require_known(b, index, "graph")
                pairs.add((a, b) if is_ordered or index[a] < index[b] else (b, a))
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
        pairs = [(a, b) for a, _, b in self.edges()]
        return self._reached([*pairs, *((b, a) for a, b in pairs)])

    @cached_property
    def ends(self) -> Mapping[str, Mapping[str, tuple[End, End]]]:
        """`ends[a][b]` holds the marks at a and at b. The nodes b come in name order."""
        found: dict[str, dict[str, tuple[End, End]]] = {node: {} for node in self.nodes}
        both_ways = [(a, b, ENDS[symbol]) for a, symbol, b in self.edges()]
        both_ways += [(b, a, (at_b, at_a)) for a, b, (at_a, at_b) in both_ways]
        for a, b, marks in sorted(both_ways, key=lambda entry: self.index[entry[1]]):
            found[a][b] = marks
        return found

    @property
    def has_circles(self) -> bool:
        return bool(self.partially_directed or self.nondirected)

    def edges(self) -> list[MarkedEdge]:
        """Every edge as (a, symbol, b), with symbols such as ->, -- and <->."""
        return [(a, symbol, b) for kind, symbol in KINDS.items() for a, b in getattr(self, kind)]

    def with_nodes(self, nodes: Iterable[str]) -> "Graph":
        """The same edges on another set of nodes, which must hold all their ends."""
        return Graph(nodes, *(getattr(self, kind) for kind in KINDS))

    def to_dict(self) -> dict[str, Any]:
        edges = {kind: [list(pair) for pair in getattr(self, kind)] for kind in self._kinds()}
        return {"nodes": list(self.nodes), **edges}

    def __repr__(self) -> str:
        listed = (f"{name}={getattr(self, name)!r}" for name in ("nodes", *self._kinds()))
        return f"Graph({', '.join(listed)})"

    @classmethod
    def from_edges(cls, nodes: Iterable[str], edges: Iterable[MarkedEdge]) -> "Graph":
        """The inverse of `edges`. It also takes <- and <-o."""
        pairs: dict[str, list[Pair]] = {symbol: [] for symbol in KINDS.values()}
        for a, symbol, b in edges:
            if symbol in pairs:
                pairs[symbol].append((a, b))
            elif mirrored(symbol) in pairs:
                pairs[mirrored(symbol)].append((b, a))
            else:
                raise InputError(f"graph: there is no edge like {a!r} {symbol} {b!r}")
        return cls(nodes, *pairs.values())

    @classmethod
    def from_dict(cls, fields: object) -> "Graph":
        """The inverse of `to_dict`. Kinds of edge that the graph lacks may be left out."""
        if not isinstance(fields, Mapping) or not _is_names(fields.get("nodes")):
            raise InputError('graph: "nodes" must be a list of names')
        for kind in KINDS:
            edges = fields.get(kind, [])
            if not isinstance(edges, list) or not all(_is_names(e) and len(e) == 2 for e in edges):
                raise InputError(f'graph: "{kind}" must be a list of pairs of names')
        return cls(fields["nodes"], *(fields.get(kind, []) for kind in KINDS))

    def _kinds(self) -> list[str]:
        return [kind for kind in KINDS if kind in EDGE_KINDS or getattr(self, kind)]

    def _reached(self, steps: Iterable[Pair]) -> dict[str, frozenset[str]]:
        reached: dict[str, set[str]] = {node: set() for node in self.nodes}
        for start, end in steps:
            reached[start].add(end)
        return {node: frozenset(ends) for node, ends in reached.items()}


def mirrored(symbol: str) -> str:
    """An edge's symbol, read from right to left."""
    return symbol[::-1].translate(str.maketrans("<>", "><"))


def _is_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
