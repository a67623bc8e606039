"""An LWF chain graph's likelihood as a product of small conditional models.

A component given its parents is an undirected model in which the parents are all joined. That model
splits at complete separators. Most pieces are single nodes, which are ordinary families; the others
hold a chordless cycle, and have no closed form.
"""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components

Adjacency = dict[int, set[int]]


class Block(NamedTuple):
    """Nodes given their parents, by index. `cliques` are the largest complete sets with a node."""

    nodes: tuple[int, ...]
    parents: tuple[int, ...]
    cliques: tuple[tuple[int, ...], ...]


def blocks(graph: Graph, discrete: Collection[int] = ()) -> list[Block]:
    """The factors of the likelihood, parents before children.

    Where it can be avoided, no `discrete` node is given a parent that is not.
    """
    return peeled(graph, lambda joined, inside: _last_piece(joined, inside, set(discrete)))


def peeled(graph: Graph, last_piece: Callable[[Adjacency, set[int]], set[int]]) -> list[Block]:
    """Factors, found by taking off each component's `last_piece` until nothing is left."""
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
            piece = last_piece(joined, inside)
            last_first.append(block_of(joined, piece))
            inside -= piece
            joined = {v: near - piece for v, near in joined.items() if v not in piece}
        found += reversed(last_first)
    return found


def block_of(joined: Adjacency, piece: set[int]) -> Block:
    """The piece given its boundary, which is complete."""
    boundary = boundary_of(joined, piece)
    cliques = (c for c in largest_cliques(joined, piece | boundary, set()) if c & piece)
    listed = tuple(sorted(tuple(sorted(clique)) for clique in cliques))
    return Block(tuple(sorted(piece)), tuple(sorted(boundary)), listed)


def _last_piece(joined: Adjacency, inside: set[int], discrete: set[int]) -> set[int]:
    """A small connected set of the inside nodes whose boundary is complete."""

    def can_be_last(piece: set[int]) -> bool:
        boundary = boundary_of(joined, piece)
        return (piece.isdisjoint(discrete) or piece | boundary <= discrete) and all(
            boundary - {u} <= joined[u] for u in boundary
        )

    for v in sorted(inside, reverse=True):
        if can_be_last({v}):
            return {v}
    pieces = (
        piece
        for clique in largest_cliques(joined, set(joined), set())
        for piece in connected_pieces(joined, set(joined) - clique)
        if piece <= inside and can_be_last(piece)
    )
    return min(pieces, key=lambda piece: (len(piece), sorted(piece)), default=set(inside))


def boundary_of(joined: Adjacency, piece: set[int]) -> set[int]:
    return {u for v in piece for u in joined[v]} - piece


def connected_pieces(joined: Adjacency, nodes: set[int]) -> Iterator[set[int]]:
    while nodes:
        piece, pending = set(), {min(nodes)}
        while pending:
            piece |= pending
            pending = boundary_of(joined, pending) & nodes - piece
        nodes = nodes - piece
        yield piece


def largest_cliques(joined: Adjacency, nodes: set[int], done: set[int]) -> Iterator[set[int]]:
    """The largest complete subsets of `nodes` that no node of `done` extends (Bron-Kerbosch)."""
    if not nodes:
        yield from () if done else (set(),)
        return
    pivot = max(nodes | done, key=lambda v: len(joined[v] & nodes))
    for v in nodes - joined[pivot]:
        yield from (
            rest | {v} for rest in largest_cliques(joined, nodes & joined[v], done & joined[v])
        )
        nodes, done = nodes - {v}, done | {v}
