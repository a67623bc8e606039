"""Builds a chain graph from a skeleton and the arrows of its complexes.

Components are peeled off from the last to the first. A node cannot be in the last component if an
arrow leaves it, or if one of its lines would then become the arrow of a new complex. Whatever is
left can be. For the pattern of a chain graph something always is, and the result has that pattern.
Conflicting tests can leave nothing; then arrows are respected from the strongest down, as far as
they can be.
"""

from collections.abc import Iterable, Mapping, Set

from exactpgm.engines.heuristics.draft import Draft, Pair
from exactpgm.graphs.structure import reachable
from exactpgm.knowledge.rules import BACKWARD, FORWARD, SYMMETRIC


def orient(draft: Draft, arrows: Mapping[Pair, float]) -> list[Pair]:
    """The arrows of a chain graph on the draft's skeleton; its other edges are lines.

    The knowledge must allow each of `arrows`, and some chain graph on this skeleton.
    """
    return _Peeling(draft, arrows).run()


class _Peeling:
    def __init__(self, draft: Draft, arrows: Mapping[Pair, float]) -> None:
        self._adjacent = adjacent = draft.adjacent
        states = draft.states
        self._by_strength = sorted(arrows, key=lambda arrow: (-arrows[arrow], arrow))
        # The knowledge's arrows out of each node, and the nodes that it keeps from coming later.
        self._forced = {
            x: {y for y in adjacent[x] if not states[x][y] & (BACKWARD | SYMMETRIC)}
            for x in adjacent
        }
        self._not_after = {
            x: {y for y in adjacent[x] if not states[x][y] & FORWARD} for x in adjacent
        }
        self._parents = {
            x: {y for y in adjacent[x] if (y, x) in arrows or x in self._forced[y]}
            for x in adjacent
        }
        self._left = set(adjacent)

    def run(self) -> list[Pair]:
        arrows = []
        while self._left:
            last = self._last_nodes(self._sink())
            self._left -= last
            arrows += [(x, y) for y in last for x in self._adjacent[y] & self._left]
        return arrows

    def _sink(self) -> set[int]:
        """Nodes that all reach each other, and reach nothing else, along lines and arrows."""

        def onwards(node: int) -> set[int]:
            return (self._adjacent[node] & self._left) - self._parents[node]

        def backwards(node: int) -> Iterable[int]:
            return (x for x in self._adjacent[node] & after if node not in self._parents[x])

        after = self._left
        while True:
            start = min(after)
            after = reachable([start], onwards)
            beyond = after - reachable([start], backwards)
            if not beyond:
                return after
            after = beyond

    def _last_nodes(self, sink: set[int]) -> set[int]:
        unforced = self._without(sink, {x for x in sink if self._forced[x] & sink})
        tails = [x for x, y in self._by_strength if x in sink and y in sink]
        if last := self._settle(sink, self._without(unforced, set(tails))):
            return last
        last = self._settle(sink, unforced) or unforced
        for tail in tails:
            if tail in last:
                last = self._settle(sink, self._without(last, {tail})) or last
        return last

    def _without(self, last: set[int], earlier: Set[int]) -> set[int]:
        return last - reachable(earlier, lambda node: self._not_after[node] & last)

    def _settle(self, sink: set[int], last: set[int]) -> set[int]:
        """Take nodes out of `last` until none of the lines into it would start a complex."""
        while unfit := {
            head
            for tail in sink - last
            for head in self._adjacent[tail] & last
            if tail not in self._parents[head] and self._starts_complex(tail, head, last)
        }:
            last = self._without(last, unfit)
        return last

    def _starts_complex(self, tail: int, head: int, last: set[int]) -> bool:
        far = self._left - self._adjacent[tail] - {tail}
        inside, outside = far & last, far - last
        section = reachable([head], lambda node: self._adjacent[node] & inside)
        return any(self._adjacent[node] & outside for node in section)
