"""Rows that repeat others, as after a join or oversampling, and so add no evidence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.assembly import row_order
from exactpgm.data.table import Column
from exactpgm.remedies import doubt

# With fewer copies than this share of the rows, a chance gain grows by under a third.
_LEAST_SHARE, _FEWEST_REPEATED, _FEWEST_MEASURED = 0.15, 10, 3
# Where rows are equal by chance, far more are equal but for one value.
_COPIES_A_NEAR_COPY = 10
_COLUMNS_MIXED = 4


def first_rows(columns: Sequence[Column], budget: Budget) -> NDArray[np.intp]:
    """The first of each set of equal rows, in the file's order."""
    return np.sort(_runs(columns, budget)[0])


def _runs(columns: Sequence[Column], budget: Budget) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first row of each set of equal ones, and how many it has."""
    rows = len(columns[0].values)
    order, count = row_order(columns, rows, budget)
    if count == rows:
        return order, np.ones(rows, np.intp)
    differs = np.arange(rows) == 0
    for column in columns:
        values, lacking = column.values[order], column.missing[order]
        differs[1:] |= (values[1:] != values[:-1]) & ~(lacking[1:] & lacking[:-1])
    starts = np.flatnonzero(differs)
    return np.minimum.reduceat(order, starts), np.diff(starts, append=rows)


def question_copies(origin: str, columns: Sequence[Column], budget: Budget) -> None:
    """Raise a doubt if many rows repeat, in measurements too fine to be equal by chance."""
    rows = len(columns[0].values)
    measured = [column for column in columns if not column.levels]
    if len(measured) < _FEWEST_MEASURED:
        return
    # A mix of a few columns mostly shows at once that few rows can be copies.
    mixed = enumerate(measured[:_COLUMNS_MIXED], 1)
    mix = sum(own.values * np.pi**-place for place, own in mixed)
    if len(np.unique(mix)) > (1 - _LEAST_SHARE) * rows:
        return
    firsts, counts = _runs([*measured, *(own for own in columns if own.levels)], budget)
    repeated = int(np.count_nonzero(counts > 1))
    if rows - len(firsts) < _LEAST_SHARE * rows or repeated < _FEWEST_REPEATED:
        return
    distinct = [column.take(firsts) for column in columns]
    sizes = {own.name: np.unique(own.values, return_counts=True)[1] for own in distinct}
    chances = {name: (own @ own) / len(firsts) ** 2 for name, own in sizes.items()}
    by_chance = len(firsts) ** 2 / 2 * np.prod(list(chances.values()))
    # Columns that follow from each other would make that too low, so near copies are counted too.
    for finest in sorted((own.name for own in measured), key=chances.__getitem__)[:2]:
        others = [own for own in distinct if own.name != finest]
        by_chance += len(firsts) - row_order(others, len(firsts), budget)[1]
    if _COPIES_A_NEAR_COPY * by_chance < repeated:
        cause = f"{rows - len(firsts):,} of {rows:,} rows repeat another in every column"
        choices = {
            "if they are copies, as from a join or oversampling": {"distinct_rows": True},
            "if each is a case of its own": {"independent_rows": True},
        }
        raise doubt("copies", origin, f"{cause}, which chance does not explain", choices)
