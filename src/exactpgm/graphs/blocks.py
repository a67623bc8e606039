"""An LWF chain graph's likelihood as a product of small conditional models.

A component given its parents is an undirected model in which the parents are all joined. That model
splits at complete separators. Most pieces are single nodes, which are ordinary families; the others
hold a chordless cycle, and have no closed form.
"""

from collections.abc import Callable, Collection, Iterator
from heapq import heappop, heappush
from itertools import combinations
from typing import NamedTuple

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components, reachable

Adjacency = dict[int, set[int]]


class Block(NamedTuple):
    """Nodes given their parents, by index. `cliques` are the largest complete sets with a node."""

    nodes: tuple[int, ...]
    parents: tuple[int, ...]
    cliques: tuple[tuple[int, ...], ...]

    def edges(self) -> set[tuple[int, int]]:
        """The joined pairs that hold a node, each in rising order."""
        pairs = (pair for clique in self.cliques for pair in combinations(clique, 2))
        return {(u, v) for u, v in pairs if u in self.nodes or v in self.nodes}


def blocks(graph: Graph, discrete: Collection[int] = ()) -> list[Block]:
    """The factors of the likelihood, parents before children.

    Where it can be avoided, no `discrete` node is given a parent that is not.
    """
    counted = set(discrete)

    def can_be_last(joined: Adjacency, piece: set[int]) -> bool:
        boundary = boundary_of(joined, piece)
        is_of_one_kind = piece.isdisjoint(counted) or piece | boundary <= counted
        return is_of_one_kind and is_complete(joined, boundary)

    def last_block(joined: Adjacency, inside: set[int]) -> set[int]:
        most = 4
        while True:
            pieces = (p for p in cut_off(joined, inside, most) if can_be_last(joined, p))
            if (piece := min(pieces, key=by_size, default=None)) or most >= len(inside):
                return piece or set(inside)
            most *= 8

    return peeled(graph, last_block, can_be_last)


def peeled(
    graph: Graph,
    last_piece: Callable[[Adjacency, set[int]], set[int]],
    can_be_last: Callable[[Adjacency, set[int]], bool] = lambda joined, piece: False,
) -> list[Block]:
    """Factors, found by taking pieces off each component until nothing is left.

    The latest single node that `can_be_last` goes first, and must stay able to while others go.
    Where there is none, `last_piece` chooses.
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
        ready: list[int] = []
        waiting, changed = set(inside), set(inside)
        while inside:
            for v in changed & waiting:
                if can_be_last(joined, {v}):
                    waiting.remove(v)
                    heappush(ready, -v)
            piece = {-heappop(ready)} if ready else last_piece(joined, inside)
            last_first.append(block_of(joined, piece))
            changed = boundary_of(joined, piece)
            inside -= piece
            for v in piece:
                del joined[v]
            for u in changed:
                joined[u] -= piece
        found += reversed(last_first)
    return found


def block_of(joined: Adjacency, piece: set[int]) -> Block:
    """The piece given its boundary, which is complete."""
    boundary = boundary_of(joined, piece)
    cliques = (c for c in largest_cliques(joined, piece | boundary, set()) if c & piece)
    listed = tuple(sorted(tuple(sorted(clique)) for clique in cliques))
    return Block(tuple(sorted(piece)), tuple(sorted(boundary)), listed)


def cut_off(joined: Adjacency, inside: set[int], most: int) -> Iterator[set[int]]:
    """The connected sets of up to `most` inside nodes that a largest clique cuts from the rest."""
    for clique in largest_cliques(joined, set(joined), set()):
        seen: set[int] = set()
        for start in boundary_of(joined, clique):
            if start in seen:
                continue
            piece, pending = {start}, {start}
            while pending and pending <= inside and len(piece) <= most:
                pending = boundary_of(joined, pending) - clique - piece
                piece |= pending
            seen |= piece
            if not pending:
                yield piece


def by_size(piece: set[int]) -> tuple[int, list[int]]:
    return len(piece), sorted(piece)


def is_complete(joined: Adjacency, nodes: set[int]) -> bool:
    return all(len(nodes & joined[u]) == len(nodes) - 1 for u in nodes)


def boundary_of(joined: Adjacency, piece: set[int]) -> set[int]:
    return {u for v in piece for u in joined[v]} - piece


def connected_pieces(joined: Adjacency, nodes: set[int]) -> Iterator[set[int]]:
    inside = nodes
    while nodes:
        piece = reachable([min(nodes)], lambda v: joined[v] & inside)
        nodes = nodes - piece
        yield piece


def largest_cliques(joined: Adjacency, nodes: set[int], done: set[int]) -> Iterator[set[int]]:
    """The largest complete subsets of `nodes` that no node of `done` extends (Bron-Kerbosch)."""
    if not nodes:
        yield from () if done else (set(),)
        return
    pivot = max(nodes | done, key=lambda v: len(joined[v] & nodes))
    nodes, done = set(nodes), set(done)
    for v in nodes - joined[pivot]:
        yield from (
            rest | {v} for rest in largest_cliques(joined, nodes & joined[v], done & joined[v])
        )
        nodes.remove(v)
        done.add(v)
