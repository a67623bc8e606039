"""Outliers: values that lie far beyond where their column's own tail leads."""

import math

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import by_columns
from exactpgm.data.table import Column, Table

_FEWEST_TO_JUDGE, _ROWS_AN_OUTLIER = 20, 500
_ROWS_FOR_A_MEDIAN = 100_000


def outliers_of(table: Table, budget: Budget) -> dict[str, NDArray[np.intp]]:
    """The rows of each measurement's outliers, if it has any.

    An experiment can rightly put a value anywhere, so only rows on which nothing was set count.
    """
    is_set = np.zeros(table.rows, bool)
    for column in table.columns:
        is_set |= column.set_rows is not None and column.set_rows

    def far_rows(column: Column) -> NDArray[np.intp]:
        are_far = ~(is_set | column.missing)
        if are_far.any():
            are_far[are_far] = _are_far(column.values[are_far])
        return np.flatnonzero(are_far)

    measured = [column for column in table.columns if not column.levels]
    found = zip(measured, by_columns(far_rows, measured, table.rows, budget), strict=True)
    return {column.name: rows for column, rows in found if len(rows)}


def typical(values: NDArray[np.float64]) -> float:
    """The median. For a long column, that of evenly spaced rows is within 1% of a deviation."""
    return float(np.median(values[:: 1 + len(values) // _ROWS_FOR_A_MEDIAN]))


def _are_far(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """It overwrites the values."""
    values /= 2
    values -= typical(values)
    distances = np.abs(values, out=values)
    if (count := np.count_nonzero(distances)) < _FEWEST_TO_JUDGE:
        return np.zeros(len(values), bool)
    most = 1 + count // _ROWS_AN_OUTLIER
    farthest = np.sort(distances)[::-1]
    growth = farthest[most] / farthest[max(most, count // 10)]
    are_far = np.asarray(distances / max(2.0, growth) > farthest[most])
    # The tail thinned out by a factor of 50 as it grew so. Where it would itself have as many
    # values as these after one more such step, it is followed to where it has one.
    thinning = _ROWS_AN_OUTLIER / 10
    if 0 < np.count_nonzero(are_far) <= most / thinning:
        are_far &= distances / growth ** math.log(most, thinning) > farthest[most]
    return are_far
