"""Finds a chain graph that is equivalent to a given arrangement and obeys the rules.

Every member of the class is its largest chain graph with some lines turned into arrows. The search
starts there. Each fault names the few arrows of which any feasible member must have one, and is
mended by trying them in turn; a fault that more arrows cannot mend names none.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, pairwise

from exactpgm.budget import Budget
from exactpgm.graphs.arrangements import Limits, arrangement_of, pieces_within
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import anterior, shortest_path, with_arrows
from exactpgm.knowledge.rules import FORWARD, SYMMETRIC, Rules
from exactpgm.models.lwf import complexes, largest_chain_graph
from exactpgm.models.separation import separated
from exactpgm.scores.table_score import TableScore


class MemberSearch:
    """An arrangement given to it has every required adjacency, and no forbidden one."""

    def __init__(
        self, source: TableScore, rules: Rules, limits: Limits | None, budget: Budget
    ) -> None:
        self.names = names = source.names
        self.rules, self.limits, self.budget = rules, limits, budget
        self._is_curved = source.is_curved
        self.counted, self.closed = (
            frozenset(names[v] for v in own) for own in (source.counted, source.closed)
        )
        self.index = {name: place for place, name in enumerate(names)}
        self.ancestry = [(names[a], names[b], required) for a, b, required in rules.ancestry]

    def is_feasible(self, arrangement: Graph) -> bool:
        return (
            all(self._may_point(*arrow) for arrow in arrangement.directed)
            and next(self._faults(arrangement, self.ancestry), None) is None
            and self._suits_class(arrangement, whole=True)
        )

    def member(self, arrangement: Graph) -> Graph | None:
        """The arrangement if it is feasible, or else a feasible member with few arrows, or None."""
        if self.is_feasible(arrangement):
            return arrangement
        # With curves, another member would have another score.
        return None if self._is_curved else self._search(arrangement, whole=True)

    def is_obstacle(self, arrangement: Graph, nodes: Collection[str]) -> bool:
        """Whether no graph that has the same edges among these nodes has a feasible member.

        A feasible member is feasible on any subset of its nodes, except for required ancestry,
        required dependences and the limits on blocks.
        """
        inside = set(nodes)
        arrows, lines = arrangement.directed, arrangement.undirected
        part = Graph(inside, filter(inside.issuperset, arrows), filter(inside.issuperset, lines))
        return self._search(part, whole=False) is None

    def arrangement(self, graph: Graph, limited: bool = True) -> Graph | None:
        """The equivalent arrangement that keeps the graph's arrows, if the score allows one."""
        size = len(graph.nodes)
        counted, closed = (
            {graph.index[v] for v in own if v in graph.index} for own in (self.counted, self.closed)
        )
        limits = self.limits if limited and self.limits else Limits(size, size, size)
        pieces = pieces_within(graph, limits, counted, closed)
        return None if pieces is None else arrangement_of(graph.nodes, pieces)

    def _suits_class(self, graph: Graph, whole: bool) -> bool:
        """Whether the rules hold on which all members of a class agree."""
        for triple in self.rules.no_immoralities:
            a, child, b = (self.names[v] for v in triple)
            if {a, b} <= graph.parents.get(child, set()) and b not in graph.adjacent[a]:
                return False
        for x, y, given, independent in self.rules.separations:
            ends = self.names[x], self.names[y]
            if (whole or independent) and all(end in graph.index for end in ends):
                present = [self.names[z] for z in given if self.names[z] in graph.index]
                if separated(graph, "lwf", *ends, present) != independent:
                    return False
        return True

    def _search(self, given: Graph, whole: bool) -> Graph | None:
        if not self._suits_class(given, whole):
            return None
        ancestry = [
            (a, b, required)
            for a, b, required in self.ancestry
            if whole or (not required and a in given.index and b in given.index)
        ]
        largest, kept = largest_chain_graph(given), set(complexes(given))
        if not all(self._may_point(*arrow) for arrow in largest.directed):
            return None
        forced = {
            (a, b)
            for line in largest.undirected
            for a, b in (line, line[::-1])
            if not self._state(a, b) & SYMMETRIC and not self._may_point(b, a)
        }
        if not all(self._may_point(*arrow) for arrow in forced):
            return None
        pending = [({*largest.directed, *forced}, set[Pair]())]
        while pending:
            self.budget.check()
            arrows, refused = pending.pop()
            graph = with_arrows(given, arrows)
            mends = next(chain(self._faults(graph, ancestry), _misshapen(graph, kept)), None)
            if mends is None:
                # More arrows would leave fewer ways to arrange it.
                if self.arrangement(graph, limited=whole):
                    return graph
                continue
            mends = [
                (a, b)
                for a, b in mends
                if b in graph.neighbours[a] and self._may_point(a, b) and (a, b) not in refused
            ]
            # The arrangement's own arrows fit together, so they are tried first.
            mends.sort(key=lambda arrow: arrow[0] not in given.parents[arrow[1]])
            for place in reversed(range(len(mends))):
                pending.append((arrows | {mends[place]}, refused | set(mends[:place])))
        return None

    def _faults(
        self, graph: Graph, ancestry: Sequence[tuple[str, str, bool]]
    ) -> Iterator[list[Pair]]:
        """For each fault, the arrows that could mend it. Those with fewer choices come first."""
        for node in graph.nodes:
            if len(graph.parents[node]) > self.rules.max_parents[self.index[node]]:
                yield []
        for a, b, required in ancestry:
            if required and a not in anterior(graph, [b]):
                yield []
        yield from _cutting(graph, [(a, b) for a, b, required in ancestry if not required])
        for a, b in graph.undirected:
            if not self._state(a, b) & SYMMETRIC:
                yield [(a, b), (b, a)]
        for node in graph.nodes:
            if len(graph.neighbours[node]) > self.rules.max_neighbours[self.index[node]]:
                others = sorted(graph.neighbours[node])
                yield [arrow for other in others for arrow in ((node, other), (other, node))]

    def _state(self, a: str, b: str) -> int:
        return int(self.rules.states[self.index[a], self.index[b]])

    def _may_point(self, a: str, b: str) -> bool:
        return bool(self._state(a, b) & FORWARD) and (a in self.closed or b not in self.closed)


def _misshapen(graph: Graph, kept: set[tuple[str, ...]]) -> Iterator[list[Pair]]:
    """The arrows that could mend each cycle, and each complex that the class does not have."""
    yield from _cutting(graph, [(head, tail) for tail, head in graph.directed])
    for path in complexes(graph):
        if path not in kept:
            yield [*pairwise(path[1:-1]), *pairwise(path[-2:0:-1])]


def _cutting(graph: Graph, barred: Sequence[Pair]) -> Iterator[list[Pair]]:
    """The arrows that could cut a path, for each pair that must have none."""
    for start, end in barred:
        if path := shortest_path(
            start, end, lambda v: sorted(graph.children[v] | graph.neighbours[v])
        ):
            yield list(pairwise(path[::-1]))
