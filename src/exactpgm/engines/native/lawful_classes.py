"""The best classes of chain graphs that have a member which obeys the knowledge.

A class has one score, so the best arrangements are found under weakened knowledge, and each is
asked for a member that obeys the knowledge in full. If it has none, a few of its nodes usually show
why, and the search branches on the first of their pairs that a better arrangement changes.
"""

import heapq
import math
from dataclasses import dataclass, replace
from itertools import combinations

from exactpgm.budget import Budget
from exactpgm.engines.minimal_subsets import minimal_subset
from exactpgm.engines.native.arrangement_search import Pieces, best_arrangements
from exactpgm.engines.native.class_members import MemberSearch
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem, Solution
from exactpgm.engines.ranking import MOST_TIES_LISTED, ranked
from exactpgm.engines.relay import relay
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import Edge, Knowledge
from exactpgm.models.equivalence import class_key

# A search leaves time to find a member of its best class and, until a lawful graph is known, time
# for the next search.
_SHARE_WITH_KNOWLEDGE, _SHARE_WITH_NO_GRAPH = 0.95, 0.6
_ROUND_OFF = 1e-7
# Roughly the nanoseconds that a search takes outside the compiled code.
_WORK_OF_A_SEARCH = 3e6


def narrowed(problem: ScoreProblem, knowledge: Knowledge) -> ScoreProblem:
    return replace(problem, knowledge=(*problem.knowledge, *knowledge))


@dataclass
class _Branch:
    """The arrangements that obey `extra`. None that is yet to be judged passes `bound`."""

    bound: float
    top: int
    extra: Knowledge = ()

    def __lt__(self, other: "_Branch") -> bool:
        return self.bound > other.bound


class ClassSearch:
    """`relaxation` holds the weakened form of the problem's knowledge, which `members` has."""

    def __init__(
        self,
        problem: ScoreProblem,
        relaxation: ScoreProblem,
        request: Request,
        pieces: Pieces,
        members: MemberSearch,
        budget: Budget,
    ) -> None:
        self.problem, self.relaxation, self.request = problem, relaxation, request
        self.pieces, self.members, self.budget = pieces, members, budget
        self.wants_ties = request.top > 1 or request.all_optimal
        self.open = [_Branch(math.inf, request.top + self.wants_ties)]
        self.abandoned: list[_Branch] = []
        self.lawful: dict[object, Solution] = {}
        self.values: list[float] = []
        self.best: Graph | None = None
        self.notes: dict[str, None] = {}
        self.searches = 0

    def run(self, known: Solution | None) -> Outcome:
        """`known` is a lawful graph within the limits."""
        least = -math.inf if self.request.cutoff is None else self.request.cutoff - SCORE_TOLERANCE
        if known and known.value is not None and known.value >= least:
            self._keep(known.graph, known.value)
        try:
            while self.open and self._may_matter(self.open[0]) and self.budget.work:
                # The branch stays open until it is settled, so that its bound survives a limit.
                successors = self._explore(self.open[0])
                heapq.heappop(self.open)
                for successor in successors:
                    heapq.heappush(self.open, successor)
                self.budget.report("searching", bound=self._bound())
                self.budget.check()
                if not self.lawful and (self.open or self.abandoned) and self.searches == 1:
                    self._try_strict()
        except LimitReached as limit:
            if not self.budget.spent():
                self.notes[str(limit)] = None
        return self._outcome()

    def _explore(self, branch: _Branch) -> list[_Branch]:
        is_hurried = not self.lawful and self._is_weakened()
        outcome = self._search(branch.extra, branch.top)
        if outcome.bound is not None:
            branch.bound = min(branch.bound, outcome.bound)
        for place, (arrangement, value) in enumerate(outcome.solutions):
            assert value is not None
            if outcome.complete:
                branch.bound = value
            if place:
                self.budget.check()
            is_lawful = self._judge(arrangement, value)
            if not is_lawful and self.members.is_obstacle(arrangement, arrangement.nodes):
                return self._split(branch, arrangement)
        if outcome.complete and len(outcome.solutions) < branch.top:
            return []
        if outcome.complete and self._tied() < MOST_TIES_LISTED:
            return [replace(branch, top=4 * branch.top)]
        if outcome.complete:
            self.notes[f"at least {MOST_TIES_LISTED:,} classes tie; no more were listed"] = None
        elif is_hurried and self.lawful:
            return [branch]
        self.abandoned.append(branch)
        return []

    def _split(self, branch: _Branch, graph: Graph) -> list[_Branch]:
        """Branches that hold every arrangement which differs from this one on its obstacle."""
        nodes = minimal_subset(graph.nodes, lambda part: self.members.is_obstacle(graph, part))
        same = [_edge_as_in(graph, a, b) for a, b in combinations(sorted(nodes), 2)]
        same.sort(key=lambda edge: not edge.required)
        extras = (
            (*branch.extra, *same[:place], replace(edge, required=not edge.required))
            for place, edge in enumerate(same)
        )
        return [replace(branch, extra=extra) for extra in extras]

    def _search(self, extra: Knowledge, top: int) -> Outcome:
        relaxation = narrowed(self.relaxation, extra)
        if not relaxation.rules.states.all():
            return Outcome("infeasible", complete=True)
        is_first = self.searches == 0
        self.searches += 1
        self.budget.spend(_WORK_OF_A_SEARCH)
        seconds = _SHARE_WITH_KNOWLEDGE if self.lawful else _SHARE_WITH_NO_GRAPH
        share = self.budget.share(seconds if self._is_weakened() else 1)
        relay(share, self.budget, bounds_hold=is_first, accepts=self.members.is_lawful)
        start = self.members.arrangement(self.best) if self.best and not extra else None
        request = Request(top, start=start, cutoff=self._cutoff(), options=self.request.options)
        outcome = best_arrangements(self.pieces, relaxation, request, share)
        self.notes |= dict.fromkeys(outcome.notes)
        return outcome

    def _is_weakened(self) -> bool:
        return not set(self.problem.knowledge) <= set(self.relaxation.knowledge)

    def _try_strict(self) -> None:
        """Look for a first graph among the arrangements that obey the knowledge, lines apart."""
        kept = (c for c in self.problem.knowledge if not (isinstance(c, Edge) and c.kind == "--"))
        for arrangement, value in self._search(tuple(kept), 1).solutions:
            assert value is not None
            self._judge(arrangement, value)

    def _judge(self, arrangement: Graph, value: float) -> bool:
        """Whether the class has a lawful member, which is then kept."""
        if class_key(arrangement, "lwf") in self.lawful:
            return True
        if member := self.members.member(arrangement):
            self._keep(member, value)
        return member is not None

    def _keep(self, member: Graph, value: float) -> None:
        if not self.values or value > self.values[0]:
            self.best = member
            self.budget.report("searching", value, graph=member)
        self.lawful[class_key(member, "lwf")] = Solution(member, value)
        self.values.append(value)
        self.values.sort(reverse=True)

    def _tied(self) -> int:
        return sum(value >= self.values[0] - SCORE_TOLERANCE for value in self.values)

    def _cutoff(self) -> float | None:
        top = self.request.top
        return self.values[top - 1] if len(self.values) >= top else self.request.cutoff

    def _may_matter(self, branch: _Branch) -> bool:
        cutoff = self._cutoff()
        slack = -SCORE_TOLERANCE if self.wants_ties or not self.lawful else _ROUND_OFF
        return cutoff is None or branch.bound >= cutoff + slack

    def _bound(self) -> float | None:
        bounds = [*self.values[:1], *(branch.bound for branch in (*self.open, *self.abandoned))]
        bound = max(bounds, default=math.inf)
        return bound if bound < math.inf else None

    def _outcome(self) -> Outcome:
        complete = not any(map(self._may_matter, (*self.open, *self.abandoned)))
        bound = self._bound()
        outcome = Outcome("unknown", bound=bound, complete=complete, notes=tuple(self.notes))
        if not self.lawful:
            return replace(outcome, status="infeasible", bound=None) if complete else outcome
        wanted = max(self.request.top, self._tied() if self.request.all_optimal else 1)
        solutions = tuple(ranked(self.lawful.values())[:wanted])
        if bound is None or bound > self.values[0] + _ROUND_OFF:
            return replace(outcome, status="limit", solutions=solutions)
        return replace(outcome, status="optimal", solutions=solutions, bound=solutions[0].value)


def _edge_as_in(graph: Graph, a: str, b: str) -> Edge:
    """The constraint that fixes the pair to its state in the graph."""
    if b not in graph.adjacent[a]:
        return Edge(a, "~", b, required=False)
    if b in graph.neighbours[a]:
        return Edge(a, "--", b)
    return Edge(a, "->", b) if a in graph.parents[b] else Edge(b, "->", a)
