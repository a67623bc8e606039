"""Exact answers from a list of candidates that was pruned by dominance.

A listing drops a set that one of its subsets beats by more than a margin. Swapping in the subset
keeps a network acyclic, and keeps all knowledge but the kinds that can need an arrow. So a network
with a dropped set scores at least the margin less than the best network that ignores those kinds.
The margin is widened until that falls below every answer.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

from exactpgm.budget import Budget
from exactpgm.engines.listed_families import Family
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import Ancestor, Constraint, NoImmorality, Separation
from exactpgm.knowledge.rules import Rules
from exactpgm.scores.local_scores import LocalScores


class PrunedSearch(ABC):
    """Its outcome, and each bound that it reports, holds for the dropped sets too."""

    def __init__(self, problem: ScoreProblem, request: Request, budget: Budget) -> None:
        self.problem, self.request, self.budget = problem, request, budget

    @abstractmethod
    def candidates(self, margin: float, start: Graph | None) -> LocalScores:
        """The list at this margin, with the families of `start`."""

    @abstractmethod
    def solve(
        self, listed: LocalScores, problem: ScoreProblem, request: Request, budget: Budget
    ) -> Outcome:
        """The best of the listed candidates, under the knowledge of `problem`."""

    @staticmethod
    def can_need_a_dropped_set(constraint: Constraint) -> bool:
        match constraint:
            case Ancestor(required=True) | Separation(independent=False) | NoImmorality():
                return True
        return False

    def run(self, listed: LocalScores) -> Outcome:
        """`listed` has the candidates at a margin of 0."""
        problem, request, budget = self.problem, self.request, self.budget
        if not listed.finished:
            return self.solve(listed, problem, request, budget.share(passes="graphs")).unproved()
        kept = tuple(c for c in problem.knowledge if not self.can_need_a_dropped_set(c))
        if len(kept) == len(problem.knowledge):
            outcome = self.solve(listed, problem, request, budget.share(passes="everything"))
            if outcome.status == "infeasible" or not request.wants_several:
                return outcome
            ceiling = outcome.bound
        else:
            share = budget.share(request.effort.relaxation_share)
            relaxed = self.solve(listed, replace(problem, knowledge=kept), request.for_one(), share)
            if relaxed.status == "infeasible":
                return relaxed
            ceiling = relaxed.bound
            budget.report("searching", bound=ceiling)
            outcome = self.solve(listed, problem, request, budget.share(passes="graphs"))
        return outcome.unproved() if ceiling is None else self._widen(outcome, ceiling)

    def _widen(self, outcome: Outcome, ceiling: float) -> Outcome:
        """Solve with ever more sets. No network with a dropped set passes `ceiling - margin`."""
        margin, budget, effort = 0.0, self.budget, self.request.effort
        while outcome.complete:
            needed = self._needed_margin(outcome, ceiling)
            if needed <= margin:
                return outcome
            if budget.spent() or not budget.work:
                break
            # More sets often bring better answers, which need less than these do.
            step = max(effort.first_margin, 3 * margin)
            wider = needed + SCORE_TOLERANCE
            wider = step if step < min(wider / 1.5, effort.widest_margin) else wider
            request = replace(self.request, start=outcome.best.graph if outcome.best else None)
            try:
                listed = self.candidates(wider, request.start)
                if not listed.finished:
                    break
                again = self.solve(listed, self.problem, request, budget.share(passes="graphs"))
            except LimitReached:
                break
            if again.complete or again.values > outcome.values:
                outcome, margin = again, wider
            if not again.complete:
                break
        bound = -math.inf if outcome.status == "infeasible" else outcome.bound
        bound = ceiling if bound is None else min(ceiling, max(bound, ceiling - margin))
        if outcome.status == "optimal" and bound <= outcome.values[0] + SCORE_TOLERANCE:
            return replace(outcome, complete=False)
        return outcome.unproved(bound)

    def _needed_margin(self, outcome: Outcome, ceiling: float) -> float:
        values, top = outcome.values, self.request.top
        last = values[top - 1] if len(values) >= top else self.request.cutoff
        return math.inf if last is None else ceiling - last + 2 * SCORE_TOLERANCE


def direct_links(rules: Rules) -> list[Family]:
    """One-parent families that meet required ancestry and dependences, however badly they score."""
    links = [(a, b) for a, b, required in rules.ancestry if required]
    for x, y, _, independent in rules.separations:
        links += [] if independent else [(x, y), (y, x)]
    return [(child, [parent]) for parent, child in links if parent != child]
