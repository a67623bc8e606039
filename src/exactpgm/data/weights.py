"""Frequency tables: rows that each stand for a number of cases."""

import math
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.cells import RawTable
from exactpgm.data.limits import require_room
from exactpgm.data.options import ReadOptions
from exactpgm.data.profiles import Profile
from exactpgm.data.roles import numbers_cases
from exactpgm.data.table import Column
from exactpgm.data.words import with_numerals_read
from exactpgm.errors import InputError

_COUNT_NAME = re.compile(r"(?i)n|_?freq(uency)?_?|counts?|cases|f?weights?|wt")
_LEAST_FILLED = 0.75


def as_cases(raw: RawTable, name: str, options: ReadOptions, budget: Budget) -> RawTable:
    """Each row as often as the column `name` says. That column is left out."""
    cells = with_numerals_read(raw.column(name, "--weights"), options.decimal is not None)[0]
    counts = cells.numbers
    valid = np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
    if not valid.all():
        row = int(np.argmin(valid))
        raise InputError(
            f"{raw.cell(cells, row)}: --weights takes numbers of cases, which are whole and not "
            f"negative, and this is {cells.text(row)[:60]!r}; sampling weights cannot be used"
        )
    origin = f"{raw.origin}, with each row repeated by its weight,"
    require_room(origin, int(np.minimum(counts, 1e18).sum()), len(raw.columns), budget)
    if not counts.any():
        raise InputError(f"{raw.origin}: every weight in {name!r} is 0, so there are no cases")
    # Once the rows are repeated, their numbers would look like groups.
    counters = [
        c.name for c in raw.columns if c.name not in options.named() and numbers_cases(Profile(c))
    ]
    notes = [f"The column {c!r} seems to number the rows, and is left out." for c in counters if c]
    rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    kept = [cells for cells in raw.columns if cells.name not in (name, *counters)]
    return replace(raw, columns=kept, notes=[*raw.notes, *notes]).take(rows)


def refuse_counts(origin: str, columns: Sequence[Column], settled: Collection[str]) -> None:
    """Refuse a table that lists combinations of categories once each, beside a whole number."""
    amounts = [column for column in columns if column.kind == "continuous"]
    named = [column for column in columns if _COUNT_NAME.fullmatch(column.name)]
    for column in amounts or named if len(amounts) < 2 else ():
        others = [other for other in columns if other is not column]
        if column.name in settled or len(others) < 2 or not _may_count(column):
            continue
        rows, cells = len(column.values), math.prod(len(other.levels) for other in others)
        if rows <= cells and (column in named or (amounts and rows >= _LEAST_FILLED * cells)):
            combinations = np.array([other.values for other in others])
            if np.unique(combinations, axis=1).shape[1] == rows:
                name = shlex.quote(column.name)
                raise InputError(
                    f"{origin} has each combination of categories once, so {column.name!r} may "
                    f"count their cases; say --weights {name} if it does, or --continuous {name} "
                    "if it is a measurement"
                )


def _may_count(column: Column) -> bool:
    if column.levels:
        return all(level.isdecimal() for level in column.levels)
    return bool(((column.values >= 0) & (column.values % 1 == 0)).all())
