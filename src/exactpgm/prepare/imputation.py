"""Missing values, by structural EM (Friedman 1997): sound if they are missing at random.

A network is fitted to the observed values, the missing ones are filled by what it expects, and a
better network is sought for the filled table. A pair that the network does not join gains nothing
from the filling, so it adds no false edges.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers, Rows, by_rows, parts_of
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.prepare.experiments import regimes
from exactpgm.prepare.features import encoded, side_by_side
from exactpgm.scores.gaussian import Matrix, products
from exactpgm.scores.orders import Parents
from exactpgm.scores.posterior.encoding import Encoding

_NETWORKS, _MOST_STEPS, _SWEEPS = 3, 30, 4
# In standard errors of a correlation.
_SETTLED = 0.05
_ENTRIES_AT_ONCE = 1 << 21
# Covariances of all the features that are held at once.
_MATRICES = 8


def expected_features(
    features: Sequence[Numbers],
    first: Encoding,
    parents: Parents,
    noise: NDArray[Any],
    budget: Budget,
) -> Encoding:
    """The encoding with the features' expected covariance. `first` has means filled in."""
    budget.require_memory(
        _MATRICES * first.matrix.nbytes, "filling the missing values", MEMORY_ADVICE
    )
    is_experiment = any(own is not None for own in first.set_rows)
    table = _Filling(features, is_experiment, budget)
    values, missing, batches = table.held, table.missing, _batches(table.missing)
    moments, ridge = first.matrix, np.repeat(noise, first.widths)
    unseen, diagonal = np.zeros(moments.shape), np.diag_indices_from(moments)
    for network in range(_NETWORKS):
        for _ in range(_MOST_STEPS):
            if is_experiment:
                extra = unseen + np.diag(ridge)
                unseen = _fill_by_regime(values, missing, first, parents, extra, budget)
            else:
                precision = _precision(first, parents, moments)
                unseen = _fill(values, missing, batches, precision, budget)
                unseen *= len(values) / first.rows
            before, moments = moments, table.centred_moments(budget)
            moments += unseen
            variances = moments.diagonal().copy()
            moments[diagonal] += ridge
            change = max(np.abs(new - old).max() for new, old in zip(moments, before, strict=True))
            if change < _SETTLED / first.rows**0.5:
                break
        expected = moments.copy()
        expected[diagonal] = variances
        encoding = encoded(table.rows(), first.widths, noise, budget, expected)
        encoding = replace(encoding, set_rows=first.set_rows)
        if network + 1 == _NETWORKS or parents == (parents := encoding.pilot(budget, parents)):
            break
    return encoding


class _Filling:
    """Only the rows that lack a value are `held`, unless all are asked for. The rest are summed."""

    def __init__(self, features: Sequence[Numbers], holds_all: bool, budget: Budget) -> None:
        self._given = given = side_by_side(features, np.nan)
        count, width = given.shape
        self._is_held, held = np.empty(count, bool), []
        self._sums, self._products = np.zeros(width), np.zeros((width, width))
        for part in parts_of(given):
            rows = given[part]
            self._is_held[part] = is_held = np.asarray(np.isnan(rows).any(axis=1) | holds_all)
            budget.require_memory(
                3 * rows[is_held].nbytes, "filling the missing values", MEMORY_ADVICE
            )
            held.append(rows[is_held])
            whole = np.where(is_held[:, None], 0, rows)
            self._sums += whole.sum(axis=0)
            self._products += products(whole, budget)
        self.held = np.ascontiguousarray(np.concatenate(held))
        self.missing, self._shift = np.isnan(self.held), np.zeros(width)
        self.held[self.missing] = 0
        self._places = np.cumsum(self._is_held, dtype=np.int32) - 1

    def centred_moments(self, budget: Budget) -> Matrix:
        count = len(self._is_held)
        others = count - len(self.held)
        mean = (self.held.sum(axis=0) + self._sums - others * self._shift) / count
        self.held -= mean
        self._shift = shift = self._shift + mean
        moments = np.outer(others / 2 * shift - self._sums, shift)
        moments += moments.T
        moments += self._products
        moments += products(self.held, budget)
        moments /= count
        return moments

    def rows(self) -> Numbers:
        """As they are now, so they serve until the next filling."""
        given, shift, held, marks, places = (
            self._given,
            self._shift,
            self.held,
            self._is_held,
            self._places,
        )

        def make(rows: Rows) -> Matrix:
            values, is_held = given[rows] - shift, marks[rows]
            values[is_held] = held[places[rows][is_held]]
            return values

        return by_rows(len(marks), make)


def _batches(missing: NDArray[np.bool_]) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Rows that lack equally many features, and for each of them the features that it lacks."""
    counts, batches = missing.sum(axis=1), []
    for count in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == count)
        entries = len(rows) * count * missing.shape[1]
        for part in np.array_split(rows, min(len(rows), 1 + entries // _ENTRIES_AT_ONCE)):
            batches.append((part[:, None], missing[part].nonzero()[1].reshape(-1, count)))
    return batches


def _precision(layout: Encoding, parents: Parents, moments: Matrix) -> Matrix:
    """The inverse covariance of the network that fits these moments best."""
    precision = np.zeros(moments.shape)
    for child, own in enumerate(parents):
        family, count = layout.features([*own, child]), layout.widths[child]
        if count:
            among = np.ix_(family, family)
            residuals = np.linalg.inv(np.linalg.cholesky(moments[among]))[-count:]
            precision[among] += residuals.T @ residuals
    return precision


def _fill(
    values: Matrix,
    missing: NDArray[np.bool_],
    batches: list[tuple[NDArray[np.intp], NDArray[np.intp]]],
    precision: Matrix,
    budget: Budget,
) -> Matrix:
    """Put the expected values in, and return the mean covariance about those values."""
    values[missing] = 0
    unseen = np.zeros(precision.shape)
    for rows, lacking in batches:
        budget.check()
        pairs = lacking[:, :, None], lacking[:, None, :]
        covariances = np.linalg.inv(precision[pairs])
        pulls = np.einsum("rj,rij->ri", values[rows[:, 0]], precision[lacking])
        values[rows, lacking] = -np.einsum("rij,rj->ri", covariances, pulls)
        np.add.at(unseen, pairs, covariances / (2 * len(values)))
    unseen += unseen.T
    return unseen


def _fill_by_regime(
    values: Matrix,
    missing: NDArray[np.bool_],
    layout: Encoding,
    parents: Parents,
    extra: Matrix,
    budget: Budget,
) -> Matrix:
    unseen = np.zeros_like(extra)
    for rows, mean, precision in regimes(values, missing, layout, parents, extra):
        part, lacking = values[rows] - mean, missing[rows]
        unseen += _fill(part, lacking, _batches(lacking), precision, budget) * len(rows)
        values[rows] = part + mean
    return unseen / len(values)


def guessed_codes(codes: Sequence[NDArray[np.int32]]) -> list[NDArray[np.int32]]:
    """With each missing value drawn from its own column alone."""
    rng = np.random.default_rng(0)
    whole = list(codes)
    for v, own in enumerate(codes):
        if (lacking := own < 0).any():
            whole[v] = own.copy()
            whole[v][lacking] = rng.choice(own[~lacking], int(lacking.sum()))
    return whole


def drawn_codes(
    codes: Sequence[NDArray[np.int32]], tables: Encoding, parents: Parents, budget: Budget
) -> tuple[Encoding, Parents]:
    """`tables` holds guesses for what `codes` lack. They are drawn again, from a network."""
    rng = np.random.default_rng(1)
    lacking = {v: rows for v, own in enumerate(codes) if len(rows := np.flatnonzero(own < 0))}
    if not lacking:
        return tables, parents
    # In the order in which they first occur, so that no draw depends on what they are called.
    levels = {v: np.array(list(dict.fromkeys(codes[v][codes[v] >= 0].tolist()))) for v in lacking}
    whole = tables.tabled(range(len(codes)))
    for _ in range(_NETWORKS):
        families = [[*own, child] for child, own in enumerate(parents)]
        for _ in range(_SWEEPS):
            for v, rows in lacking.items():
                budget.check()
                chances = np.ones((len(rows), tables.arities[v]))
                for family in (family for family in families if v in family):
                    chances *= _chances(whole, family, tables, v, rows)
                totals = chances[:, levels[v]].cumsum(axis=1)
                whole[v, rows] = levels[v][
                    (totals < rng.random((len(rows), 1)) * totals[:, -1:]).sum(1)
                ]
        tables = replace(tables, codes=tuple(whole))
        parents = tables.pilot(budget, parents)
    return tables, parents


def _chances(
    whole: NDArray[np.int32], family: list[int], tables: Encoding, v: int, rows: NDArray[np.intp]
) -> Matrix:
    """Of the family's last member given the others, in these rows, for each level of v."""
    arities, is_scored = tables.arities, tables.is_scored(family[-1])
    shape = [arities[u] for u in family]
    cells = np.ravel_multi_index(tuple(whole[family]), shape)[is_scored]
    counts = np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape) + 1 / shape[-1]
    table = counts / counts.sum(axis=-1, keepdims=True)
    chances: Matrix = table[
        tuple(np.arange(arities[v]) if u == v else whole[u, rows, None] for u in family)
    ]
    return np.where(is_scored[rows, None], chances, 1)
