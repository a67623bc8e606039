"""The best LWF chain graphs by score. docs/methods/blocks.md explains the search.

It finds the best DAG, improves on it with blocks nearby where listing them all would take long, and
then searches with every block that can matter.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from exactpgm.budget import Budget
from exactpgm.engines.native.arrangement_search import Pieces
from exactpgm.engines.native.block_gains import comparison
from exactpgm.engines.native.block_limits import is_slow, limits_for, restrictions_of
from exactpgm.engines.native.block_windows import windows
from exactpgm.engines.native.class_members import MemberSearch
from exactpgm.engines.native.lawful_classes import ClassSearch, narrowed
from exactpgm.engines.native.relaxed_knowledge import relaxed
from exactpgm.engines.parent_set_search import default_cap
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem, Solution
from exactpgm.engines.relay import relay
from exactpgm.errors import LimitReached
from exactpgm.graphs.arrangements import pieces_within
from exactpgm.knowledge.constraints import AtMost, Knowledge
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.scores.chain_graph_scores import chain_graph_score
from exactpgm.scores.family_scores import kinds_of
from exactpgm.scores.local_scores import TableScore

# The shares of the time left: for a DAG where a proof is likely to follow, for one where it is not
# or is done, and for each round of the local search.
_DAG_SHARE, _LONG_DAG_SHARE, _LOCAL_SHARE = 0.05, 0.5, 0.15
_WINDOW_SIZES = 6, 8


def solve(problem: ScoreProblem, request: Request, budget: Budget) -> Outcome:
    """The source is a table with BIC or AIC."""
    return _ChainGraphSearch(problem, request, budget).run()


class _ChainGraphSearch:
    def __init__(self, problem: ScoreProblem, request: Request, budget: Budget) -> None:
        source, size = problem.source, len(problem.names)
        assert isinstance(source, TableScore)
        self.problem, self.source, self.request, self.budget = problem, source, request, budget
        given = [
            c.limit
            for c in problem.knowledge
            if isinstance(c, AtMost) and c.relatives == "parents" and c.node is None
        ]
        cap = default_cap(relaxed(problem, with_blocks=False), source)
        self.cap: Knowledge = () if cap is None else (AtMost(cap, "parents"),)
        parents = min([size, *given]) if cap is None else cap
        self.limits = limits_for(source, request.options.max_block, parents, bool(given))
        self.restrictions: Restrictions = restrictions_of(self.limits, size)
        if cap is not None:
            self.restrictions["max_parents"] = cap
        self.discrete = [v for v, kind in enumerate(kinds_of(source.data)) if kind == "discrete"]
        self.pieces = Pieces(source, self.limits, budget)
        self.best: Solution | None = None

    def run(self) -> Outcome:
        notes = self._take_start()
        if self.limits.nodes < 2 or not self.problem.rules.max_neighbours.any():
            outcome = dags = self._search(self.request, with_blocks=False)
        else:
            outcome, dags = self._search_with_blocks()
        if outcome.bound is None and outcome.solutions and not self.budget.spent():
            notes.append(
                "nothing is proved: the time or the memory was too short to list every family and "
                "block; lower --max-block or --max-parents"
            )
        return replace(
            outcome,
            restrictions=self._restrictions(),
            notes=(*notes, *outcome.notes),
            statistics=self._statistics(outcome, dags),
        )

    def _search_with_blocks(self) -> tuple[Outcome, Outcome]:
        """The best chain graphs, and the best DAG. The first proof has priority over the second."""
        best_one, slow = Request(options=self.request.options), is_slow(self.source, self.limits)
        # The families serve every later search, so their listing is not held to the DAG's share.
        with suppress(LimitReached):
            rules = narrowed(relaxed(self.problem, with_blocks=False), self.cap).rules
            self.pieces.families(rules, self.budget, 0.0)
        dags = self._search(best_one, False, _LONG_DAG_SHARE if slow else _DAG_SHARE)
        if slow:
            self._search_locally()
        outcome = self._search(self.request, with_blocks=True)
        is_unsettled = dags.status in ("limit", "unknown") and outcome.status == "optimal"
        if is_unsettled and outcome.solutions[0].graph.undirected:
            self.best = dags.solutions[0] if dags.solutions else None
            dags = self._search(best_one, False, _LONG_DAG_SHARE)
        return outcome, dags

    def _take_start(self) -> list[str]:
        if (start := self.request.start) is None:
            return []
        if pieces_within(start, self.limits, self.discrete) is None:
            return ["the start was not used: it is beyond the limits on blocks and parents"]
        self.best = Solution(start, chain_graph_score(self.source, start))
        return []

    def _search(self, request: Request, with_blocks: bool, seconds: float = 1) -> Outcome:
        """A search with only a share of the time is not the last, so its bounds do not count."""
        share = relay(self.budget.share(seconds), self.budget, bounds_hold=seconds == 1)
        limits = self.limits if with_blocks else self.limits._replace(nodes=1)
        members = MemberSearch(self.problem.names, self.problem.rules, limits, self.discrete, share)
        relaxation = narrowed(relaxed(self.problem, with_blocks), self.cap)
        known = self.best if self.best and members.arrangement(self.best.graph) else None
        search = ClassSearch(self.problem, relaxation, request, self.pieces, members, share)
        outcome = search.run(known)
        if outcome.solutions and _beats(outcome.solutions[0], self.best):
            self.best = outcome.solutions[0]
        return outcome

    def _search_locally(self) -> None:
        """Search with the blocks near the best graph, until that stops improving it."""
        seen: set[tuple[int, ...]] = set()
        for size in _WINDOW_SIZES:
            before = None
            while self.best and self.best is not before and not self.budget.spent():
                before = self.best
                near = set(windows(self.best.graph, size))
                if near <= seen:
                    break
                seen |= near
                self.pieces.windows = sorted(near)
                self._search(Request(options=self.request.options), True, _LOCAL_SHARE)
        self.pieces.windows = None

    def _restrictions(self) -> Restrictions:
        restrictions = self.restrictions.copy()
        if self.limits.nodes > 1 and 0 < len(self.discrete) < len(self.problem.names):
            restrictions["blocks_of_one_kind"] = True
        if self.pieces.counts["singular"] or self.pieces.counts["unfitted"]:
            restrictions["only_fitted_blocks"] = True
        return restrictions

    def _statistics(self, outcome: Outcome, dags: Outcome) -> dict[str, Any]:
        counts = self.pieces.counts
        statistics = {"block_candidates": counts["candidates"], "block_fits": counts["fits"]}
        if not outcome.solutions:
            return statistics
        pieces = pieces_within(outcome.solutions[0].graph, self.limits, self.discrete)
        assert pieces is not None
        return comparison(self.source, outcome, pieces, dags, self.budget) | statistics


def _beats(solution: Solution, other: Solution | None) -> bool:
    assert solution.value is not None
    return other is None or other.value is None or solution.value > other.value + SCORE_TOLERANCE
