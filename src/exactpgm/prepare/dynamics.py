"""Choosing a study's lags and nuisance terms, by one regression for each variable.

Each regression takes or leaves earlier values and terms of time, at about the score's penalty for
an edge. What any variable takes is then allowed to all. docs/methods/designs.md has more.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.groups import group_effects
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.prepare.clock import SHIFT, Clock, Term, harmonics
from exactpgm.prepare.lag_bias import CLUSTERS, ShortSeries
from exactpgm.prepare.partialling import Partialling, numbered

_Matrix = NDArray[np.float64]
_Rows = NDArray[np.intp]
# A year of months. Beyond these nodes the proof takes long, and beyond these numbers the choice.
_MOST_LAGS, _MOST_NODES, _MOST_NUMBERS = 12, 240, 10_000_000
# Each lag costs a row of each run. The longest that is tried keeps this share of them.
_ROWS_KEPT, _ROWS_A_LAG = 0.7, 15
# The score does not count the terms, so they may take only a small share of the rows.
_ROWS_A_TERM, _MOST_TERMS = 4, 120
_MOST_CAUSES, _OWN_LAGS = 12, 2
# In standard deviations. Allowing for shocks that are not there costs a panel little.
_LIKELY_SHOCKS = 2.5
_FEWEST_CYCLES, _FINER_FREQUENCIES, _MOST_MULTIPLE = 4, 8, 3
_BEYOND_CHANCE = 4
_JUMP_FACTOR, _LONG_MEMORY, _IMITATION = 4, 0.9, 3
# In deviance. A line through a random walk gains a little over 3, give or take about 3.
_ROWS_AN_OWN_TREND, _GAIN_OF_A_WALK, _SPREAD_OF_A_WALK = 8, 4, 3
# In standard errors. A link that gets so far has passed two stricter tests.
_STILL_THERE = 2.5
_RIDGE = 1e-9


class Dynamics(NamedTuple):
    lags: int
    terms: list[Term]
    has_shocks: bool
    has_own_trends: bool = False


def chosen_dynamics(
    values: _Matrix,
    is_measured: NDArray[np.bool_],
    clock: Clock,
    subjects: _Rows,
    with_terms: bool,
    budget: Budget,
) -> Dynamics:
    """`values` are standardised and complete. Only a column that `is_measured` asks for a shift.

    The terms do not depend on the lags that a user gives, so a result's reading finds them again.
    """
    most = _most_lags(clock, values.shape[1], bool(subjects.any()))
    rows = clock.with_a_past(most)
    if len(rows) > (room := _MOST_NUMBERS // ((most + 1) * values.shape[1] + _MOST_TERMS // 4)):
        rows = np.sort(np.random.default_rng(0).choice(rows, room, replace=False))
    size = 32 * len(rows) * ((most + 1) * values.shape[1] + _MOST_TERMS)
    budget.require_memory(size, "choosing the lags", MEMORY_ADVICE)
    lagged = np.hstack([values[rows - lag] for lag in range(most + 1)])
    choice = _Choice(lagged, is_measured, clock, rows, numbered(subjects[rows]), budget)
    terms = []
    if with_terms:
        choice.has_shocks = choice.are_shocks_shared()
        choice.has_own_trends = choice.do_trends_differ()
        choice.has_shocks |= choice.has_own_trends and choice.are_shocks_shared()
        terms = [] if choice.has_shocks else choice.pruned(choice.grown())
    lags = choice.longest_lag(terms)
    if with_terms and not subjects.any() and most:
        terms += choice.extremes(terms, lags)
    return Dynamics(lags, terms, choice.has_shocks, choice.has_own_trends)


def _most_lags(clock: Clock, width: int, is_panel: bool) -> int:
    counts = [len(clock.with_a_past(lags)) for lags in range(_MOST_LAGS + 1)]
    if counts[1] < 2:
        return 0
    most = min(_MOST_LAGS, _MOST_NODES // width - 1, counts[1] // _ROWS_A_LAG)
    if is_panel:  # Its contrasts are fitted on all the earlier values at once.
        most = min(most, counts[1] // (2 * _ROWS_A_TERM * width))
    return max((k for k in range(1, most + 1) if counts[k] >= _ROWS_KEPT * counts[1]), default=1)


class _Choice:
    """`lagged` has the present values of all variables, then those one step back, and so on."""

    def __init__(
        self,
        lagged: _Matrix,
        is_measured: NDArray[np.bool_],
        clock: Clock,
        rows: _Rows,
        subjects: _Rows,
        budget: Budget,
    ) -> None:
        self._lagged, self._is_measured, self._clock = lagged, is_measured, clock
        self._rows, self._subjects, self._budget = rows, subjects, budget
        self._moments, self._width = clock.moments[rows], len(is_measured)
        self._most = lagged.shape[1] // self._width - 1
        self._own_lags = min(self._most, _OWN_LAGS)
        self._freedom = max(len(rows) - int(subjects.max()) - 1, 1)
        # Twice the log-likelihood that one parameter must gain, as under the default score.
        self._penalty = math.log(len(rows)) + 2 * math.log(max(lagged.shape[1], 10))
        self.has_shocks = self.has_own_trends = False
        own = self._own_past(self._partialling([]))
        along = (own[0] * own[1:2]).sum(axis=(0, 2))
        self._memories = along / ((own[0] ** 2).sum(axis=1) + 1e-300)

    def are_shocks_shared(self) -> bool:
        moments = numbered(self._moments)
        if not 0 < 2 * moments.max() < len(moments) - 1:
            return False
        noise = _own_residuals(self._own_past(self._partialling([])))[0]
        return bool(group_effects(noise, moments).max() > _LIKELY_SHOCKS)

    def do_trends_differ(self) -> bool:
        """Whether a slope for each subject adds more to all earlier values than a memory can."""
        count = int(self._subjects.max()) + 1
        if count < 2 or len(self._rows) < _ROWS_AN_OWN_TREND * count:
            return False
        shocks, ticks = self._moments if self.has_shocks else None, self._clock.ticks[self._moments]
        costs = []
        for slopes in None, ticks:
            values = Partialling(self._subjects, shocks, ticks[:, None], slopes).residuals(
                self._lagged
            )
            products = values.T @ values
            costs.append([self._sparse_fit(products, v)[1] for v in range(self._width)])
        gains = np.subtract(costs[0], costs[1])[self._is_measured]
        by_chance = _GAIN_OF_A_WALK * (count - 1) + _SPREAD_OF_A_WALK * math.sqrt(count - 1)
        return bool((gains > self._penalty + by_chance).any())

    def grown(self) -> list[Term]:
        """Forward selection, given each variable's own past alone. It takes too many."""
        offered, taken = list(self._clock.smooth_terms()), list[Term]()
        partialling, room = self._partialling([]), self._freedom // _ROWS_A_TERM
        while True:
            self._budget.check()
            own = self._own_past(partialling)
            noise, past = _own_residuals(own)
            found = list(self._found(noise, past, partialling))
            best, most = None, 0.0
            for term in (*offered, *(terms[0] for terms in found)):
                axes = partialling.new_axes(self._on_rows(term))
                if 0 < axes.shape[1] <= min(room, _MOST_TERMS) - partialling.axes.shape[1]:
                    gains = self._gains(own, noise, axes)
                    if term.name == SHIFT:
                        jump = partialling.new_axes(self._on_rows(term)[:, 1:])
                        gains = _if_lasting(gains, gains - self._gains(own, noise, jump))
                    if (merit := self._merit(term, gains, axes.shape[1])) > most:
                        best, most = (term, axes), merit
            if best is None:
                return taken
            taken.append(best[0])
            partialling.axes = np.hstack([partialling.axes, best[1]])
            offered = [term for term in offered if term is not best[0]]
            offered += next((terms[1:] for terms in found if terms[0] is best[0]), [])

    def pruned(self, terms: list[Term]) -> list[Term]:
        """Less those that are needless once each variable may choose among all earlier values."""
        if not terms:
            return terms
        blocks = [self._on_rows(term) for term in terms]
        owners = np.repeat(np.arange(len(terms)), [block.shape[1] for block in blocks])
        whole = self._partialling([]).residuals(np.hstack([*blocks, self._lagged]))
        products, size = whole.T @ whole, len(owners)

        def costs(is_kept: NDArray[np.bool_]) -> _Matrix:
            own = np.flatnonzero(is_kept)
            across = products[own, size:]
            inverse = np.linalg.pinv(products[np.ix_(own, own)], 1e-10, hermitian=True)
            left = products[size:, size:] - across.T @ inverse @ across
            return np.array([self._sparse_fit(left, v)[1] for v in range(self._width)])

        is_kept = np.ones(size, bool)
        now = costs(is_kept)
        for place, term in reversed(list(enumerate(terms))):
            gains = (without := costs(is_kept & (owners != place))) - now
            if term.name == SHIFT:
                is_step = np.arange(size) == np.argmax(owners == place)
                gains = _if_lasting(gains, costs(is_kept & ~is_step) - now)
            if self._merit(term, gains, blocks[place].shape[1]) <= 0:
                is_kept, now = is_kept & (owners != place), without
        return [terms[place] for place in np.unique(owners[is_kept])]

    def longest_lag(self, terms: Sequence[Term]) -> int:
        """At which some variable has a cause, on evidence that is spread over many rows.

        Within short series, earlier values seem to act one way; between subjects, the other way.
        So in a panel a cause must show in both, with one sign, and outlast the correction for that.
        """
        if self._most < 2:
            return 1
        links = self._firm_links(self._partialling(terms).residuals(self._lagged))
        if self._subjects.any():
            links &= self._firm_links(self._partialling(terms, False).residuals(self._lagged))
        for lag in sorted({cause // self._width for _, cause, _ in links} - {1}, reverse=True):
            if self._subjects.max() + 1 < CLUSTERS:
                return lag
            ratios = self._corrected_ratios(terms, lag)
            for v, cause, is_positive in (link for link in links if link[1] // self._width == lag):
                if ratios[cause - self._width, v] * (1 if is_positive else -1) > _STILL_THERE:
                    return lag
        return 1

    def _corrected_ratios(self, terms: Sequence[Term], lags: int) -> _Matrix:
        """By earlier value and variable: the slope without lag bias, over its jackknife error."""
        partialling, past = self._partialling(terms), self._width * lags
        values = partialling.without_time(self._lagged[:, : self._width + past])
        runs = np.cumsum(np.diff(self._rows, prepend=-2) != 1) - 1
        series = ShortSeries(values, self._width, past, runs, values[:, :0], partialling)
        slopes = series.fitted(self._budget, self._subjects % CLUSTERS).slopes
        return np.asarray(slopes[0] / (slopes[1:].std(axis=0) * math.sqrt(CLUSTERS - 1) + _RIDGE))

    def extremes(self, terms: Sequence[Term], lags: int) -> list[Term]:
        """The few extreme rows on which alone two series seem to be linked."""
        partialling, found = self._partialling(terms), list[Term]()
        values = partialling.residuals(self._lagged[:, : self._width * (lags + 1)])
        room = min(self._freedom // _ROWS_A_TERM, _MOST_TERMS) - partialling.axes.shape[1]
        products = values.T @ values
        for v in np.flatnonzero(self._is_measured).tolist():
            while len(moments := self._coincidence(values, products, v)):
                term = self._clock.impulses(moments)
                axes = partialling.new_axes(self._on_rows(term))
                if not 0 < axes.shape[1] <= room:
                    break
                found += (self._clock.impulses(own) for own in moments[:, None])
                room -= axes.shape[1]
                partialling.axes = np.hstack([partialling.axes, axes])
                values = values - axes @ (axes.T @ values)
                products = values.T @ values
        return found

    def _coincidence(self, values: _Matrix, products: _Matrix, v: int) -> _Rows:
        # The product of two Gaussian values passes this in one table of some hundreds.
        least = math.log(len(values)) + _BEYOND_CHANCE
        for cause, own, effect in self._links(values, products, v, with_present=True):
            if cause % self._width == v or not self._is_measured[cause % self._width]:
                continue
            parts = own * effect * np.sign(own @ effect) / (own.std() * effect.std())
            is_far = parts > least
            robust = parts.sum() ** 2 / (parts @ parts)
            own, effect = own[~is_far], effect[~is_far]
            rest = len(own) * (own @ effect) ** 2 / ((own @ own) * (effect @ effect) + 1e-300)
            if is_far.any() and robust < self._penalty / 2 and rest < 2 * self._penalty:
                return self._moments[np.flatnonzero(is_far)]
        return np.empty(0, np.intp)

    def _firm_links(self, values: _Matrix) -> set[tuple[int, int, bool]]:
        """By a test that allows for unequal variances, and which a few rows cannot pass."""
        products, links = values.T @ values, set()
        # One false link would lengthen the lags of all, so it pays for every variable's tries.
        least = self._penalty + 2 * math.log(self._width)
        for v in range(self._width):
            for cause, own, effect in self._links(values, products, v):
                parts = own * effect
                if parts.sum() ** 2 > 0.9 * least * (parts @ parts):
                    links.add((v, cause, bool(parts.sum() > 0)))
        return links

    def _links(
        self, values: _Matrix, products: _Matrix, v: int, with_present: bool = False
    ) -> Iterator[tuple[int, _Matrix, _Matrix]]:
        """Each chosen cause of a variable; and what the other causes leave of the two."""
        causes = self._sparse_fit(products, v, with_present)[0]
        inverse = np.linalg.inv(products[np.ix_(causes, causes)] + _RIDGE * np.eye(len(causes)))
        slopes, taken = inverse @ products[causes, v], values[:, causes]
        noise = values[:, v] - taken @ slopes
        for place, cause in enumerate(causes):
            own = taken @ inverse[place] / inverse[place, place]
            yield cause, own, noise + slopes[place] * own

    def _sparse_fit(
        self, products: _Matrix, v: int, with_present: bool = False
    ) -> tuple[list[int], float]:
        """The causes of a variable by stepwise regression, and the deviance with their penalty."""
        self._budget.check()
        causes, floor = list[int](), _RIDGE * len(self._rows)
        # Among the present values too, it must find all that the score might.
        share = math.expm1(self._penalty / (1 + with_present) / self._freedom)
        for _ in range(2 * _MOST_CAUSES):
            across = products[causes]
            inverse = np.linalg.inv(across[:, causes])
            slopes = inverse @ across
            shared = products[v] - across[:, v] @ slopes
            left = max(shared[v], floor)
            losses = slopes[:, v] ** 2 / inverse.diagonal()
            spreads = products.diagonal() - (across * slopes).sum(axis=0)
            gains = shared**2 / np.where(spreads > 1000 * floor, spreads, np.inf)
            gains[[v] if with_present else slice(self._width)] = 0
            cost = self._freedom * math.log(left) + self._penalty * len(causes)
            if causes and losses.min() < 0.999 * share * left:
                del causes[losses.argmin()]
            elif len(causes) < _MOST_CAUSES and gains.max() > share * max(
                left - gains.max(), floor
            ):
                causes.append(int(gains.argmax()))
            else:
                break
        return causes, cost

    def _found(self, noise: _Matrix, past: _Matrix, fixed: Partialling) -> Iterator[list[Term]]:
        """The likeliest shift, and the harmonics of the likeliest period."""
        count, ticks = len(self._clock.ticks), self._clock.ticks
        scaled = noise / (noise.std(axis=1, keepdims=True) + 1e-9)

        def by_time(lines: _Matrix) -> _Matrix:
            sums = [np.bincount(self._moments, line, count) for line in lines]
            return np.reshape(sums, (len(lines), count))

        def from_then_on(lines: _Matrix) -> _Matrix:
            return np.cumsum(by_time(lines)[:, ::-1], axis=1)[:, ::-1]

        sizes, later = (
            np.bincount(self._moments, None, count),
            from_then_on(np.ones_like(noise[:1])),
        )
        lengths = later * (1 - later / len(self._rows))
        lengths = lengths - (from_then_on(fixed.axes.T) ** 2).sum(axis=0)
        lengths = lengths - sum(from_then_on(line) ** 2 for line in past)
        # Whatever a series remembers, its first row at a new level is a surprise.
        gains = from_then_on(scaled) ** 2 / np.where(lengths > 0.5, lengths, np.inf)
        gains = _if_lasting(gains + by_time(scaled) ** 2 / sizes.clip(1), gains)
        if self._is_measured.any():
            merits = (gains[self._is_measured] - 2).clip(0).sum(axis=0)
            yield [self._clock.shift(int(merits.argmax()))]
        if (ticks % 1).any() or not 2 * _FEWEST_CYCLES <= ticks[-1] < 4 * count:
            return
        size = 1 << int(_FINER_FREQUENCIES * ticks[-1]).bit_length()
        merits, grid = np.zeros(size // 2 + 1), np.zeros(size)
        for line in by_time(scaled):
            grid[ticks.astype(np.intp)] = line
            merits += (2 * np.abs(np.fft.rfft(grid)) ** 2 / len(self._rows) - 4).clip(0)
        merits[: math.ceil(_FEWEST_CYCLES * size / ticks[-1])] = 0
        if merits.any():
            yield _cycle(size / int(merits.argmax()), ticks)

    def _gains(self, own: _Matrix, noise: _Matrix, axes: _Matrix) -> _Matrix:
        """Twice the log-likelihood that each variable gains from some more terms."""
        loadings = own @ axes
        left = np.einsum("avn,bvn->vab", own, own) - np.einsum("avk,bvk->vab", loadings, loadings)
        floor = _RIDGE * len(self._rows)
        after = 1 / np.linalg.inv(left + floor * np.eye(len(own)))[:, 0, 0]
        return np.asarray(self._freedom * np.log(((noise**2).sum(axis=1) + floor) / after))

    def _merit(self, term: Term, gains: _Matrix, size: int) -> float:
        """A term that was searched for pays for the search."""
        is_shift = term.name == SHIFT
        is_searched = is_shift or term.name.startswith("a cycle of")
        penalty = (
            self._penalty + 2 * (size - 1) + is_searched * 2 * math.log(len(self._clock.ticks))
        )
        # A long memory imitates a trend, and then more harm is done by leaving a plain one out.
        # It imitates finer terms too, which would then be taken one after another.
        factor = _IMITATION if term.is_slowest else 1 if is_shift else 1 / 2
        gains = gains * np.where(self._memories > _LONG_MEMORY, factor, 1)
        return float((gains - penalty)[self._is_measured | (not is_shift)].clip(0).sum())

    def _own_past(self, partialling: Partialling) -> _Matrix:
        """By lag, variable and row."""
        own = partialling.residuals(self._lagged[:, : self._width * (self._own_lags + 1)])
        return np.ascontiguousarray(own.T).reshape(self._own_lags + 1, self._width, -1)

    def _on_rows(self, term: Term) -> _Matrix:
        return self._clock.on_rows(term, self._rows, self._own_lags)

    def _partialling(self, terms: Sequence[Term], is_within: bool = True) -> Partialling:
        blocks = [self._clock.on_rows(term, self._rows, self._most) for term in terms]
        return Partialling(
            self._subjects * is_within,
            self._moments if self.has_shocks else None,
            np.hstack([np.empty((len(self._rows), 0)), *blocks]),
            self._clock.ticks[self._moments] if self.has_own_trends and is_within else None,
        )


def _cycle(period: float, ticks: _Matrix) -> list[Term]:
    """The peak may be a harmonic of a whole period, if the two drift apart by under a quarter."""
    for multiple in range(1, _MOST_MULTIPLE + 1):
        whole = round(multiple * period)
        if abs(1 / period - multiple / whole) * ticks[-1] < 0.25:
            terms = list(harmonics(f"a cycle of {whole} steps", ticks / whole, whole))
            peak = next(harmonics(terms[0].name, ticks * multiple / whole, whole / multiple))
            return [peak, *terms]
    return list(harmonics(f"a cycle of {period:.3g} steps", ticks / period, period))


def _if_lasting(gains: _Matrix, lasting: _Matrix) -> _Matrix:
    """A shift's first jump counts only beside evidence that the level stays. A burst has none."""
    return np.minimum(gains, _JUMP_FACTOR * lasting)


def _own_residuals(own: _Matrix) -> tuple[_Matrix, _Matrix]:
    """What each variable's own past leaves of it, and orthonormal lines that span that past."""
    noise, past = own[0].copy(), own[1:].copy()
    for lag, line in enumerate(past):
        line /= np.linalg.norm(line, axis=1, keepdims=True) + 1e-6
        for other in (noise, *past[lag + 1 :]):
            other -= (other * line).sum(axis=1, keepdims=True) * line
    return noise, past
