"""Measurements without their units."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.lazy_rows import Numbers, is_long, mapped, parts_of


def standardised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Mean 0 and variance 1 along the last axis. A constant becomes 0, and NaN stays."""
    has_missing = np.isnan(values).any()
    most, mean = (np.nanmax, np.nanmean) if has_missing else (np.max, np.mean)
    # Scaled first, so that no square overflows or vanishes.
    shifted = values / 2 - most(values, axis=-1, keepdims=True) / 2
    width = most(-shifted, axis=-1, keepdims=True)
    shifted /= np.where(width > 0, width, 1)
    shifted -= mean(shifted, axis=-1, keepdims=True)
    spread = np.sqrt(mean(shifted**2, axis=-1, keepdims=True))
    shifted /= np.where(spread > 0, spread, 1)
    result: NDArray[np.float64] = shifted
    return result


def as_it_stands(numbers: Numbers) -> Numbers:
    """One column, standardised. A long one takes no memory of its own."""
    values = np.asarray(numbers)
    if not is_long(len(values)):
        return standardised(values)
    high = float(np.fmax.reduce(values))
    width = high - float(np.fmin.reduce(values))
    if not 1e-290 < width < 1e300:
        return standardised(values)

    def shares() -> Iterator[NDArray[np.float64]]:
        parts = ((values[part] - high) / width for part in parts_of(values))
        return (own[~np.isnan(own)] for own in parts)

    total, count = np.sum([(own.sum(), len(own)) for own in shares()], axis=0)
    mean = total / count
    spread = np.sqrt(sum(np.square(own - mean).sum() for own in shares()) / count)

    def shifted(rows: NDArray[np.float64]) -> NDArray[np.float64]:
        own = rows - high
        own *= 1 / (width * spread)
        own -= mean / spread
        return own

    return mapped(numbers, shifted)


def correlations(covariance: NDArray[np.float64]) -> NDArray[np.float64]:
    spreads = np.sqrt(covariance.diagonal())
    result: NDArray[np.float64] = covariance / spreads / spreads[:, None]
    return result
