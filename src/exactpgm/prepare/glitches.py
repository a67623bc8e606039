"""A few rows that lie far off in nearly every column, as after a fault of the instrument."""

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import by_columns
from exactpgm.data.table import Column, Table
from exactpgm.prepare.outliers import typical

_FEWEST_COLUMNS, _FEWEST_ROWS, _MOST_SHARE = 3, 50, 0.05
# In deviations, as the quartiles give them. A Gaussian table has no row so far in most columns.
_FAR, _MOSTLY = 5.0, 0.75
# A tail thins out by degrees. These rows are this much farther than any other.
_GAP = 2.0
_QUARTILE = 0.6745


def glitches_of(table: Table, budget: Budget) -> dict[str, NDArray[np.intp]]:
    """Such rows, for each measurement. None count if an experiment or a category explains them."""
    measured = [column for column in table.columns if not column.levels and not column.follow_up]
    if len(measured) < _FEWEST_COLUMNS or table.rows < _FEWEST_ROWS or table.interventions:
        return {}
    far = by_columns(
        lambda own: np.flatnonzero(_distances(own) > _FAR), measured, table.rows, budget
    )
    far_in = np.bincount(np.concatenate(far), minlength=table.rows)
    is_far = far_in >= max(_MOSTLY * len(measured), _FEWEST_COLUMNS)
    if not 1 < is_far.sum() <= _MOST_SHARE * table.rows:
        return {}
    usual = np.median([_distances(column) for column in measured], axis=0)
    if usual[~is_far].max() > min(usual[is_far].min() / _GAP, _FAR - 1):
        return {}
    for column in (column for column in table.columns if column.levels):
        shares = np.bincount(column.values + 1, is_far) / np.bincount(column.values + 1).clip(1)
        if np.mean(shares[column.values[is_far] + 1] > 0.5) > 0.5:
            return {}
    return {column.name: np.flatnonzero(is_far & ~column.missing) for column in measured}


def _distances(column: Column) -> NDArray[np.float32]:
    """From the median, in deviations. A missing value has 0."""
    known = ~column.missing
    apart = column.values / 2
    apart = np.abs(apart - typical(apart[known]), out=apart)
    apart = np.fmax(_QUARTILE * apart / (typical(apart[known]) or np.inf), 0)
    return np.asarray(apart.clip(max=1e30), np.float32)
