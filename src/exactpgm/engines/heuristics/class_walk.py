"""Random walks through a class of LWF chain graphs, by feasible merges and splits.

Sets of nodes are bit masks, so that a graph is small and can be a key.
"""

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

# A component with large cliques has too many complete subsets to try; the smaller ones come first.
_MOST_COMPLETE_SETS = 512
_MOST_REMEMBERED = 20_000


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def union(masks: tuple[int, ...], nodes: int) -> int:
    """The union of the masks of these nodes."""
    found = 0
    while nodes:
        lowest = nodes & -nodes
        found |= masks[lowest.bit_length() - 1]
        nodes ^= lowest
    return found


def closure(steps: tuple[int, ...], start: int, within: int = -1) -> int:
    found = fresh = start
    while fresh := union(steps, fresh) & within & ~found:
        found |= fresh
    return found


# A chain graph is the boundary of each node: its parents and its neighbours.
Boundaries = tuple[int, ...]


class Move(NamedTuple):
    """A merge or a split: the edges from `upper` to `lower` turn into lines, or into arrows."""

    upper: int
    lower: int


class _Member(NamedTuple):
    """A graph with its merges and its splits. A move once taken is replaced by where it leads."""

    graph: Boundaries
    kinds: "list[list[Move | _Member]]"


class ClassWalk:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._members: dict[Boundaries, _Member] = {}
        self._splits: dict[tuple[int, ...], list[Move]] = {}

    def wander(self, graph: Boundaries, moves: int) -> Boundaries:
        """An equivalent graph, about this many moves away. Merges and splits are equally likely.

        Each move changes the number of components by one, so a fixed number of moves could reach
        only part of the class.
        """
        if len(self._members) > _MOST_REMEMBERED:
            self._members, self._splits = {}, {}
        random, member = self._rng.random, self._member(graph)
        for _ in range(moves - 1 + int(3 * random()) if member.kinds else 0):
            exits = member.kinds[int(random() * len(member.kinds))]
            place = int(random() * len(exits))
            following = exits[place]
            if isinstance(following, Move):
                following = exits[place] = self._member(_moved(member.graph, following))
            member = following
        return member.graph

    def _member(self, graph: Boundaries) -> _Member:
        if graph not in self._members:
            self._members[graph] = _Member(graph, [[*moves] for moves in self._list_moves(graph)])
        return self._members[graph]

    def _list_moves(self, graph: Boundaries) -> list[list[Move]]:
        lines = neighbours(graph)
        pieces = list(_pieces(lines, (1 << len(graph)) - 1))
        merges, splits = [], []
        for piece in pieces:
            if parents := union(graph, piece) & ~piece:
                uppers = (parents & other for other in pieces if parents & other)
                merges += [Move(upper, piece) for upper in uppers if _covers(graph, upper, parents)]
            if piece & (piece - 1):
                key = (piece, *(graph[node] for node in members(piece)))
                if key not in self._splits:
                    self._splits[key] = list(_splits(graph, lines, piece))
                splits += self._splits[key]
        return [moves for moves in (merges, splits) if moves]


def neighbours(graph: Boundaries) -> tuple[int, ...]:
    lines = [0] * len(graph)
    for node, boundary in enumerate(graph):
        for other in members(boundary >> node << node):
            if graph[other] >> node & 1:
                lines[node] |= 1 << other
                lines[other] |= 1 << node
    return tuple(lines)


def _pieces(lines: tuple[int, ...], nodes: int) -> Iterator[int]:
    while nodes:
        piece = closure(lines, nodes & -nodes, nodes)
        yield piece
        nodes ^= piece


def _covers(graph: Boundaries, upper: int, boundary: int) -> bool:
    """The condition of both moves: each node of `upper` has the rest of `boundary` in its own."""
    return all(boundary & ~graph[node] == 1 << node for node in members(upper))


def _splits(graph: Boundaries, lines: tuple[int, ...], piece: int) -> Iterator[Move]:
    for upper in islice(_complete_sets(lines, piece), _MOST_COMPLETE_SETS):
        for lower in _pieces(lines, piece ^ upper):
            boundary = union(graph, lower) & ~lower
            if boundary & piece == upper and _covers(graph, upper, boundary):
                yield Move(upper, lower)


def _complete_sets(lines: tuple[int, ...], piece: int) -> Iterator[int]:
    queue = [(0, piece)]
    for complete, candidates in queue:
        for node in members(candidates):
            yield complete | 1 << node
            queue.append((complete | 1 << node, candidates & lines[node] & -(2 << node)))


def _moved(graph: Boundaries, move: Move) -> Boundaries:
    boundaries = list(graph)
    for tail in members(move.upper):
        for head in members(move.lower):
            if graph[head] >> tail & 1:
                boundaries[tail] ^= 1 << head
    return tuple(boundaries)
