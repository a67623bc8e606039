"""The numbers that stand for a column, and their covariance. NaN is a missing value."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers, Rows, by_rows, mapped, parts_of
from exactpgm.data.limits import is_wide
from exactpgm.scores.gaussian import Matrix, products
from exactpgm.scores.posterior.encoding import LEAST_NOISE, Encoding

# Between so many, lines are within 1e-7 of the others, up to 100 million rows.
_EXACT_QUANTILES = 25_000


def normal_scores(numbers: Numbers) -> Matrix:
    """The Gaussian value of each rank, standardised. Tied values share their mean."""
    values = np.asarray(numbers)
    # NumPy sorts several times faster with no NaN.
    if missing := np.count_nonzero(is_missing := np.isnan(values)):
        values = np.where(is_missing, np.inf, values)
    count = len(values) - missing
    rising = rising_scores(np.sort(values)[:count])
    order = np.argsort(values)[:count]
    scores = np.full(len(values), np.nan)
    scores[order] = rising
    return scores


def rising_scores(values: Matrix) -> Matrix:
    """The same, of sorted values with none missing."""
    is_new = np.append(True, values[1:] != values[:-1])
    # The quantiles are symmetric, so their mean is 0.
    if len(values) > 1 and is_new.all():
        scores = _quantiles(len(values))
        return np.asarray(scores / np.sqrt(np.einsum("i,i", scores, scores) / len(values)))
    counts = np.diff(np.flatnonzero(is_new), append=len(values))
    if len(counts) == 1:
        return np.zeros(len(values))
    means = _means(counts)
    return np.asarray(means / np.sqrt((counts * means**2).sum() / len(values))).repeat(counts)


def rounded_away(codes: NDArray[np.int32]) -> float:
    """The share of a Gaussian variable's variance that is lost if it is cut into these levels."""
    counts = np.bincount(codes + 1)[1:]
    counts = counts[counts > 0]
    return 1 - float(counts @ _means(counts) ** 2 / (_quantiles(counts.sum()) ** 2).sum())


def _means(counts: NDArray[np.intp]) -> Matrix:
    means: Matrix = np.add.reduceat(_quantiles(counts.sum()), counts.cumsum() - counts) / counts
    return means


@lru_cache(maxsize=2)
def _quantiles(count: int) -> Matrix:
    shares = (np.arange(count // 2) + 0.625) / (count + 0.25)
    exact = shares
    if len(shares) > _EXACT_QUANTILES:
        exact = shares[
            np.unique(np.geomspace(1, len(shares), _EXACT_QUANTILES).round()).astype(int) - 1
        ]
    lower = np.fromiter(map(NormalDist().inv_cdf, exact.data), float, len(exact))
    lower = lower if exact is shares else np.interp(shares, exact, lower)
    return np.concatenate([lower, np.zeros(count % 2), -lower[::-1]])


def contrasts(codes: NDArray[np.int32]) -> Numbers:
    """A column for each level that occurs but one. They are uncorrelated and standardised."""
    counts = np.bincount(codes + 1)[1:]
    seen = np.flatnonzero(counts)
    shares = counts[seen] / counts.sum()
    basis = np.linalg.qr(np.sqrt(shares)[:, None], "complete")[0][:, 1:] / np.sqrt(shares)[:, None]
    of_level = np.full((len(counts) + 1, len(seen) - 1), np.nan)
    of_level[seen] = basis
    return by_level(of_level, codes)


def by_level(of_level: Matrix, codes: NDArray[np.int32]) -> Numbers:
    lines = np.ascontiguousarray(of_level.T)
    return by_rows(len(codes), lambda rows: lines.take(codes[rows], axis=1).T)


def side_by_side(features: Sequence[Numbers], missing: float = 0) -> Numbers:
    """With this in place of each missing value."""
    features = tuple(features)

    def make(rows: Rows) -> Matrix:
        values: Matrix = np.vstack([own[rows].T for own in features]).T
        np.copyto(values, missing, where=np.isnan(values))
        return values

    return by_rows(len(features[0]), make)


def filled(features: Sequence[Numbers]) -> Numbers:
    """Standardised features side by side, with 0 in the missing values and the variance restored.

    Their correlations then have the same noise as those of whole columns.
    """
    values = side_by_side(features)
    parts = (values[part] for part in parts_of(values))
    spreads = np.sqrt(sum(np.einsum("ij,ij->j", own, own) for own in parts) / len(values))
    spreads[spreads == 0] = 1
    return mapped(values, lambda own: np.divide(own, spreads, out=own))


def widths_of(features: Sequence[Numbers]) -> tuple[int, ...]:
    return tuple(own.shape[1] if own.ndim > 1 else 1 for own in features)


def encoded(
    values: Numbers,
    widths: tuple[int, ...],
    noise: NDArray[Any],
    budget: Budget,
    moments: Matrix | None = None,
) -> Encoding:
    """From centred rows, and their covariance if they do not show all of it. It overwrites both.

    `noise` goes by variable.
    """
    if is_wide(len(widths)):
        whole, ends = np.asarray(values), np.cumsum(widths).tolist()
        for end, width, doubt in zip(ends, widths, noise[:, None], strict=True):
            budget.check()
            lines = whole[:, end - width : end]
            lines[:] = encoded(lines, (width,), doubt, budget, lines.T @ lines / len(lines)).values
        blank = Encoding(len(whole), widths, whole[:0], whole, (None,) * len(widths))
        return blank.with_wide_values(whole)
    matrix = moments
    if matrix is None:
        matrix = products(values, budget)
        matrix /= len(values)
    scales = 1 / np.sqrt(matrix.diagonal().clip(LEAST_NOISE) * (1 + np.repeat(noise, widths)))
    scale(matrix, scales)
    whitenings = []
    for end, width in zip(np.cumsum(widths).tolist(), widths, strict=True):
        if width > 1:
            own = slice(end - width, end)
            whitenings.append((own, np.linalg.inv(np.linalg.cholesky(matrix[own, own]))))
            matrix[own] = whitenings[-1][1] @ matrix[own]
            matrix[:, own] = matrix[own].T
            matrix[own, own] = np.eye(width)

    def whitened(rows: Matrix) -> Matrix:
        rows *= scales
        for own, whitening in whitenings:
            rows[:, own] = (whitening @ rows[:, own].T).T
        return rows

    return Encoding(len(values), widths, matrix, mapped(values, whitened), (None,) * len(widths))


def scale(matrix: Matrix, scales: Matrix) -> None:
    """By a factor for each end, with 1 left on the diagonal.

    The engines read one triangle. Beside an exact relation any round-off between the two would
    show, so both get the same product.
    """
    for line, own in zip(matrix, scales, strict=True):
        line *= own * scales
    np.fill_diagonal(matrix, 1)
