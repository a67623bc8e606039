"""An order of a table's columns and rows that follows from its values, and from no name.

The pilot search breaks ties by position, and random draws go to rows by position. The order comes
from colour refinement (Weisfeiler and Leman): cells with one value in one column are coloured by
their rows, and rows by their cells. A value starts with a colour that its units, its sign and the
name of its level do not change. Columns that stay alike keep their order.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import by_columns
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.standardising import standardised
from exactpgm.data.table import Column, Table

_Colours = NDArray[np.uint64]
# The first round tells apart all but designed columns, and the second the levels of those.
_ROUNDS = 2
_TELLING_ROWS = 64
# A cell has a group and may have a colour of its own, and sorting takes ten numbers a row.
_BYTES_A_CELL, _BYTES_A_ROW = 16, 80
# A longer table that is complete has no ties to break, and ordering it adds a quarter to a run.
_ALWAYS_ORDERED = 20_000
# Other draws for this share of the rows move a doubtful edge's log odds by about 0.15.
_NEGLIGIBLE = 1e-3


def canonical(table: Table, budget: Budget) -> tuple[Table, list[int], NDArray[np.intp]]:
    """The table in that order, and the new place of each column and of each row."""
    lacking = (np.count_nonzero(column.missing) for column in table.columns)
    if table.rows > _ALWAYS_ORDERED and sum(lacking) < _NEGLIGIBLE * table.rows:
        return table, list(range(len(table.columns))), np.arange(table.rows)
    size = table.rows * (_BYTES_A_CELL * len(table.columns) + _BYTES_A_ROW)
    budget.require_memory(size, "scoring this table", MEMORY_ADVICE)
    first = by_columns(_first_colours, table.columns, table.rows, budget)
    groups, colours, shapes = map(list, zip(*first, strict=True))
    del first
    columns, rows = _orders(groups, colours, shapes, budget)
    del groups, colours
    taken = by_columns(lambda v: table.columns[v].take(rows), columns, table.rows, budget)
    ordered = replace(table, columns=tuple(taken), sampling=table.sampling.take(rows))
    return ordered, np.argsort(columns).tolist(), np.argsort(rows)


def _orders(
    groups: list[NDArray[np.int32]], colours: list[_Colours], shapes: list[float], budget: Budget
) -> tuple[list[int], NDArray[np.intp]]:
    for _ in range(_ROUNDS):
        of_rows = _of_rows(groups, colours, budget)
        rows = np.argsort(of_rows)
        # With a few measurements the rows all differ at once, and they tell the columns apart.
        if np.diff(of_rows[rows]).all():
            first = rows[:_TELLING_ROWS]
            keys = [own[group[first]].tolist() for own, group in zip(colours, groups, strict=True)]
            if len(set(map(tuple, keys))) == len(keys):
                return sorted(range(len(keys)), key=keys.__getitem__), rows
        for v, group in enumerate(groups):
            budget.check()
            np.add.at(colours[v], group, of_rows)
            colours[v] = _hashed(colours[v] + _hashed(colours[v]).sum())
    columns = sorted(range(len(groups)), key=lambda v: (int(colours[v].sum()), shapes[v]))
    # Rows that mirror each other have one colour, and then go by their values.
    for place, v in enumerate(columns):
        colours[v] = _hashed(colours[v] + np.uint64(place))
    numbers = [_hashed(own + np.arange(len(own), dtype=np.uint64)) for own in colours]
    return columns, np.lexsort([_of_rows(groups, own, budget) for own in (numbers, colours)])


def _first_colours(column: Column) -> tuple[NDArray[np.int32], _Colours, float]:
    """Each row's group, each group's colour, and what tells apart columns with the same ranks."""
    # NumPy sorts several times faster with no NaN.
    numbers = np.where(column.missing, np.inf, column.values)
    values, groups, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    present = values < np.inf
    below = counts.cumsum() - counts
    depths = np.minimum(below, counts[present].sum() - below - counts)
    is_ordered = not column.levels or column.order != "none"
    kind = bool(column.levels) + 2 * (column.order == "stated") + 4 * (column.order == "likely")
    colours = _hashed(
        _hashed(8 * counts + kind) + _hashed(np.where(present, depths * is_ordered, -1))
    )
    if column.set_rows is not None:
        groups = groups + len(values) * column.set_rows
        colours = np.append(colours, _hashed(colours))
    shape = float(np.abs(standardised(values[present])).mean()) if present.any() else 0
    return groups.astype(np.int32), colours, shape


def _of_rows(groups: list[NDArray[np.int32]], colours: list[_Colours], budget: Budget) -> _Colours:
    total = np.zeros(len(groups[0]), np.uint64)
    for group, own in zip(groups, colours, strict=True):
        budget.check()
        total += own[group]
    return _hashed(total)


def _hashed(numbers: NDArray[Any]) -> _Colours:
    """SplitMix64's step."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed
