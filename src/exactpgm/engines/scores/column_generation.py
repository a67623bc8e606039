"""Column generation: parent sets are added to the relaxation only as its dual values call for them.

A family's reduced score is its score plus the dual values of the cluster and span cuts that it
serves. A network scores at most the sum of its reduced scores, less each dual value times its cut's
rank. With every variable at its best, that is the Lagrangian bound. A family that falls short of
its variable's best by more than the bound's lead over a known network is then in no better one.
That holds for any dual values. They are refreshed as sets are added, only to narrow the lead.

Where dependences are strong, a log-determinant cut joins in. The dual values are then quick to find
and exact pricing is slow, so that is left until heuristic pricing finds little.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactpgm import _network, _scoring
from exactpgm.budget import Budget, side_by_side
from exactpgm.engines.listed_families import Family, with_families
from exactpgm.engines.scores.determinant_cut import DeterminantCut
from exactpgm.errors import InputError
from exactpgm.knowledge.rules import Rules
from exactpgm.scores.listing.parent_sets import allowed_parents
from exactpgm.scores.local_scores import Bits, LocalScores
from exactpgm.scores.table_score import TableScore, offsets_by_child, terms_by_child

_MOST_ROUNDS = 60
# A round also takes the sets this close to the best, which the next duals are likely to want.
_NEAR = 2.0
# The dual values are final once new sets add less than this share to the lead.
_SETTLED = 0.05
# Far above the round-off in the bound, and above the tolerance of "optimal".
_SAFETY, _RELATIVE_SAFETY = 1e-3, 1e-11
# A child's search has a limit on work, which grows by this factor each time that it is reached. So
# the first, poor duals cost little, and a hopeless table shows itself early.
_FIRST_LIMIT, _GROWTH = 3e6, 4
# Of the work, for each child's trial with no dual values, in even shares.
_FOR_A_TRIAL = 0.25
# After a failure, a child's search only shows that no set passes its best by one of these.
_ALLOWANCES = (4.0, 16.0, 64.0, 256.0)
_WORK_ON_DUALS = 2e8
# So wide a lead over the listed sets alone is hopeless without the work for this many rounds.
_WIDE_LEAD, _LEAST_ROUNDS = 30, 4
_BYTES_PER_SET = 400
# The log-determinant cut may lift a listed network above the best one by twice this.
_MOST_LIFT = 1.5
# With a lower dual value the dependences are weak as they are, and it is left out.
_LEAST_WEIGHT = 0.2
_WORK_OF_A_CREDIT = 1000
# Heuristic pricing takes that cut to cancel this share of what it should. Once the lead is small,
# one round takes it to cancel less. Exact pricing follows when the lead is smaller still.
_TRUST, _LESS_TRUST, _SMALL_LEAD, _SMALLER_LEAD = 0.9, 0.6, 15.0, 4.0
# It lists the sets that are this close to the best, with at most this share of the work.
_GUESSED, _FOR_A_GUESS = 8.0, 0.2
# On simulated tables of these widths, exact pricing takes about so many times the work of a round
# of guesses, over the share of the likelihood that the cut leaves.
_WIDTHS, _EXACT_OVER_GUESS = (25, 40, 100), (2, 5, 8)
# So much more slack doubles that work.
_SLACK_TO_DOUBLE = 14
# Exact pricing seldom adds more to the lead than this, over the same share.
_MISSED = 1.2
# A lead that is too small to be worth a further round of it, and the most work for one child.
_FINAL_LEAD, _FOR_A_CHILD = 10.0, 0.6
# The last round begins when this share of the work is left, with heuristic pricing or without.
_RESERVE_FOR_EXACT, _RESERVE = 0.45, 0.25
# With heuristic pricing and no time limit, the most work that dual values may take.
_MOST_ON_DUALS = 5e9

_Result = TypeVar("_Result")


class _GivenUp(Exception):
    """The work, the time or the memory ran out, or surely would."""


class _Supply(NamedTuple):
    child: int
    parents: Bits
    scores: NDArray[np.float64]
    best: float
    work: float
    finished: bool


class Generation:
    """The rules must only forbid arrows and limit parents.

    Work is roughly in nanoseconds, and does not depend on the threads or the seed.
    """

    def __init__(
        self, source: TableScore, rules: Rules, budget: Budget, is_timed: bool = False
    ) -> None:
        self.is_timed = is_timed
        self.source, self.rules, self.size = source, rules, len(source.names)
        self.terms, self.offsets = terms_by_child(source), offsets_by_child(source)
        self.allowed = allowed_parents(source, rules)
        self.budget, self.work_done = budget, 0.0
        self.has_tight_bounds = all(
            self._each(
                lambda v: not budget.spent() and self.terms[v].is_regression(v), range(self.size)
            )
        )
        self.work_of_a_count = 10 * self.size
        if source.counted:
            self.work_of_a_count += source.data.rows * (10 + self.size // 4)
        self.cuts: list[_network.SpanCut] = []
        self.determinant: DeterminantCut | None = None
        # Each child's best reduced score so far, and the children that may have a better one.
        self.best, self.open = np.empty(0), list(range(self.size))
        # What each child's last search took, and all that exact pricing found in this round.
        self.works = np.zeros(self.size)
        self.supplied: list[_Supply] = []
        self.reached, self.has_doubted = -math.inf, False
        self.limits, self.least_bound = np.full(self.size, _FIRST_LIMIT), math.inf

    def needed_sets(
        self,
        listed: LocalScores,
        listed_size: int,
        budget: Budget,
        most_work: float,
        start: Sequence[Family] = (),
        more_work: float = 0,
    ) -> LocalScores | None:
        """The list with every larger set that an optimal network can need, or None at a limit.

        `listed` is finished up to `listed_size` parents. `start` is a good network.
        There is `more_work` if that network gives a log-determinant cut.
        """
        budget.report("generating parent sets")
        self.listed, self.listed_size, self.budget = listed, listed_size, budget
        self.work_left = most_work
        try:
            if not self.has_tight_bounds:
                self._try_without_duals()
            if start:
                self.listed = with_families(listed, self.source, start)
                self._aim_at(start, math.fsum(self.source.family(*family) for family in start))
            self.work_left += more_work if self.determinant else 0
            return self._generate()
        except _GivenUp:
            return None

    def unbeaten_sets(
        self, listed: LocalScores, listed_size: int, budget: Budget, most_work: float
    ) -> LocalScores | None:
        """The list with every larger set that no subset beats. That needs no dual values."""
        budget.report("scoring parent sets")
        self.listed, self.listed_size, self.budget = listed, listed_size, budget
        self.cuts, self.determinant, self.open = [], None, list(range(self.size))
        self.work_left, self.best = most_work, self._best_of(listed.scores)
        with suppress(_GivenUp):
            self._add_at_once(math.inf)
            return self.listed
        return None

    def bound(self, budget: Budget | None) -> float | None:
        """What no network passes, however many parents it has. A failure's needs a budget."""
        if budget and self.has_tight_bounds and len(self.best) and self.open:
            self.budget = budget

            def ceiling(child: int) -> tuple[float, float]:
                work = 0.0
                for allowance in _ALLOWANCES:
                    supply = self._search(child, -allowance, _FIRST_LIMIT)
                    work += supply.work
                    if supply.finished:
                        return supply.best + allowance, work
                return math.inf, work

            ceilings = self.best.copy()
            # In small batches, since one child with no ceiling makes the rest useless.
            for batch in np.array_split(self.open, len(self.open) // 8 + 1):
                ceilings[batch], works = zip(*self._each(ceiling, batch.tolist()), strict=True)
                budget.spend(sum(works))
                if math.inf in ceilings:
                    break
            self.least_bound = min(self.least_bound, self._bound_by(ceilings))
        return self.least_bound if self.least_bound < math.inf else None

    def _try_without_duals(self) -> None:
        """A search is then at its shortest, so most failures cost no linear programme."""
        self.best = self._best_of(self.listed.scores)
        limit, has_failed = _FOR_A_TRIAL * self.work_left / self.size, False

        def trial(child: int) -> float:
            nonlocal has_failed
            supply = self._search(child, 0, limit, lambda: has_failed)
            has_failed |= not supply.finished
            return supply.work

        work = sum(self._each(trial, range(self.size)))
        self._spend(limit if has_failed else work)
        if has_failed:
            raise _GivenUp

    def _aim_at(self, network: Sequence[Family], value: float) -> None:
        self.reached = value
        if self.has_tight_bounds:
            with suppress(InputError):
                cut = DeterminantCut(self.source.straightened().pairwise(), network)
                self.determinant = cut if cut.weight > _LEAST_WEIGHT else None

    def _duals(self, work: float) -> _network.CutDuals:
        """Those of the listed sets, once the log-determinant cut suits their best networks."""
        listed = self.listed
        while True:
            cut = self.determinant
            scores = listed.scores + cut.credits(listed) if cut else listed.scores
            duals = _network.cut_duals(
                listed.starts, listed.parents, scores, self.cuts, min(work, self.work_left),
                self.budget.threads, lambda *_: self.budget.spent(),
            )  # fmt: skip
            self.cuts, self.best = duals.cuts, self._best_of(duals.lagrangian)
            self.open, rows = list(range(self.size)), duals.network
            self._spend(duals.work + bool(cut) * _WORK_OF_A_CREDIT * len(scores))
            if not rows:
                return duals
            value = math.fsum(listed.scores[rows])
            found = list(enumerate(map(listed.parent_indices, rows)))
            if value > self.reached + _SAFETY:
                self._aim_at(found, value)
                if not (cut or self.determinant):
                    return duals
            elif cut and math.fsum(scores[rows]) - cut.least > self.reached + 2 * _MOST_LIFT:
                cut.give_way(found, self.reached + _MOST_LIFT - value)
            else:
                return duals

    def _generate(self) -> LocalScores:
        work_on_duals, allowed = _WORK_ON_DUALS, self.work_left
        on_duals: list[float] = []
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            began, listed, duals = self.work_left, self.listed, self._duals(work_on_duals)
            on_duals.append(began - self.work_left)
            listed_lead, self.supplied = self._lead(), []
            # The lead at which better dual values are not worth another round.
            stalled = listed_lead / (1 - _SETTLED) if duals.settled else 0
            reserve = allowed * (_RESERVE_FOR_EXACT if self.determinant else _RESERVE)
            enough = stalled if self.work_left >= reserve and rounds_left else math.inf
            if self.determinant:
                self._guess(_TRUST)
                self._forecast(on_duals, listed_lead if duals.settled else 0)
                slack = self._price_exactly_if_due(enough)
                # Without slack, another round costs far less than a wide lead would.
                enough = max(enough, _FINAL_LEAD if slack else _SMALLER_LEAD)
            else:
                slack, enough = _NEAR, max(enough, _NEAR)
                self._add_sets(slack)
                while self.open and self._lead() <= enough:
                    self._add_sets(slack)
            lead = self._lead()
            if not self.open:
                self.least_bound = min(self.least_bound, self._bound_by(self.best))
                if lead <= enough:
                    break
            if not duals.settled and lead < 2 * listed_lead:
                work_on_duals *= 2
            if listed_lead > _WIDE_LEAD and _LEAST_ROUNDS * work_on_duals > self.work_left:
                raise _GivenUp
        self._keep_within(lead, listed, duals.lagrangian)
        if lead <= slack:
            self._list(self.supplied)
            return self.listed
        if self.determinant and self.works.sum() * lead / max(slack, _NEAR) > self.work_left:
            raise _GivenUp
        self.open = list(range(self.size))
        try:
            self._add_all_sets(lead)
        finally:
            # Every child's best is known, even if not all the sets near it are.
            self.open = []
        return self.listed

    def _guess(self, trust: float) -> None:
        """Heuristic pricing."""
        limit, optimism = _FOR_A_GUESS * self.work_left / self.size, 1 - trust * self._weight()
        guess = partial(self._search, slack=_GUESSED, limit=limit, optimism=optimism)
        self._take(self._each(guess, self.open), self.open)

    def _forecast(self, on_duals: Sequence[float], last_lead: float) -> None:
        """Give up unless the rest should fit. Each round about halves the lead, to the last."""
        rounds = math.log2(max(self._lead() / _SMALLER_LEAD, 1))
        exact = np.interp(self.size, _WIDTHS, _EXACT_OVER_GUESS) / (1 - self._weight())
        exact *= 2 ** min(last_lead / _SLACK_TO_DOUBLE, 64)
        duals, most_on_duals = rounds * on_duals[-1], math.inf if self.is_timed else _MOST_ON_DUALS
        guesses = (rounds + exact) * self.works.sum()
        if duals + guesses > self.work_left or sum(on_duals) + duals > most_on_duals:
            raise _GivenUp

    def _price_exactly_if_due(self, enough: float) -> float:
        """That is once guesses find little. Returns the slack."""
        if not self.has_doubted and self._lead() <= max(enough, _SMALL_LEAD):
            # The cut cancels nothing of what curves gain.
            self._guess(_LESS_TRUST / (1 + self.source.is_curved))
            self.has_doubted = True
        if not self.has_doubted or self._lead() > max(enough, _SMALLER_LEAD):
            return 0
        slack = min(max(self._lead(), _NEAR), _FINAL_LEAD) + _MISSED / (1 - self._weight())
        # A clock can cut off a round with slack, so a quicker one without it gives a bound first.
        slack *= not self.is_timed
        self._add_all_sets(slack)
        return slack

    def _weight(self) -> float:
        return self.determinant.weight if self.determinant else 0

    def _lead(self) -> float:
        return self._bound_by(self.best) - self.reached

    def _keep_within(self, lead: float, listed: LocalScores, reduced: NDArray[np.float64]) -> None:
        """List just its sets within `lead` of the best, given the reduced scores of a list."""
        is_near = reduced >= np.repeat(self.best, np.diff(listed.starts)) - lead
        # With the empty sets, a search that is cut short has a network at once.
        self.listed = listed.only(is_near | ~listed.parents.any(axis=1))

    def _bound_by(self, best: NDArray[np.float64]) -> float:
        total = math.fsum(best) - math.fsum(cut.rank * cut.dual for cut in self.cuts)
        total -= self.determinant.least if self.determinant else 0
        return total + _SAFETY + _RELATIVE_SAFETY * math.fsum(abs(best))

    def _best_of(self, by_row: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.maximum.reduceat(by_row, self.listed.starts[:-1])

    def _add_all_sets(self, slack: float) -> None:
        if self.determinant:
            self._add_at_once(slack)
        while self.open:
            self._add_sets(slack)

    def _add_at_once(self, slack: float) -> None:
        """So few such rounds are made that none is begun with a small limit."""
        limit = _FOR_A_CHILD * self.work_left
        done: list[float] = []

        def has_failed() -> bool:
            return sum(done) >= self.work_left

        def search(child: int) -> _Supply:
            supply = self._search(child, slack, limit, has_failed)
            done.append(supply.work if supply.finished else math.inf)
            return supply

        supplies = self._each(search, sorted(self.open, key=lambda v: -self.works[v]))
        if has_failed():
            # How far the other searches got is a matter of timing.
            self._spend(self.work_left if self.work_left < math.inf else 0)
            raise _GivenUp
        self.supplied += supplies
        self._take(supplies, [])

    def _add_sets(self, slack: float) -> None:
        """List the open children's sets within `slack` of their best, or raise their limits."""
        supplies = self._each(lambda v: self._search(v, slack, self.limits[v]), self.open)
        cut = {own.child: own.work for own in supplies if not own.finished}
        self.supplied += supplies
        self._take(supplies, list(cut))
        is_out_of_memory = any(work <= self.limits[child] for child, work in cut.items())
        self.limits[self.open] *= _GROWTH
        if is_out_of_memory or (cut and self.limits[self.open].sum() > self.work_left):
            raise _GivenUp

    def _take(self, supplies: Sequence[_Supply], left_open: list[int]) -> None:
        if self.budget.spent():
            raise _GivenUp
        for supply in supplies:
            self.best[supply.child], self.works[supply.child] = supply.best, supply.work
        self._list(supplies)
        self.open = left_open
        self._spend(sum(supply.work for supply in supplies))

    def _list(self, supplies: Sequence[_Supply]) -> None:
        listed = self.listed
        parents = [listed.parents[listed.rows(child)] for child in range(self.size)]
        scores = [listed.scores[listed.rows(child)] for child in range(self.size)]
        for child, found, values, *_ in supplies:
            if len(values):
                both = np.vstack([parents[child], found])
                parents[child], first = np.unique(both, axis=0, return_index=True)
                scores[child] = np.concatenate([scores[child], values])[first]
        self.listed = replace(
            listed,
            starts=np.cumsum([0, *map(len, scores)]),
            parents=np.vstack(parents),
            scores=np.concatenate(scores),
        )

    def _search(
        self,
        child: int,
        slack: float,
        limit: float,
        is_needless: Callable[[], bool] = bool,
        optimism: float = 1,
    ) -> _Supply:
        offset, words = self.offsets[child], self.listed.parents.shape[1]
        if is_needless() or self.budget.spent():
            return _Supply(child, self.listed.parents[:0], np.empty(0), self.best[child], 0, False)
        room = max(0, self.budget.memory // _BYTES_PER_SET - len(self.listed.scores))
        demand = _scoring.Demand(
            child=child,
            candidates=np.flatnonzero(self.allowed[child]).tolist(),
            listed_size=self.listed_size,
            most_parents=int(self.rules.max_parents[child]),
            best=self.best[child] - offset,
            slack=slack,
            work_of_a_count=self.work_of_a_count,
            most_work=limit,
            most_sets=room // self.size,
            optimism=optimism,
        )
        parents, scores, best, work, finished = _scoring.generate_parent_sets(
            self.terms[child],
            self.cuts,
            self.determinant.compiled if self.determinant else None,
            demand,
            lambda *_: is_needless() or self.budget.spent(),
        )
        return _Supply(
            child, parents.reshape(-1, words), scores + offset, best + offset, work, finished
        )

    def _each(self, work: Callable[[int], _Result], children: Sequence[int]) -> Sequence[_Result]:
        return side_by_side(work, children, min(self.budget.threads, len(children)))

    def _spend(self, work: float) -> None:
        self.work_left -= work
        self.work_done += work
        self.budget.spend(work)
        if self.budget.spent() or (self.work_left < 0 and self.open):
            raise _GivenUp
