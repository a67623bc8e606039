"""One member of a class, whichever a search by score came to.

Members tie but for round-off, which differs between machines. Knowledge, curves or a list of scores
can rule some out, so the first is sought among those that are feasible and as good.
"""

import math
from collections.abc import Callable, Set
from functools import cache, cached_property

from exactpgm.budget import Budget
from exactpgm.check.knowledge import broken
from exactpgm.check.limits import beyond_limits
from exactpgm.engines.problem import ScoreProblem, Solution
from exactpgm.errors import InputError, LimitReached
from exactpgm.graphs.arrangements import Limits, arrangement_of, pieces_within
from exactpgm.graphs.blocks import Block, blocks
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components, heads, reachable, with_arrows
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.knowledge.rules import ANY_EDGE, FORWARD, coded
from exactpgm.models.equivalence import class_key, representative
from exactpgm.models.narrowing import member_of
from exactpgm.models.registry import model_named
from exactpgm.models.validity import why_invalid
from exactpgm.scores.local_scores import LocalScores

# Equivalent graphs differ by less than this, unless their scores were rounded for a file.
_ROUND_OFF, _RELATIVE_ROUND_OFF = 5e-7, 1e-12


class Members:
    """Those that are within `restrictions`."""

    def __init__(self, problem: ScoreProblem, restrictions: Restrictions, budget: Budget) -> None:
        self._problem, self._restrictions, self._budget = problem, restrictions, budget
        self._model, self._score = model_named(problem.model), cache(self._piece_score)

    def first(self, found: Solution) -> Solution:
        """The first member of its class that ties with it. A spent budget ends the search."""
        graph, value = found
        assert value is not None
        if self._budget.spent() or "->" not in self._model.edges:
            return found
        model, targets = self._problem.model, self._problem.targets
        shown = representative(graph, model, targets)
        plain = self._plain_member(shown)
        if plain == graph:
            return found
        key, slack = class_key(graph, model, targets), _ROUND_OFF + _RELATIVE_ROUND_OFF * abs(value)

        def ties(other: Graph) -> bool:
            return (
                self._is_feasible(other)
                and class_key(other, model, targets) == key
                and abs(self._gain(graph, other)) <= slack
            )

        member = (
            plain if plain and ties(plain) else self._peeled(graph, plain or graph, shown, ties)
        )
        return Solution(member, value + self._gain(graph, member))

    def _plain_member(self, shown: Graph) -> Graph | None:
        """With as few symmetric edges as can be, and arrows that point to the later name."""
        if self._problem.knowledge:
            states, index = self._problem.rules.states, shown.index
            lines = (pair for line in shown.undirected for pair in (line, line[::-1]))
            given = {(a, b) for a, b in lines if states[index[a], index[b]] & ANY_EDGE == FORWARD}
            shown = with_arrows(shown, heads(shown) | given) if given else shown
        member = member_of(shown, self._problem.model)
        if not (member and member.undirected):
            return member
        source, size, stated = self._problem.table, len(shown.nodes), self._restrictions
        limits = Limits(stated.get("max_block", size), size, stated.get("max_block_parents", size))
        pieces = pieces_within(member, limits, source.counted, source.closed)
        return arrangement_of(shown.nodes, pieces) if pieces else None

    def _peeled(
        self, graph: Graph, plain: Graph, shown: Graph, ties: Callable[[Graph], bool]
    ) -> Graph:
        """Put last the latest node, or else block of `plain`, that can be; and so with the rest."""
        pieces = [frozenset([v]) for v in reversed(graph.nodes)]
        pieces += [frozenset(nodes) for nodes in components(plain) if len(nodes) > 1]
        left, tried = set(graph.nodes), set()
        while left and not self._budget.spent():
            for piece in pieces:
                if not piece <= left or any(shown.children[v] & left - piece for v in piece):
                    continue
                around = frozenset(u for v in piece for u in graph.adjacent[v] & left)
                if (piece, around) not in tried:
                    tried.add((piece, around))
                    moved = _with_last(graph, piece, around - piece, plain)
                    if moved is graph or ties(moved):
                        graph = moved
                        left -= piece
                        break
            else:
                left -= _last_nodes(graph, left)
        return graph

    def _is_feasible(self, graph: Graph) -> bool:
        problem = self._problem
        if why_invalid(graph, problem.model) or broken(problem.knowledge, graph, problem.model):
            return False
        return not (self._model.has_blocks and beyond_limits(graph, self._restrictions))

    def _gain(self, graph: Graph, other: Graph) -> float:
        if graph.bidirected or other.bidirected:
            return self._by_districts(other) - self._by_districts(graph)
        counted = self._problem.table.counted if graph.undirected or other.undirected else ()
        old, new = set(blocks(graph, counted)), set(blocks(other, counted))
        return math.fsum(map(self._score, new - old)) - math.fsum(map(self._score, old - new))

    def _piece_score(self, piece: Block) -> float:
        source = self._problem.source
        if isinstance(source, LocalScores):
            row = source.row_of(piece.nodes[0], piece.parents)
            return -math.inf if row is None else float(source.scores[row])
        try:
            return source.block(piece, self._budget)
        except (InputError, LimitReached):
            return -math.inf

    @cached_property
    def _by_districts(self) -> Callable[[Graph], float]:
        from exactpgm.scores.posterior.districts import district_score

        score = district_score(self._problem.table)
        return lambda graph: score.of(coded(graph))


def _with_last(graph: Graph, piece: Set[str], parents: Set[str], plain: Graph) -> Graph:
    """With arrows from these parents, and the piece's own edges as in `plain`."""
    old = {e for e in graph.edges() if {e[0], e[2]} & piece and {e[0], e[2]} <= piece | parents}
    new = {(u, "->", v) for v in piece for u in graph.adjacent[v] & parents}
    new |= {e for e in plain.edges() if {e[0], e[2]} <= piece} if len(piece) > 1 else set()
    return graph if new == old else Graph.from_edges(graph.nodes, set(graph.edges()) - old | new)


def _last_nodes(graph: Graph, left: Set[str]) -> set[str]:
    """The fewest nodes from which no edge leads on to another that is left."""

    def onward(v: str) -> Set[str]:
        return (graph.children[v] | graph.neighbours[v]) & left

    return min((reachable([v], onward) for v in reversed(graph.nodes) if v in left), key=len)
