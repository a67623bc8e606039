"""Missing values under a network with curves: each takes the value of another row, its donor.

Donors are drawn by Gibbs sampling. An expected value would not do, since a curve of it is not the
curve's expected value. A pair that the network does not join gains nothing from the draws.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import NUMBERS_A_PART, Budget
from exactpgm.data.lazy_rows import Numbers, by_columns
from exactpgm.prepare.densities import coefficients
from exactpgm.prepare.family_terms import FamilyTerms
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.posterior.curves import Term

Rows = NDArray[np.intp]
# A sweep chooses among rows at even steps of rank, which span these shares of the column.
_SPANS, _CANDIDATES = (1, 1, 1 / 4, 1, 1 / 4, 1 / 16, 1 / 4, 1 / 64), 8
_ROWS_TO_FIT = 5000
# The share of its rows that must be whole for a family to be fitted on those alone.
_FEWEST_WHOLE = 0.25


def drawn_donors(
    table: FamilyTerms,
    missing: Sequence[NDArray[np.bool_]],
    network: Sequence[Sequence[int]],
    terms: Sequence[Sequence[Term]],
    budget: Budget,
) -> dict[int, Rows]:
    """For each incomplete column, the row whose value each row takes. `terms` go by family."""
    rng = np.random.default_rng(0)
    donors = [np.arange(table.count)] * table.size
    lacking = {v: np.flatnonzero(own) for v, own in enumerate(missing) if table.line(v).size}
    lacking = {v: rows for v, rows in lacking.items() if len(rows)}
    orders = by_columns(
        lambda v: _by_rank(table.line(v), np.flatnonzero(~missing[v])), lacking, table.count, budget
    )
    ranked = dict(zip(lacking, orders, strict=True))
    ranks = {v: rng.integers(len(ranked[v]), size=len(rows)) for v, rows in lacking.items()}
    for v, rows in lacking.items():
        donors[v] = donors[v].copy()
        donors[v][rows] = ranked[v][ranks[v]]
    families = [
        _Family(table, child, own, terms[child], missing[child])
        for child, own in enumerate(network)
        if table.allowed[child].any() and not lacking.keys().isdisjoint([child, *own])
    ]
    for sweep, span in enumerate(_SPANS):
        for family in families:
            budget.check()
            family.fit(donors, missing if sweep == 0 else None)
        for v, rows in lacking.items():
            count = len(ranked[v])
            steps = np.arange(_CANDIDATES) - rng.integers(_CANDIDATES, size=(len(rows), 1))
            sizes = np.ceil(span * count / _CANDIDATES * rng.uniform(0.5, 1.5, (len(rows), 1)))
            tried = (ranks[v][:, None] + steps * sizes.astype(np.intp)) % count
            odds = rng.gumbel(size=tried.shape)
            own = [family for family in families if v in family.members]
            add = partial(_add_odds, odds, own, donors, v, rows, ranked[v][tried])
            parts = list(budget.parts(len(rows), 2 * _CANDIDATES))
            budget.map(add, parts, 8 * NUMBERS_A_PART)
            ranks[v] = tried[np.arange(len(rows)), odds.argmax(axis=1)]
            donors[v][rows] = ranked[v][ranks[v]]
    return {v: donors[v] for v in lacking}


def _add_odds(
    odds: Matrix,
    families: Sequence["_Family"],
    donors: Sequence[Rows],
    v: int,
    rows: Rows,
    candidates: Rows,
    part: slice,
) -> None:
    for family in families:
        taken = {u: donors[u][rows[part]] for u in family.members}
        own = family.log_ratios(taken, v, candidates[part])
        odds[part] += own * family.is_scored[rows[part], None]


def borne_out(
    sample: FamilyTerms,
    missing: Sequence[NDArray[np.bool_]],
    child: int,
    parents: Sequence[int],
    terms: Sequence[Term],
) -> tuple[Sequence[int], Sequence[Term]]:
    """The family, less the parents that do not pay on the rows where none of it is missing.

    A parent that is missing screens nothing off, and the draws would confirm the edges that gives.
    """
    if not parents or (whole := _whole_rows(sample, missing, child, parents)) is None:
        return parents, terms
    design, line = sample.design(parents, terms)[whole], sample.line(child)[whole]
    blocks = [({u}, sample.encoding.widths[u]) for u in parents]
    blocks += [(term.parents, sample.width(term)) for term in terms]
    widths = [1, *(width for _, width in blocks)]
    evidence = sample.encoding.rows * len(whole) / sample.count
    sums = np.cov(np.hstack([design, line]), rowvar=False)
    sums += 1e-6 * np.eye(len(sums))

    def score(kept: set[int]) -> float:
        used = [needs <= kept for needs, _ in blocks]
        inputs = np.flatnonzero(np.repeat([False, *used], widths))
        both = np.append(inputs, range(sum(widths), len(sums)))
        left, given = (np.linalg.slogdet(sums[np.ix_(own, own)])[1] for own in (both, inputs))
        cost = sum(sample.cost(child, width) for _, width in compress(blocks, used))
        return float(evidence / 2 * (given - left) - cost - len(kept) * math.log(sample.size))

    kept = set(parents)
    while (better := max([kept, *(kept - {u} for u in sorted(kept))], key=score)) != kept:
        kept = better
    return sorted(kept), [term for term in terms if term.parents <= kept]


def _whole_rows(
    table: FamilyTerms, missing: Sequence[NDArray[np.bool_]], child: int, parents: Sequence[int]
) -> Rows | None:
    """The child's scored rows that lack none of the family. None if they are too few, or all."""
    rows = np.arange(table.count)[table.scored_rows(child)]
    whole = rows[~np.any([missing[v] for v in (child, *parents)], axis=0)[rows]]
    return whole if _FEWEST_WHOLE * len(rows) < len(whole) < len(rows) else None


def _by_rank(line: Numbers, rows: Rows) -> Rows:
    """In an order that no sign and no name of a level changes."""
    values = line[rows]
    keys = values @ values[np.abs(values[:, 0]).argmax() if values.shape[1] == 1 else 0]
    # NumPy's stable sort takes three times as long.
    places = np.unique(keys.round(9), return_inverse=True)[1] * len(rows) + np.arange(len(rows))
    return np.asarray(rows[np.sort(places) % len(rows)])


def _some(rows: Rows) -> Rows:
    return rows[:: 1 + len(rows) // _ROWS_TO_FIT].copy()


def _whitening(noise: Matrix) -> Matrix:
    covariance = (noise.T @ noise + 1e-3 * np.eye(noise.shape[1])) / len(noise)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)).T)


class _Family:
    """A Gaussian regression. `taken` has the rows from which each member takes its values."""

    def __init__(
        self,
        table: FamilyTerms,
        child: int,
        parents: Sequence[int],
        terms: Sequence[Term],
        lacking: NDArray[np.bool_],
    ) -> None:
        self._table, self._child, self._parents, self._terms = table, child, parents, terms
        self.members, self.is_scored = [*parents, child], np.zeros(table.count, bool)
        self.is_scored[table.scored_rows(child)] = True
        self._rows = _some(np.flatnonzero(self.is_scored))
        # Rows that lack a value need not be like the donors, even if the child has no parents.
        donated = table.line(child)[_some(np.flatnonzero(~lacking))]
        self._donors_mean = donated.mean(axis=0)
        self._donors_whitening = _whitening(donated - self._donors_mean)

    def fit(self, donors: Sequence[Rows], left_out: Sequence[NDArray[np.bool_]] | None) -> None:
        """The first donors are blind guesses, so the first fit is on whole rows if it can be."""
        whole = _whole_rows(self._table, left_out, self._child, self._parents) if left_out else None
        rows = self._rows if whole is None else _some(whole)
        taken = {v: donors[v][rows] for v in self.members}
        blocks = self._blocks(taken, self._parents, self._terms)
        design = np.hstack([*blocks, np.ones((len(rows), 1))])
        line = self._table.line(self._child)[taken[self._child]]
        weights = coefficients(design, line)
        *by_block, self._constant = np.split(weights, np.cumsum([own.shape[1] for own in blocks]))
        self._weights = dict(zip((*self._parents, *self._terms), by_block, strict=True))
        self._whitening = _whitening(line - design @ weights)

    def log_ratios(self, taken: dict[int, Rows], v: int, candidates: Rows) -> Matrix:
        """Of the child's density given its parents to that alone, from which donors come.

        For each row, v takes each of its `candidates`. What does not involve v is made just once.
        """
        count = candidates.shape[1]
        fixed = self._mean(taken, v, involving=False) + self._constant
        tried = {u: rows.repeat(count) for u, rows in taken.items()} | {v: candidates.ravel()}
        line = self._table.line(self._child)[tried[self._child]]
        noise = line - fixed.repeat(count, axis=0) - self._mean(tried, v, involving=True)
        noise, line = noise @ self._whitening, (line - self._donors_mean) @ self._donors_whitening
        return np.asarray((line * line - noise * noise).sum(axis=1) / 2).reshape(-1, count)

    def _mean(self, taken: dict[int, Rows], v: int, involving: bool) -> Matrix:
        parents = [u for u in self._parents if (u == v) == involving]
        terms = [term for term in self._terms if (v in term.parents) == involving]
        if not (parents or terms):
            return np.zeros((len(taken[v]), 1))
        weights = np.vstack([self._weights[own] for own in (*parents, *terms)])
        return np.vstack([own.T for own in self._blocks(taken, parents, terms)]).T @ weights

    def _blocks(
        self, taken: dict[int, Rows], parents: Sequence[int], terms: Sequence[Term]
    ) -> list[Matrix]:
        lines = [self._table.line(u)[taken[u]] for u in parents]
        made = self._table.on_rows(taken.__getitem__)
        return [*lines, *(made.features([term]).T for term in terms)]
