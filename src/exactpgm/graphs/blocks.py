"""An LWF chain graph's likelihood as a product of small conditional models.

A component given its parents is an undirected model in which the parents are all joined. That model
splits at complete separators. Most pieces are single nodes, which are ordinary families; the others
hold a chordless cycle, and have no closed form.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components

_Adjacency = dict[int, set[int]]


class Block(NamedTuple):
    """Nodes given their parents, by index. `cliques` are the largest complete sets with a node."""

    nodes: tuple[int, ...]
    parents: tuple[int, ...]
    cliques: tuple[tuple[int, ...], ...]


def blocks(graph: Graph, discrete: Collection[int] = ()) -> list[Block]:
    """The factors of the likelihood, parents before children.

    Where it can be avoided, no `discrete` node is given a parent that is not.
    """
    found: list[Block] = []
    for component in components(graph):
        inside = {graph.index[node] for node in component}
        parents = {graph.index[u] for node in component for u in graph.parents[node]}
        joined = {u: parents - {u} for u in parents}
        for node in component:
            v = graph.index[node]
            joined[v] = {graph.index[u] for u in graph.parents[node] | graph.neighbours[node]}
            for u in joined[v] & parents:
                joined[u].add(v)
        last_first = []
        while inside:
            piece = _last_piece(joined, inside, set(discrete))
            boundary = _boundary(joined, piece)
            cliques = (c for c in _cliques(joined, piece | boundary, set()) if c & piece)
            listed = tuple(sorted(tuple(sorted(clique)) for clique in cliques))
            last_first.append(Block(tuple(sorted(piece)), tuple(sorted(boundary)), listed))
            inside -= piece
            joined = {v: near - piece for v, near in joined.items() if v not in piece}
        found += reversed(last_first)
    return found


def _last_piece(joined: _Adjacency, inside: set[int], discrete: set[int]) -> set[int]:
    """A small connected set of the inside nodes whose boundary is complete."""

    def can_be_last(piece: set[int]) -> bool:
        boundary = _boundary(joined, piece)
        return (piece.isdisjoint(discrete) or piece | boundary <= discrete) and all(
            boundary - {u} <= joined[u] for u in boundary
        )

    for v in sorted(inside, reverse=True):
        if can_be_last({v}):
            return {v}
    pieces = (
        piece
        for clique in _cliques(joined, set(joined), set())
        for piece in _connected(joined, set(joined) - clique)
        if piece <= inside and can_be_last(piece)
    )
    return min(pieces, key=lambda piece: (len(piece), sorted(piece)), default=set(inside))


def _boundary(joined: _Adjacency, piece: set[int]) -> set[int]:
    return {u for v in piece for u in joined[v]} - piece


def _connected(joined: _Adjacency, nodes: set[int]) -> Iterator[set[int]]:
    while nodes:
        piece, pending = set(), {min(nodes)}
        while pending:
            piece |= pending
            pending = _boundary(joined, pending) & nodes - piece
        nodes = nodes - piece
        yield piece


def _cliques(joined: _Adjacency, nodes: set[int], done: set[int]) -> Iterator[set[int]]:
    """The largest complete subsets of `nodes` that no node of `done` extends (Bron-Kerbosch)."""
    if not nodes:
        yield from () if done else (set(),)
        return
    pivot = max(nodes | done, key=lambda v: len(joined[v] & nodes))
    for v in nodes - joined[pivot]:
        yield from (rest | {v} for rest in _cliques(joined, nodes & joined[v], done & joined[v]))
        nodes, done = nodes - {v}, done | {v}
