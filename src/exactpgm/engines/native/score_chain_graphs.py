"""The best LWF chain graphs by score, among those that are equivalent to a DAG.

A class has one score, so the network search finds the best classes under weakened knowledge, and
each is asked for a member that obeys the knowledge in full. If it has none, a few of its nodes
usually show why, and the search branches on the first of their pairs that a better DAG changes.
"""

import heapq
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

from exactpgm.budget import Budget
from exactpgm.engines.native import networks
from exactpgm.engines.native.class_members import MemberSearch
from exactpgm.engines.native.dag_relaxation import is_tight, relaxed
from exactpgm.engines.native.networks import ranked
from exactpgm.engines.parent_set_search import Share, default_cap
from exactpgm.errors import InputError, LimitReached
from exactpgm.evidence.chain_graph_scores import chain_graph_score
from exactpgm.evidence.family_scores import kinds_of
from exactpgm.evidence.local_scores import TableScore
from exactpgm.graphs.equivalence import class_key
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import AtMost, Edge, Knowledge
from exactpgm.minimal_subsets import minimal_subset
from exactpgm.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem, Solution

# Until a lawful graph is known, a search leaves some time for the next one.
_SHARE_WITH_NO_GRAPH = 0.6
_ROUND_OFF = 1e-7


def solve(problem: ScoreProblem, request: Request, budget: Budget) -> Outcome:
    """The source is a table with BIC or AIC."""
    if (request.options.max_block or 1) > 1:
        raise InputError(
            "--max-block above 1 is not supported: a score searches the chain graphs that are "
            "equivalent to a DAG. Leave it out, or use --objective weight for all chain graphs"
        )
    source = problem.source
    assert isinstance(source, TableScore)
    kinds = zip(source.names, kinds_of(source.data), strict=True)
    discrete = [name for name, kind in kinds if kind == "discrete"]
    members = MemberSearch(problem.names, problem.rules, discrete, budget)

    relaxation, restrictions = relaxed(problem), {"max_block": 1}
    if (cap := default_cap(relaxation, source)) is not None:
        relaxation = _narrowed(relaxation, (AtMost(cap, "parents"),))
        restrictions["max_parents"] = cap
    start = request.start and members.directed(request.start)
    limits = zip(problem.names, relaxation.rules.max_parents, strict=True)
    if start and any(len(start.parents[node]) > limit for node, limit in limits):
        start = None
    unused = ["the start was not used: it is not equivalent to a DAG within the parent limit"]
    notes = unused if request.start and not start else []
    request = replace(request, start=start)

    if is_tight(problem, relaxation):
        outcome = networks.solve(relaxation, request, budget)
        outcome = replace(outcome, solutions=_with_lines(outcome.solutions, members))
    else:
        outcome = _Branching(problem, relaxation, request, members).run()
    return replace(outcome, restrictions=restrictions, notes=(*notes, *outcome.notes))


def _narrowed(problem: ScoreProblem, knowledge: Knowledge) -> ScoreProblem:
    return replace(problem, knowledge=(*problem.knowledge, *knowledge))


def _with_lines(lawful_dags: tuple[Solution, ...], members: MemberSearch) -> tuple[Solution, ...]:
    """Drop the directions that neither the class nor the knowledge needs, while time lasts."""
    solutions = list(lawful_dags)
    with suppress(LimitReached):
        for place, (dag, value) in enumerate(lawful_dags):
            members.budget.check()
            solutions[place] = Solution(members.member(dag) or dag, value)
    return tuple(solutions)


@dataclass
class _Branch:
    """The DAGs that obey `extra`. No class of theirs that is yet to be judged passes `bound`."""

    bound: float
    top: int
    extra: Knowledge = ()

    def __lt__(self, other: "_Branch") -> bool:
        return self.bound > other.bound


class _Branching:
    def __init__(
        self,
        problem: ScoreProblem,
        relaxation: ScoreProblem,
        request: Request,
        members: MemberSearch,
    ) -> None:
        self.problem, self.relaxation, self.request = problem, relaxation, request
        self.members, self.budget = members, members.budget
        self.open = [_Branch(math.inf, request.top + request.all_optimal)]
        self.abandoned: list[_Branch] = []
        self.lawful: list[Solution] = []
        self.values: list[float] = []
        self.judged: set[object] = set()
        self.notes: dict[str, None] = {}
        self.searches = 0

    def run(self) -> Outcome:
        with suppress(LimitReached):
            if start := self.request.start:
                self._judge_start(start)
            while self.open and self._may_matter(self.open[0]):
                self.budget.check()
                # The branch stays open until it is settled, so that its bound survives a limit.
                successors = self._explore(self.open[0])
                heapq.heappop(self.open)
                for successor in successors:
                    heapq.heappush(self.open, successor)
                if not self.lawful and (self.open or self.abandoned) and self.searches == 1:
                    self._try_strict()
                self.budget.report("searching", bound=self._bound())
        return self._outcome()

    def _explore(self, branch: _Branch) -> list[_Branch]:
        is_hurried = not self.lawful
        outcome = self._search(_narrowed(self.relaxation, branch.extra), branch.top)
        if outcome.bound is not None:
            branch.bound = min(branch.bound, outcome.bound)
        for dag, value in outcome.solutions:
            assert value is not None
            if outcome.complete:
                branch.bound = value
            if not self._judge(dag, value) and self.members.is_obstacle(dag, dag.nodes):
                return self._split(branch, dag)
        if outcome.complete:
            is_full = len(outcome.solutions) == branch.top
            return [replace(branch, top=4 * branch.top)] if is_full else []
        if is_hurried and self.lawful:
            return [branch]
        self.abandoned.append(branch)
        return []

    def _split(self, branch: _Branch, dag: Graph) -> list[_Branch]:
        """Branches that hold every DAG which differs from this one on its obstacle."""
        nodes = minimal_subset(dag.nodes, lambda part: self.members.is_obstacle(dag, part))
        same = [_edge_as_in(dag, a, b) for a, b in combinations(sorted(nodes), 2)]
        same.sort(key=lambda edge: not edge.required)
        extras = (
            (*branch.extra, *same[:place], replace(edge, required=not edge.required))
            for place, edge in enumerate(same)
        )
        return [
            replace(branch, extra=extra)
            for extra in extras
            if _narrowed(self.relaxation, extra).rules.states.all()
        ]

    def _search(self, dags: ScoreProblem, top: int) -> Outcome:
        self.searches += 1
        request = Request(top=top, cutoff=self._cutoff(), options=self.request.options)
        share = Share.of(self.budget, 1 if self.lawful else _SHARE_WITH_NO_GRAPH)
        outcome = networks.solve(dags, request, share)
        self.notes |= dict.fromkeys(outcome.notes)
        return outcome

    def _try_strict(self) -> None:
        """Look for a first graph among the DAGs that obey the knowledge, lines apart."""
        kept = (c for c in self.problem.knowledge if not (isinstance(c, Edge) and c.kind == "--"))
        for dag, value in self._search(_narrowed(self.relaxation, tuple(kept)), 1).solutions:
            assert value is not None
            self._judge(dag, value)

    def _judge_start(self, dag: Graph) -> None:
        assert isinstance(self.problem.source, TableScore)
        value, cutoff = chain_graph_score(self.problem.source, dag), self.request.cutoff
        if cutoff is None or value >= cutoff:
            self._judge(dag, value)

    def _judge(self, dag: Graph, value: float) -> bool:
        """Whether the class has a lawful member, which is then kept."""
        if (key := class_key(dag, "lwf")) in self.judged:
            return True
        if (member := self.members.member(dag)) is None:
            return False
        if not self.values or value > self.values[0]:
            self.budget.report("searching", value, graph=member)
        self.judged.add(key)
        self.lawful.append(Solution(member, value))
        self.values = sorted([*self.values, value], reverse=True)
        return True

    def _cutoff(self) -> float | None:
        top = self.request.top
        return self.values[top - 1] if len(self.values) >= top else self.request.cutoff

    def _may_matter(self, branch: _Branch) -> bool:
        cutoff = self._cutoff()
        wants_ties = self.request.top > 1 or self.request.all_optimal or not self.lawful
        slack = -SCORE_TOLERANCE if wants_ties else _ROUND_OFF
        return cutoff is None or branch.bound >= cutoff + slack

    def _bound(self) -> float | None:
        bounds = [*self.values[:1], *(branch.bound for branch in (*self.open, *self.abandoned))]
        bound = max(bounds, default=math.inf)
        return bound if bound < math.inf else None

    def _outcome(self) -> Outcome:
        complete = not any(map(self._may_matter, (*self.open, *self.abandoned)))
        bound = self._bound()
        outcome = Outcome(
            "unknown",
            bound=bound,
            complete=complete,
            notes=tuple(self.notes),
            statistics={"network_searches": self.searches},
        )
        if not self.lawful:
            return replace(outcome, status="infeasible", bound=None) if complete else outcome
        best = self.values[0]
        tied = sum(value >= best - SCORE_TOLERANCE for value in self.values)
        wanted = max(self.request.top, tied if self.request.all_optimal else 1)
        outcome = replace(outcome, solutions=tuple(ranked(self.lawful)[:wanted]))
        if bound is None or bound > best + _ROUND_OFF:
            return replace(outcome, status="limit")
        return replace(outcome, status="optimal", bound=best)


def _edge_as_in(dag: Graph, a: str, b: str) -> Edge:
    """The constraint that fixes the pair to its state in the DAG."""
    if b not in dag.adjacent[a]:
        return Edge(a, "~", b, required=False)
    return Edge(a, "->", b) if a in dag.parents[b] else Edge(b, "->", a)
