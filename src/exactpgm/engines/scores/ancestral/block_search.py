"""The best ancestral graphs within a scope, from lists of families and blocks."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from exactpgm import _ancestral
from exactpgm.budget import Budget
from exactpgm.engines.native.listed_networks import Blocks, notes_of, search_rows
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem, Solution
from exactpgm.engines.ranking import scored_outcome
from exactpgm.engines.scores.ancestral.local_search import compiled_rules, one_of_each_class
from exactpgm.engines.scores.pruning import PrunedSearch
from exactpgm.engines.scores.scope import Scope
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import Ancestor, Constraint, Edge, NoImmorality, Separation
from exactpgm.knowledge.rules import SYMMETRIC, Rules, decoded
from exactpgm.scores.listing.parent_sets import list_parent_sets
from exactpgm.scores.local_scores import LocalScores

# A set of nodes is one word.
MOST_NODES = 64
_BYTES_A_BLOCK = 1000
# Equivalent graphs come one by one, so ever more are asked for until they make up enough classes.
_GROWTH, _MOST_GRAPHS = 4, 20_000


class _Graphs(NamedTuple):
    """The rows of the best graphs, best first. `bound` holds for all, and may be infinite."""

    rows: list[list[int]]
    is_proved: bool
    bound: float
    notes: tuple[str, ...] = ()


class BlockSearch(PrunedSearch):
    """`known` is a feasible graph in the scope. Blocks of up to `nodes` nodes are listed."""

    def __init__(
        self,
        problem: ScoreProblem,
        request: Request,
        budget: Budget,
        score: _ancestral.Score,
        scope: Scope,
        known: Solution | None,
    ) -> None:
        super().__init__(problem, request, budget)
        self._score, self.scope, self._known = score, scope, known
        kept = tuple(c for c in problem.knowledge if not self.can_need_a_dropped_set(c))
        self._local = replace(problem, knowledge=kept)
        self.nodes, self.blocks, self.met_singular = 0, 0, False

    @staticmethod
    def can_need_a_dropped_set(constraint: Constraint) -> bool:
        """All that one piece does not decide: the pieces that beat a block can break any of it."""
        if isinstance(constraint, Edge):
            return constraint.required and constraint.kind == "~"
        return isinstance(constraint, Ancestor | Separation | NoImmorality)

    def candidates(self, margin: float, start: Graph | None = None) -> LocalScores:
        """The families. They are `finished` if the blocks of the scope are listed too."""
        effort, size = self.request.effort, len(self.problem.names)
        self.nodes = 0
        share = effort.for_listing(self.budget)
        listed = list_parent_sets(self.problem.table, self._family_rules(), share, margin)
        if not listed.finished:
            return listed
        self._pieces = _ancestral.Pieces(listed.starts, listed.parents, listed.scores)
        share = effort.for_listing(self.budget)
        share.report("scoring blocks")
        self.nodes, met_singular, work = self._pieces.list_blocks(
            self._score,
            compiled_rules(self._local, self.scope),
            margin,
            most_blocks=share.room() / _BYTES_A_BLOCK,
            most_work=share.work,
            threads=share.threads,
            poll=lambda *_: share.spent(),
        )
        share.spend(work)
        self.met_singular |= met_singular
        self.blocks = len(self._pieces.blocks()[2])
        return replace(listed, finished=self.nodes == (self.scope.max_block or size))

    def solve(
        self, listed: LocalScores, problem: ScoreProblem, request: Request, budget: Budget
    ) -> Outcome:
        rules, known = compiled_rules(problem, self.scope), [self._known] if self._known else []
        cutoff = -math.inf
        if self._known and self._known.value is not None and not request.wants_several:
            cutoff = self._known.value - SCORE_TOLERANCE
        is_local = problem.knowledge == self._local.knowledge
        enumerates = not is_local and len(problem.names) <= _ancestral.MOST_ENUMERATED_NODES
        # The network search gives one DAG of a class, which need not have the ancestry asked for.
        sees_all = enumerates or not problem.rules.ancestry
        budget.report("searching")
        count = request.top + request.all_optimal
        while True:
            if enumerates:
                graphs = self._enumerated(rules, count, cutoff, budget)
            else:
                graphs = self._from_network_search(listed, count, cutoff, budget)
            found = [self._pieces.graph(sorted(set(rows))) for rows in graphs.rows]
            feasible = (
                Solution(decoded(problem.names, edges), value)
                for edges, value in found
                if rules.allow(edges)
            )
            classes = one_of_each_class(problem, [*known, *feasible])
            if classes:
                budget.report("searching", classes[0].value, graph=classes[0].graph)
            unseen = found[-1][1] if len(found) >= count else -math.inf
            unseen = unseen if graphs.is_proved and sees_all else graphs.bound
            is_complete = _leaves_no_room(unseen, classes, request)
            if is_complete or not (graphs.is_proved and sees_all) or count > _MOST_GRAPHS:
                break
            count *= _GROWTH
        outcome = scored_outcome(
            classes,
            request,
            problem.model,
            bound=unseen,
            is_optimal=_leaves_no_room(unseen, classes, Request()),
            is_complete=is_complete,
        )
        return replace(outcome, notes=(*graphs.notes, *outcome.notes))

    def _family_rules(self) -> Rules:
        rules = self.scope.narrow(self._local).rules
        return replace(rules, states=rules.states & ~np.uint8(SYMMETRIC))

    def _from_network_search(
        self, listed: LocalScores, count: int, cutoff: float, budget: Budget
    ) -> _Graphs:
        nodes, parents, scores = self._pieces.blocks()
        answer = search_rows(
            listed,
            self._family_rules(),
            budget,
            blocks=Blocks(nodes[:, None], parents[:, None], scores),
            top=count,
            most=count,
            cutoff=cutoff,
            on_progress=lambda _, bound, __: budget.report("searching", bound=bound),
        )
        return _Graphs(answer.networks, answer.proved, answer.bound, notes_of(answer))

    def _enumerated(
        self, rules: _ancestral.Rules, count: int, cutoff: float, budget: Budget
    ) -> _Graphs:
        rows, is_proved, work = self._pieces.enumerate(
            rules, count, cutoff, budget.work, lambda *_: budget.spent()
        )
        budget.spend(work)
        return _Graphs(rows, is_proved, math.inf)


def _leaves_no_room(unseen: float, classes: list[Solution], request: Request) -> bool:
    """Whether no graph that scores at most `unseen` could be among those requested."""
    if unseen == -math.inf or len(classes) < request.top:
        return unseen == -math.inf
    best, last = classes[0].value or 0, classes[request.top - 1].value or 0
    return unseen <= last + SCORE_TOLERANCE and not (
        request.all_optimal and unseen >= best - SCORE_TOLERANCE
    )
