"""Parent sets on demand, by the dual prices of clusters and span cuts.

A family's priced score is its score plus the prices of the cuts that it serves. A network
scores at most the sum of its priced scores, less each price times its cut's rank. Call that
the bound, when every variable takes its best. A family that falls short of its variable's best by
more than the bound's lead over a known network is then in no better one. That holds for any
prices. They are refreshed as sets are added, only to narrow the lead.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from exactpgm import _network, _scoring
from exactpgm.budget import Budget
from exactpgm.knowledge.rules import Rules
from exactpgm.scores.listing.parent_sets import allowed_parents
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.table_score import TableScore, offsets_by_child, terms_by_child

_MOST_ROUNDS = 30
# A round also takes the sets this close to the best, which the next prices are likely to want.
_NEAR = 1.0
# The prices are final once new sets add less than this share to the lead.
_SETTLED = 0.05
# Far above the round-off in the bound, and above the tolerance of "optimal".
_SAFETY, _RELATIVE_SAFETY = 1e-3, 1e-11
# One child's search may use this many even shares of the work. So a hopeless table fails early.
_SHARES_FOR_A_CHILD, _FOR_THE_FIRST_PASS = 5, 0.05
_WORK_ON_PRICES = 2e8
_BYTES_PER_SET = 400


def with_needed_sets(
    listed: LocalScores,
    listed_size: int,
    source: TableScore,
    rules: Rules,
    budget: Budget,
    most_work: float,
) -> LocalScores | None:
    """The list with every larger set that an optimal network can need, or None at a limit.

    `listed` is finished up to `listed_size` parents. The rules must only forbid arrows and limit
    parents. Work is roughly in nanoseconds, and does not depend on the threads or the seed.
    """
    budget.report("generating parent sets")
    try:
        return _Generation(listed, listed_size, source, rules, budget, most_work).run()
    except _GivenUp:
        return None


class _GivenUp(Exception):
    """The work, the time or the memory ran out."""


class _Generation:
    def __init__(
        self,
        listed: LocalScores,
        listed_size: int,
        source: TableScore,
        rules: Rules,
        budget: Budget,
        most_work: float,
    ) -> None:
        self.listed, self.listed_size, self.rules, self.budget = listed, listed_size, rules, budget
        self.size = len(listed.names)
        self.work_left = min(most_work, budget.work)
        self.source, self.terms = source, terms_by_child(source)
        self.allowed = allowed_parents(source, rules)
        self.work_of_a_count = 10 * self.size
        if source.counted:
            self.work_of_a_count += source.data.rows * (10 + self.size // 4)
        self.failed = False

    def run(self) -> LocalScores:
        # With no prices the search is at its shortest, so most failures cost no linear programme.
        self._add_sets([], self._best_of(self.listed.scores), 0, _FOR_THE_FIRST_PASS)
        cuts: list[_network.SpanCut] = []
        reached, reserve = -math.inf, self.work_left / 2
        for _ in range(_MOST_ROUNDS):
            listed = self.listed
            duals = _network.price_cuts(
                listed.starts, listed.parents, listed.scores, cuts, _WORK_ON_PRICES,
                self._should_stop,
            )  # fmt: skip
            self._spend(duals.work)
            cuts, reached = duals.cuts, max(reached, duals.reached)
            best_listed = self._best_of(duals.priced)
            best = self._add_sets(cuts, best_listed, _NEAR)
            lead = math.fsum(best) - math.fsum(cut.rank * cut.price for cut in cuts) - reached
            slack = lead + _SAFETY + _RELATIVE_SAFETY * math.fsum(abs(best))
            if slack <= _NEAR:
                return self.listed
            is_settled = duals.settled and sum(best - best_listed) < _SETTLED * lead
            if is_settled or self.work_left < reserve:
                break
        is_near = duals.priced >= np.repeat(best, np.diff(listed.starts)) - slack
        # With the empty sets, a search that is cut short has a network at once.
        kept = np.flatnonzero(is_near | ~listed.parents.any(axis=1))
        self.listed = replace(
            listed,
            starts=np.searchsorted(kept, listed.starts),
            parents=listed.parents[kept],
            scores=listed.scores[kept],
        )
        self._add_sets(cuts, best, slack)
        return self.listed

    def _best_of(self, by_row: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.maximum.reduceat(by_row, self.listed.starts[:-1])

    def _add_sets(
        self,
        cuts: Sequence[_network.SpanCut],
        best: NDArray[np.float64],
        slack: float,
        share: float = 1,
    ) -> NDArray[np.float64]:
        """List the sets within `slack` of the best priced score, and return each child's best."""
        listed, offsets = self.listed, offsets_by_child(self.source)
        room = max(0, self.budget.memory // _BYTES_PER_SET - len(listed.scores))

        def sets_of(child: int) -> tuple[NDArray[np.uint64], NDArray[np.float64], float, float]:
            if self.failed:
                raise _GivenUp
            demand = _scoring.Demand(
                child=child,
                candidates=np.flatnonzero(self.allowed[child]).tolist(),
                listed_size=self.listed_size,
                most_parents=int(self.rules.max_parents[child]),
                best=best[child] - offsets[child],
                slack=slack,
                work_of_a_count=self.work_of_a_count,
                most_work=share * self.work_left * min(1, _SHARES_FOR_A_CHILD / self.size),
                most_sets=room // self.size,
            )
            parents, scores, top, work, finished = _scoring.generate_parent_sets(
                self.terms[child], cuts, demand, self._should_stop
            )
            if not finished:
                self.failed = True
                raise _GivenUp
            own = slice(*listed.starts[child : child + 2])
            parents = np.vstack([listed.parents[own], parents.reshape(-1, listed.parents.shape[1])])
            scores = np.concatenate([listed.scores[own], scores + offsets[child]])
            parents, first = np.unique(parents, axis=0, return_index=True)
            return parents, scores[first], top + offsets[child], work

        with ThreadPoolExecutor(self.budget.threads) as pool:
            parents, scores, tops, works = zip(*pool.map(sets_of, range(self.size)), strict=True)
        self._spend(sum(works))
        self.listed = replace(
            listed,
            starts=np.cumsum([0, *map(len, scores)]),
            parents=np.vstack(parents),
            scores=np.concatenate(scores),
        )
        return np.array(tops)

    def _spend(self, work: float) -> None:
        self.work_left -= work
        self.budget.spend(work)
        if self.work_left < 0 or self.budget.spent():
            raise _GivenUp

    def _should_stop(self, *_: object) -> bool:
        return self.failed or self.budget.spent()
