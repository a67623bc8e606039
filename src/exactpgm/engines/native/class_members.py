"""Finds a chain graph that is equivalent to a given DAG and obeys the rules.

Every member of the class is its largest chain graph with some lines turned into arrows. The search
starts there. Each fault names the few arrows of which any lawful member must have one, and is
mended by trying them in turn; a fault that more arrows cannot mend names none.
"""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from exactpgm.budget import Budget
from exactpgm.graphs.dag import extension
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.lwf import complex_arrows, complexes, largest_chain_graph
from exactpgm.graphs.structure import anterior, with_arrows
from exactpgm.knowledge.rules import FORWARD, SYMMETRIC, Rules


class MemberSearch:
    """The DAG itself must meet the rules on adjacency, immoralities and separations."""

    def __init__(
        self, names: Sequence[str], rules: Rules, discrete: Collection[str], budget: Budget
    ) -> None:
        self.rules, self.discrete, self.budget = rules, frozenset(discrete), budget
        self.index = {name: place for place, name in enumerate(names)}
        self.ancestry = [(names[a], names[b], required) for a, b, required in rules.ancestry]

    def member(self, dag: Graph) -> Graph | None:
        """A lawful member with few arrows, or None."""
        return self._search(dag, self.ancestry)

    def is_obstacle(self, dag: Graph, nodes: Collection[str]) -> bool:
        """Whether no DAG that has the same edges among these nodes has a lawful member.

        A lawful member is lawful on any subset of its nodes, except for required ancestry.
        """
        inside = set(nodes)
        part = Graph(inside, [arrow for arrow in dag.directed if inside.issuperset(arrow)])
        forbidden = [rule for rule in self.ancestry if not rule[2] and inside.issuperset(rule[:2])]
        return self._search(part, forbidden) is None

    def directed(self, graph: Graph) -> Graph | None:
        """The equivalent DAG that keeps the graph's arrows and that the score allows, or None."""
        across = [
            (a, b)
            for a in graph.nodes
            if a in self.discrete
            for b in graph.neighbours[a] - self.discrete
        ]
        dag = extension(with_arrows(graph, [*graph.directed, *across]))
        return dag if dag and complex_arrows(dag) == complex_arrows(graph) else None

    def _search(self, dag: Graph, ancestry: Sequence[tuple[str, str, bool]]) -> Graph | None:
        largest, immoralities = largest_chain_graph(dag), set(complexes(dag))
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
            graph = with_arrows(dag, arrows)
            mends = next(self._faults(graph, immoralities, ancestry), None)
            if mends is None:
                return graph
            mends = [
                (a, b)
                for a, b in mends
                if b in graph.neighbours[a] and self._may_point(a, b) and (a, b) not in refused
            ]
            # If the DAG is lawful, its own arrows lead to a member with no backtracking.
            mends.sort(key=lambda arrow: arrow[0] not in dag.parents[arrow[1]])
            for place in reversed(range(len(mends))):
                pending.append((arrows | {mends[place]}, refused | set(mends[:place])))
        return None

    def _faults(
        self,
        graph: Graph,
        immoralities: set[tuple[str, ...]],
        ancestry: Sequence[tuple[str, str, bool]],
    ) -> Iterator[list[Pair]]:
        """For each fault, the arrows that could mend it. Those with fewer choices come first."""
        for node in graph.nodes:
            if len(graph.parents[node]) > self.rules.max_parents[self.index[node]]:
                yield []
        for a, b, required in ancestry:
            if required and a not in anterior(graph, [b]):
                yield []
        barred = [(a, b) for a, b, required in ancestry if not required]
        for start, end in [*barred, *((head, tail) for tail, head in graph.directed)]:
            if path := _shortest_path(graph, start, end):
                yield list(pairwise(path[::-1]))
        for path in complexes(graph):
            if path not in immoralities:
                yield [*pairwise(path[1:-1]), *pairwise(path[-2:0:-1])]
        for a, b in graph.undirected:
            if not self._state(a, b) & SYMMETRIC:
                yield [(a, b), (b, a)]
        for node in graph.nodes:
            if len(graph.neighbours[node]) > self.rules.max_neighbours[self.index[node]]:
                others = sorted(graph.neighbours[node])
                yield [arrow for other in others for arrow in ((node, other), (other, node))]
        if self.discrete and not self.directed(graph):
            yield []

    def _state(self, a: str, b: str) -> int:
        return int(self.rules.states[self.index[a], self.index[b]])

    def _may_point(self, a: str, b: str) -> bool:
        return bool(self._state(a, b) & FORWARD) and (a in self.discrete or b not in self.discrete)


def _shortest_path(graph: Graph, start: str, end: str) -> tuple[str, ...] | None:
    """Along lines, and arrows forwards."""
    paths: dict[str, tuple[str, ...]] = {start: (start,)}
    pending = deque([start])
    while pending and end not in paths:
        node = pending.popleft()
        for other in sorted(graph.children[node] | graph.neighbours[node]):
            if other not in paths:
                paths[other] = (*paths[node], other)
                pending.append(other)
    return paths.get(end)
