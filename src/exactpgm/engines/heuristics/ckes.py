"""CKES: a greedy search over classes of chain graphs (Peña, Sonntag and Nielsen 2014, Figure 5).

Each round samples members of the current class. It removes the edge that is least needed in any of
them or, failing that, adds the one that is most needed. The paper's search can cycle when tests
conflict; here no removal may lead back to an earlier class.
"""

from collections.abc import Hashable, Iterator
from functools import partial
from random import Random

import numpy as np

from exactpgm.budget import Budget
from exactpgm.engines.heuristics.class_walk import Boundaries, ClassWalk, closure, members
from exactpgm.engines.heuristics.draft import Draft, Pair
from exactpgm.engines.heuristics.frame import graph_of, indexed_complex_arrows, run_heuristic
from exactpgm.engines.heuristics.oracle import Oracle
from exactpgm.engines.problem import Outcome, Request, TestingProblem
from exactpgm.graphs.graph import Graph
from exactpgm.models.equivalence import class_key
from exactpgm.models.many_routes import connected
from exactpgm.statements.triples import count_triples, triples_by_set

# The paper's k, l and m.
_IDLE_ROUNDS = 10
_MOVES_BETWEEN_MEMBERS = 4
_MEMBERS_PER_ROUND = 100
# Runs are judged on all statements up to the largest size of set that keeps to this number.
_MOST_JUDGING_STATEMENTS = 50_000


def solve(problem: TestingProblem, request: Request, budget: Budget) -> Outcome:
    search = partial(_search, names=problem.names, runs=request.options.runs)
    return run_heuristic("ckes", search, problem, request, budget)


def _search(draft: Draft, oracle: Oracle, names: tuple[str, ...], runs: int) -> None:
    climber = _Climber(draft, oracle, names)
    best = climber.graph_of(climber.start)
    try:
        for run in range(runs):
            oracle.budget.report(f"searching classes, run {run + 1} of {runs}")
            graph = climber.graph_of(climber.start)
            for graph in climber.climb():
                if run == 0:
                    best = graph
            if _fits_better(graph, best, oracle):
                best = graph
    finally:
        for a, _, b in best.edges():
            draft.join(best.index[a], best.index[b])
        draft.arrows = dict.fromkeys(indexed_complex_arrows(best), 1.0)


def _fits_better(graph: Graph, rival: Graph, oracle: Oracle) -> bool:
    """Whether it contradicts fewer dependences, or as many and fewer independences."""
    if class_key(graph, "lwf") == class_key(rival, "lwf"):
        return False
    dependences = independences = 0
    for size in range(oracle.largest_given + 1):
        if size and count_triples(oracle.size, size) > _MOST_JUDGING_STATEMENTS:
            break
        for triples in triples_by_set(oracle.size, size):
            oracle.budget.check()
            given = np.zeros((len(triples.x), oracle.size), dtype=bool)
            np.put_along_axis(given, triples.given, True, axis=1)
            ours, theirs = (
                connected(g, "lwf", triples.x, triples.y, given) for g in (graph, rival)
            )
            disputed = (part.tolist() for part in triples.select(ours != theirs))
            answers = np.array(oracle.ask(zip(*disputed, strict=True)))
            connects = np.where(ours[ours != theirs], 1, -1)
            dependences -= int(connects[answers > 0].sum())
            independences += int(connects[answers < 0].sum())
    return (dependences, independences) < (0, 0)


class _Climber:
    def __init__(self, draft: Draft, oracle: Oracle, names: tuple[str, ...]) -> None:
        self._draft, self._oracle, self._names = draft, oracle, names
        self._rng = Random(oracle.budget.seed)
        self._walk = ClassWalk(self._rng)
        self._answers: dict[Pair, tuple[dict[int, float], list[tuple[float, int]]]] = {}
        self.start = tuple(sum(1 << x for x in others) for others in draft.adjacent.values())

    def graph_of(self, graph: Boundaries) -> Graph:
        pairs = [(x, y) for y, boundary in enumerate(graph) for x in members(boundary)]
        return graph_of(self._names, pairs, [(x, y) for x, y in pairs if not graph[x] >> y & 1])

    def climb(self) -> Iterator[Graph]:
        """One run. Yields each graph that it moves to."""
        graph, idle = self.start, 0
        visited: set[Hashable] = {class_key(self.graph_of(graph), "lwf")}
        examined: set[Boundaries] = set()
        while idle < _IDLE_ROUNDS:
            sample = []
            for _ in range(_MEMBERS_PER_ROUND):
                self._oracle.budget.check()
                if graph not in examined:
                    examined.add(graph)
                    sample.append(graph)
                graph = self._walk.wander(graph, _MOVES_BETWEEN_MEMBERS)
            changed = self._best_removal(sample, visited) or self._best_addition(sample)
            if changed is None:
                idle += 1
                continue
            graph, idle, examined = changed, 0, set()
            named = self.graph_of(graph)
            visited.add(class_key(named, "lwf"))
            yield named

    def _best_removal(self, sample: list[Boundaries], visited: set[Hashable]) -> Boundaries | None:
        removals = []
        for graph in sample:
            for y in range(len(graph)):
                for x, answer in self._consult(graph, y)[0].items():
                    # A line must be needless from both of its ends.
                    back = self._consult(graph, x)[0].get(y, 0) if graph[x] >> y & 1 else answer
                    if back < 0:
                        removals.append((max(answer, back), self._rng.random(), graph, x, y))
        for *_, graph, x, y in sorted(removals):
            self._oracle.budget.check()
            smaller = list(graph)
            smaller[x] &= ~(1 << y)
            smaller[y] &= ~(1 << x)
            if class_key(self.graph_of(tuple(smaller)), "lwf") not in visited:
                return tuple(smaller)
        return None

    def _best_addition(self, sample: list[Boundaries]) -> Boundaries | None:
        best, chosen = (0.0, 0.0), None
        for graph in sample:
            self._oracle.budget.check()
            for y in range(len(graph)):
                for answer, x in self._consult(graph, y)[1]:
                    if answer < best[0]:
                        break
                    if graph[x] >> y & 1 or (rank := (answer, self._rng.random())) < best:
                        continue
                    # An arrow closes a cycle if y reaches x. A line does unless x reaches y too.
                    is_line = bool(closure(graph, 1 << x) >> y & 1)
                    if not is_line or closure(graph, 1 << y) >> x & 1:
                        larger = list(graph)
                        larger[y] |= 1 << x
                        larger[x] |= is_line << y
                        best, chosen = rank, tuple(larger)
        return chosen

    def _consult(
        self, graph: Boundaries, y: int
    ) -> tuple[dict[int, float], list[tuple[float, int]]]:
        """The needless nodes in y's boundary, and the needed ones outside it, surest first."""
        key = y, graph[y]
        if key not in self._answers:
            boundary = set(members(graph[y]))
            fixed = self._draft.required, self._draft.forbidden
            others = [x for x in range(len(graph)) if not any(rule(x, y) for rule in fixed)]
            answers = self._oracle.ask((x, y, boundary - {x}) for x in others)
            judged = sorted(zip(answers, others, strict=True), reverse=True)
            self._answers[key] = (
                {x: answer for answer, x in judged if x in boundary and answer < 0},
                [(answer, x) for answer, x in judged if x not in boundary and answer > 0],
            )
        return self._answers[key]
