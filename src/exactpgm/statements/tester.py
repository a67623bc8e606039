"""Tests of conditional independence, for one statement or many. See docs/methods/statements.md."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from exactpgm._independence import log_tails
from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table, interventions_of
from exactpgm.errors import InputError
from exactpgm.names import require_known
from exactpgm.scores.options import EvidenceOptions
from exactpgm.statements.gaussian import SPARE_ROWS, Gaussian, Positions
from exactpgm.statements.stratified import Stratified
from exactpgm.statements.triples import Floats, Indices, Triples

FIRST_PAIR = np.array([0]), np.array([1])


class Finding(NamedTuple):
    """One test's result. `independent` says that the p-value exceeds the level."""

    statistic: float
    degrees: float
    p_value: float
    independent: bool


class Findings(NamedTuple):
    """Many tests' results, with the logarithms of the p-values, which do not underflow."""

    statistic: Floats
    degrees: Floats
    log_p: Floats


class Tester:
    """Tests statements about `data` by `options.test`, at the level `options.alpha`.

    The columns are taken as they stand: `forms.entered` prepares them.
    """

    __test__ = False

    def __init__(self, data: Data, options: EvidenceOptions, budget: Budget) -> None:
        if interventions_of(data):
            raise InputError(
                "a test cannot honour --interventions; give it the rows of one experiment"
            )
        self.names, self.rows, self.alpha = data.names, data.rows, options.alpha
        self.gaussian = Gaussian(data, budget)
        self.test_name = _choose_test(options.test, data.names, self.gaussian.covers.tolist())
        self.stratified = None
        if isinstance(data, Table) and len(self.names) > 1 and not self.gaussian.covers.all():
            self.stratified = Stratified(data, options.test is None, budget)
        self._index = {name: place for place, name in enumerate(data.names)}
        self._known: dict[tuple[int, ...], Finding] = {}

    def test(self, x: str, y: str, given: Iterable[str] = ()) -> Finding:
        """Test one statement, by the variables' names. Results are remembered."""
        key = (*self._places((x, y)), *self._places(given))
        if key not in self._known:
            if len(set(key)) < len(key):
                raise InputError(f"the test of {x!r} and {y!r} names a variable twice")
            self.require_rows(len(key) - 2)
            row = np.array([key], dtype=np.int32)
            found = self.test_triples(Triples(row[:, 0], row[:, 1], row[:, 2:]))
            statistic, degrees, log_p = (float(values[0]) for values in found)
            independent = log_p > math.log(self.alpha)
            self._known[key] = Finding(statistic, degrees, math.exp(log_p), independent)
        return self._known[key]

    def test_triples(self, triples: Triples) -> Findings:
        """Test statements by index, each by the model that suits its variables."""
        members = triples.members()
        if self.stratified is None:
            return self.test_continuous(members, FIRST_PAIR)
        continuous = triples.within(self.gaussian.covers)
        found = np.empty((3, len(members)))
        if continuous.any():
            found[:, continuous] = self.test_continuous(members[continuous], FIRST_PAIR)
        if not continuous.all():
            found[:, ~continuous] = self._test_strata(self.stratified, triples.select(~continuous))
        return Findings(*found)

    def test_continuous(self, sets: Indices, pairs: Positions) -> Findings:
        """Test each pair of positions given the rest of its set; the results run set by set."""
        correlations, rows = self.gaussian.partial_correlations(sets, pairs)
        ones = np.ones(correlations.size)
        if self.test_name == "fisher-z":
            freedom = np.broadcast_to(rows - sets.shape[1] - 1, correlations.shape).ravel()
            z = np.sqrt(freedom) * np.arctanh(correlations).ravel()
            return Findings(z, freedom, log_chi_square_tail(z**2, ones))
        statistic = (-rows * np.log1p(-(correlations**2))).ravel()
        return Findings(statistic, ones, log_chi_square_tail(statistic, ones))

    def require_rows(self, size: int) -> None:
        """Refuse a conditioning set that is too large for the rows."""
        if self.rows < size + SPARE_ROWS:
            most = self.rows - SPARE_ROWS
            advice = f"; use --max-given {most} or less" if most >= 0 else ""
            raise InputError(
                f"{self.rows} rows are too few: a test given {size} variables needs at least "
                f"{size + SPARE_ROWS} rows{advice}"
            )

    def _test_strata(self, stratified: Stratified, triples: Triples) -> Findings:
        ratios = stratified.ratios(triples)
        statistic, degrees = ratios.corrected_statistic, ratios.corrected_degrees
        if self.test_name == "g2-adjusted":
            statistic, degrees = ratios.statistic, ratios.degrees
        elif self.test_name == "g2-classical":
            levels = stratified.levels.astype(np.float64)
            strata = levels[triples.given].prod(axis=1)
            statistic = ratios.statistic
            degrees = (levels[triples.x] - 1) * (levels[triples.y] - 1) * strata
        return Findings(ratios.statistic, degrees, log_chi_square_tail(statistic, degrees))

    def _places(self, names: Iterable[str]) -> list[int]:
        listed = list(names)
        for name in listed:
            require_known(name, self._index, "test")
        return sorted(self._index[name] for name in listed)


def log_chi_square_tail(statistics: Floats, degrees: Floats) -> Floats:
    """The log of the chance of a larger statistic. With no degrees of freedom it is 0."""
    tails = np.empty(len(statistics))
    log_tails(statistics, degrees, tails)
    return tails


def squared_deviate(log_p: Floats) -> Floats:
    """The statistic of one degree of freedom that has each of these p-values."""
    ones, deviates = np.ones(len(log_p)), np.sqrt(-2 * np.minimum(log_p, 0))
    # The tail's logarithm is concave in the deviate, so Newton's steps descend to the root.
    for _ in range(4):
        tails = log_chi_square_tail(deviates**2, ones)
        deviates += (tails - log_p) * np.exp(tails + deviates**2 / 2) * math.sqrt(math.pi / 2)
    statistics: Floats = deviates**2
    return statistics


def _choose_test(wanted: str | None, names: tuple[str, ...], continuous: list[bool]) -> str:
    default = "wilks" if all(continuous) else "cg" if any(continuous) else "g2"
    if wanted is None or wanted == "cg":
        return default
    needs_continuous = not wanted.startswith("g2")
    for name, is_continuous in zip(names, continuous, strict=True):
        if is_continuous != needs_continuous:
            kind = "continuous" if needs_continuous else "discrete"
            raise InputError(
                f"--test {wanted} needs {kind} columns, and {name!r} is not one; "
                f"use --test {default}, or --{kind} if the column was misread"
            )
    return wanted
