"""From typed columns to a Table: missing values, constant columns, and the one order of rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from threading import Thread
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.collinearity import refuse_collinear, refuse_fixed_by_levels
from exactpgm.data.lazy_rows import by_columns
from exactpgm.data.limits import MAX_VARIABLES, too_wide
from exactpgm.data.messages import left_out, listed, sources
from exactpgm.data.table import Column, Sampling, Table
from exactpgm.errors import InputError
from exactpgm.names import name_key
from exactpgm.remedies import doubt

_Order = tuple[NDArray[np.intp], int]
_ROWS_SORTED_QUICKLY = 300_000
_ENOUGH_VALUES = 30
# Whole numbers within this range serve as their own ranks, as the codes of levels do.
_MOST_CODES = 1 << 16


def assemble(
    origin: str,
    columns: Sequence[Column],
    budget: Budget,
    *,
    missing: str | None = None,
    declared: Collection[str] = (),
    sampling: Sampling | None = None,
    most: int = MAX_VARIABLES,
) -> Table:
    """Validate and order the columns. Those named in `declared` keep levels that no row has.

    `missing` is the option of that name.
    """
    if len(columns) > most:
        raise too_wide(origin, len(columns), most)
    columns = sorted(columns, key=lambda column: name_key(column.name))
    declared = {c.name for c in columns if c.name in declared and len(c.levels) > 1}
    # A constant column takes no part in any test or score, so its missing values cost no rows.
    used = {c.name: c for c in columns if c.name in declared or not _is_constant(c)}
    kept, notes = _rows_kept(origin, list(used.values()), len(columns[0].values), missing)
    if len(kept) < 2:
        cause = f"at least 2 rows of data are needed, and there is {len(kept)}"
        raise InputError(f"{origin}: {cause}", "no-rows")
    varying, constant = [], []
    for column in columns:
        budget.check()
        if len(kept) < len(column.values) and column.name in used:
            column = column.take(kept)
        if column.name in declared:
            varying.append(column)
        elif _is_constant(column):
            values = np.resize(column.values[~column.missing][:1], len(kept))
            constant.append(_without_unused_levels(replace(column, values=values, set_rows=None)))
        else:
            varying.append(_without_unused_levels(column))
    if constant:
        names = listed([column.name for column in constant])
        notes.append(f"Only one value occurs in {names}: such a column is a node without edges.")
    refuse_fixed_by_levels(origin, varying, budget)
    sampling = sampling or Sampling()
    others: list[NDArray[Any]] = [own[kept] for own in sampling if own is not None]
    others += (own for column in varying for own in column.follow_up or ())
    ties = (Column("", "continuous", own) for own in others)
    sort = partial(row_order, [*varying, *ties], len(kept), budget)
    order, cases = sort() if len(kept) < _ROWS_SORTED_QUICKLY else _unless_spent(sort, budget)
    del sort  # It would keep the unsorted columns.

    def put_in_order(place: int) -> None:
        varying[place] = varying[place].take(order)

    by_columns(put_in_order, range(len(varying)), len(kept), budget)
    continuous = [column for column in varying if column.kind == "continuous"]
    refuse_collinear(origin, continuous, cases, budget)
    table = Table(tuple(varying), len(kept), tuple(constant), tuple(notes))
    return replace(table, places=kept[order], sampling=sampling.take(kept[order]))


def _is_constant(column: Column) -> bool:
    values = column.values[~column.missing]
    return not len(values) or bool(values.min() == values.max())


def _rows_kept(
    origin: str, columns: Sequence[Column], rows: int, missing: str | None
) -> tuple[NDArray[np.intp], list[str]]:
    missing_in_row = np.zeros(rows, dtype=np.int32)
    missing_in_column = {}
    for column in columns:
        lacking = column.missing
        if lacking.any():
            missing_in_row += lacking
            missing_in_column[column.name] = int(lacking.sum())
    if not missing_in_column:
        return np.arange(rows), []
    worst_first = sorted(missing_in_column, key=lambda name: -missing_in_column[name])
    counts = listed(worst_first, lambda name: f"{missing_in_column[name]:,} in {name!r}")
    held = {name: rows - missing_in_column[name] for name in worst_first}
    sparse = [name for name in held if held[name] < min(rows / 4, _ENOUGH_VALUES)]
    if sparse and missing != "testwise":
        shown = listed(sparse, lambda name: f"{name!r} has {held[name]:,}")
        cause = f"too few of the {rows:,} rows have a value to learn from: {shown}"
        raise left_out("empty-column", origin, cause, sparse)
    if missing in ("model", "testwise"):
        kept = np.flatnonzero(missing_in_row < len(columns))
        use = "The incomplete rows are used too"
        use = use if missing == "model" else "Each test uses the rows that are complete for it"
        use += f", but for {rows - len(kept):,} with no value at all" * (len(kept) < rows)
        return kept, [f"Missing values: {counts}. {use}."]
    lost = int(np.count_nonzero(missing_in_row))
    if 2 * lost > rows:
        worst = _enough_to_drop({c.name: c for c in columns}, worst_first, missing_in_row)
        cause = f"whole rows are needed here, and {lost:,} of {rows:,} rows are incomplete"
        cause += f", which is over half. Missing values: {counts}"
        raise doubt("missing-values", origin, cause, {"": {"drop": sources(worst)}})
    note = f"Incomplete rows are left out: {lost:,} of {rows:,}. Missing values: {counts}."
    return np.flatnonzero(missing_in_row == 0), [note]


def _enough_to_drop(
    columns: dict[str, Column], worst_first: list[str], missing_in_row: NDArray[np.int32]
) -> list[str]:
    """The first columns, without which half of the rows are complete."""
    count = 0
    while 2 * np.count_nonzero(missing_in_row) > len(missing_in_row):
        missing_in_row = missing_in_row - columns[worst_first[count]].missing
        count += 1
    return worst_first[:count]


def _without_unused_levels(column: Column) -> Column:
    if column.kind == "continuous":
        return column
    used = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:] > 0
    if used.all():
        return column
    codes = np.append(np.cumsum(used) - 1, -1).astype(np.int32)[column.values]
    return replace(column, values=codes, levels=tuple(compress(column.levels, used)))


def _unless_spent(step: Callable[[], _Order], budget: Budget) -> _Order:
    """NumPy's sort cannot be stopped, but it releases the GIL, so it can be left behind."""
    from concurrent.futures import Future, wait

    outcome: Future[_Order] = Future()

    def run() -> None:
        try:
            outcome.set_result(step())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([outcome], timeout=0.1).done:
        budget.check()
    return outcome.result()


def row_order(columns: Sequence[Column], rows: int, budget: Budget) -> _Order:
    """The rows in lexicographic order, and how many differ.

    Columns are packed into one key, as many as fit. Only rows that still tie go on to the next.
    """
    marks = [
        Column("", "discrete", column.set_rows.astype(np.int32), ("", ""))
        for column in columns
        if column.set_rows is not None
    ]
    waiting, order, repeats = [*columns, *marks], np.arange(rows), max(rows - 1, 0)
    # The places in the order that tie, and the number of each one's group.
    tied, key = order.copy(), np.zeros(rows, np.int64)
    while waiting and len(tied):
        taken, span = order[tied], int(key[-1]) + 1
        while waiting and span * max(rows, _MOST_CODES) < 1 << 62:
            budget.check()
            values = (column := waiting.pop(0)).values[taken]
            if column.kind == "discrete":
                codes, size = values + 1, len(column.levels) + 1
            elif values.min() + _MOST_CODES > values.max() and (values == values.round()).all():
                codes = np.subtract(values, values.min(), dtype=float).astype(np.int64)
                size = int(codes.max()) + 1
            else:
                # NumPy sorts several times faster with no NaN.
                values = np.where(np.isnan(values), np.inf, values)
                distinct, ranks = np.unique(values, return_inverse=True)
                key = key * len(distinct) + ranks
                break
            key, span = key * size + codes, span * size
        rising = np.argsort(key)
        order[tied] = taken[rising]
        is_new = np.diff(key[rising], prepend=-1) > 0
        repeats, stays = len(tied) - int(is_new.sum()), ~(is_new & np.append(is_new[1:], True))
        tied, key = tied[stays], np.cumsum(is_new[stays])
    return order, rows - repeats
