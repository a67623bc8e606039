"""Outliers: values that lie far beyond where their column's own tail leads."""

import math

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Table

_FEWEST_TO_JUDGE, _ROWS_AN_OUTLIER = 20, 500


def outliers_of(table: Table, budget: Budget) -> dict[str, NDArray[np.intp]]:
    """The rows of each measurement's outliers, if it has any.

    An experiment can rightly put a value anywhere, so only rows on which nothing was set count.
    """
    is_set = np.zeros(table.rows, bool)
    for column in table.columns:
        is_set |= column.set_rows is not None and column.set_rows
    found = {}
    for column in (column for column in table.columns if not column.levels):
        budget.check()
        rows = np.flatnonzero(~is_set & ~column.missing)
        if len(rows) and len(far := rows[_are_far(column.values[rows])]):
            found[column.name] = far
    return found


def _are_far(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    distances = np.abs(values / 2 - np.median(values / 2))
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
