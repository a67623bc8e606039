"""A good ancestral graph, from the local search in cpp/ancestral. It needs no list."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from exactpgm import _ancestral
from exactpgm.budget import Budget
from exactpgm.engines.problem import ScoreProblem, Solution
from exactpgm.engines.scores.scope import Scope
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.rules import ABSENT, coded, decoded
from exactpgm.models.equivalence import class_key
from exactpgm.models.registry import model_named
from exactpgm.scores.posterior.districts import district_score

# The remembered districts are forgotten at this size.
_MOST_STORED = 4e8
# The compiled score's copy of the covariance, and the graphs of the chains.
_BYTES_A_PAIR = 20
# Many neighbours of a graph are equivalent to each other.
_NEIGHBOURS_A_CLASS = 8


def compiled_rules(problem: ScoreProblem, scope: Scope) -> _ancestral.Rules:
    rules, size = scope.narrow(problem).rules, len(problem.names)
    return _ancestral.Rules(
        rules,
        is_chain=not model_named(problem.model).is_ancestral,
        max_block=size if scope.max_block is None else scope.max_block,
        max_block_parents=size if scope.max_block_parents is None else scope.max_block_parents,
    )


def one_of_each_class(problem: ScoreProblem, solutions: Iterable[Solution]) -> list[Solution]:
    """Best first."""
    classes: dict[object, Solution] = {}
    for each in sorted(solutions, key=lambda solution: -(solution.value or 0)):
        classes.setdefault(class_key(each.graph, problem.model), each)
    return list(classes.values())


class LocalSearch:
    """Among the graphs that obey all the knowledge and are within the scope."""

    def __init__(self, problem: ScoreProblem, scope: Scope, budget: Budget) -> None:
        needed = _BYTES_A_PAIR * len(problem.names) ** 2
        budget.require_memory(needed, "the search for hidden causes", "use fewer columns")
        self._problem, self._rules = problem, compiled_rules(problem, scope)
        self.score, self._searches = district_score(problem.table), 0

    def solution(self, graph: Graph) -> Solution | None:
        """If the graph is feasible."""
        edges = coded(graph)
        value = self.score.of(edges) if self._rules.allow(edges) else -math.inf
        return Solution(graph, value) if math.isfinite(value) else None

    def run(
        self, starts: Sequence[Graph], patience: int, work: float, budget: Budget
    ) -> Solution | None:
        """From the first start that leads to a feasible graph. A start may lack required edges."""
        names = self._problem.names

        def poll(_: str, value: float | None, __: float | None, edges: list[int] | None) -> bool:
            if edges is not None:
                budget.report("looking for hidden causes", value, graph=decoded(names, edges))
            return budget.spent()

        budget.report("looking for hidden causes")
        self._searches += 1
        edges, spent = _ancestral.search_locally(
            self.score,
            self._rules,
            [*map(coded, starts), self._required_edges(), []],
            patience,
            work,
            memory=min(_MOST_STORED, budget.room() / 4),
            threads=budget.threads,
            seed=budget.seed + self._searches,
            poll=poll,
        )
        budget.log.work += spent
        return None if edges is None else self.solution(decoded(names, edges))

    def neighbours(self, graph: Graph, classes: int, budget: Budget) -> list[Solution]:
        """The best graphs that differ in one pair: enough to make up so many classes, as a rule."""
        most, names = _NEIGHBOURS_A_CLASS * classes, self._problem.names
        found = _ancestral.neighbours(
            self.score, self._rules, coded(graph), most, lambda *_: budget.spent()
        )
        return [own for edges in found if (own := self.solution(decoded(names, edges)))]

    def _required_edges(self) -> list[int]:
        """An arrow where that is allowed, and with a choice, the one to the later node."""
        states = self._problem.rules.states
        edges = []
        for a, b in np.argwhere(np.triu(states & ABSENT == 0)).tolist():
            allowed = int(states[a, b])
            edges += [a, b, allowed & -allowed]
        return edges
