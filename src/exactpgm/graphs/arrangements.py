"""Chain graphs as arrangements of families and blocks, within limits (docs/methods/blocks.md)."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from exactpgm.graphs.blocks import (
    Adjacency,
    Block,
    boundary_of,
    by_size,
    connected_pieces,
    cut_off,
    is_complete,
    largest_cliques,
    peeled,
)
from exactpgm.graphs.graph import Graph


class Limits(NamedTuple):
    """The most nodes of a block, parents of a family, and parents of a block."""

    nodes: int
    parents: int
    block_parents: int


class _BeyondLimits(Exception):
    pass


def arrangement_of(names: Sequence[str], pieces: Iterable[Block]) -> Graph:
    """The chain graph whose components are these families and blocks."""
    arrows, lines = [], []
    for piece in pieces:
        for u, v in piece.edges():
            if u in piece.nodes and v in piece.nodes:
                lines.append((names[u], names[v]))
            else:
                arrows.append((names[u], names[v]) if v in piece.nodes else (names[v], names[u]))
    return Graph(names, arrows, lines)


def pieces_within(
    graph: Graph, limits: Limits, counted: Set[int], closed: Set[int]
) -> list[Block] | None:
    """An equivalent arrangement that keeps the graph's arrows, or None if none is within limits.

    A block's variables are all `counted` or none is, and `closed` nodes have only closed parents.
    """

    def fits(joined: Adjacency, piece: set[int]) -> bool:
        parents = boundary_of(joined, piece)
        if not (piece.isdisjoint(closed) or piece | parents <= closed):
            return False
        if len(piece) == 1:
            return len(parents) <= limits.parents and is_complete(joined, parents)
        return (
            len(piece) <= limits.nodes
            and len(parents) <= limits.block_parents
            and (piece | parents <= counted or counted.isdisjoint(piece | parents))
            and _is_prime(joined, piece | parents)
        )

    # A piece that fits can be taken off at once: what is left fits if the whole does.
    def last_piece(joined: Adjacency, inside: set[int]) -> set[int]:
        for piece in sorted(_ends(joined, inside, limits), key=by_size):
            if fits(joined, piece):
                return piece
        raise _BeyondLimits

    try:
        return peeled(graph, last_piece, fits)
    except _BeyondLimits:
        return None


def _ends(joined: Adjacency, inside: set[int], limits: Limits) -> Iterator[set[int]]:
    """The sets that a largest clique cuts off, each with the parents that it has no room for."""
    for piece in cut_off(joined, inside, limits.nodes):
        parents = boundary_of(joined, piece)
        spare = sorted(u for u in parents & inside if joined[u] <= piece | parents)
        yield piece.union(spare[: max(0, len(parents) - limits.block_parents)])


def _is_prime(joined: Adjacency, nodes: set[int]) -> bool:
    """Whether these nodes are not complete, and no complete set separates them."""
    for clique in largest_cliques(joined, nodes, set()):
        rest = list(connected_pieces(joined, nodes - clique))
        if len(rest) != 1 or not clique <= boundary_of(joined, rest[0]):
            return False
    return True
