"""Rows that are no independent cases: series in time, and repeated measures."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data import roles
from exactpgm.data.cells import Cells, RawTable
from exactpgm.data.groups import (
    PLAIN,
    group_effects,
    group_means,
    is_constant_within,
    look_designed,
    witnesses,
)
from exactpgm.data.options import ReadOptions
from exactpgm.data.profiles import FEW_VALUES
from exactpgm.data.table import Column, Table
from exactpgm.data.times import in_working_days, read_times, usual_step
from exactpgm.data.variables import Variables
from exactpgm.data.words import without_missing_words
from exactpgm.errors import Remedy
from exactpgm.names import name_key
from exactpgm.remedies import Doubt, doubt

_MOST_COMPARED = 30
_LEAST_PAIRS = 15
_LEAST_CORRELATION = 0.2
# Fewer or larger groups than this can be the levels of a variable.
_MANY_GROUPS, _SMALL_GROUP, _LARGE_GROUP = 30, 20, 200
# The share of a measurement's variance that lies between dates.
_ROWS_A_BATCH, _LEAST_OF_A_BATCH = 4, 0.2
_ROWS_OF_A_BARE_SERIES, _LEAST_DRIFT, _WANDERING, _MOST_REPEATS = 35, 0.8, 2.5, 0.3
# Ranking all of a longer table would be a tenth of reading it.
_ROWS_TO_SEE_A_DRIFT = 1_000_000
_INDEPENDENT = "to take the rows as independent"
_Groups = tuple[str, NDArray[Any]]


class _Clock(NamedTuple):
    """A column that may hold times. `role` is the reason for which it is left out, if it is."""

    name: str
    times: NDArray[np.float64]
    role: str | None
    choice: Remedy


def question_dependence(
    raw: RawTable,
    read: Variables,
    options: ReadOptions,
    subjects: NDArray[np.intp] | None,
    budget: Budget,
) -> None:
    """Raise a doubt about such rows, unless the options account for them. A plain one leads."""
    settled = options.named()
    columns = sorted(read.columns, key=lambda column: name_key(column.name))[:_MOST_COMPARED]
    groupings = list(_groupings(read, columns, settled)) if subjects is None else []
    if options.time:  # In one series, a reign or a season is no subject.
        groupings = [each for each in groupings if roles.names_subjects(each[0])]
    groupings.sort(key=lambda each: (not roles.names_subjects(each[0]), -each[1].max()))
    whole = ("", np.zeros(len(raw.places), np.intp) if subjects is None else subjects)
    clocks = [] if options.time or options.lags is not None else list(_clocks(raw, read, settled))
    doubts = []
    for grouping in (whole, *groupings):
        for clock in clocks:
            budget.check()
            doubts.append(_about_series(raw.origin, clock, grouping, columns))
            if doubts[-1] and doubts[-1].note:
                raise doubts[-1]
    if "all" not in (*options.discrete, *options.ordinal):
        doubts[:0] = (_about_subjects(raw.origin, each, columns) for each in groupings)
    if not any(doubts) and subjects is None and not options.time and options.lags is None:
        dates = (p.cells for p, role in read.left_out if role == roles.DATES and p.cells.name)
        doubts += (_about_batches(raw.origin, cells, columns) for cells in dates)
        doubts.append(_about_order(raw.origin, read.columns, columns))
    if found := [each for each in doubts if each]:
        raise min(found, key=lambda each: not each.note)


def _about_batches(origin: str, dates: Cells, columns: Sequence[Column]) -> Doubt | None:
    """It takes two measurements that differ by date to make a false edge."""
    groups, measured = dates.distinct_texts()[1], [c for c in columns if not c.levels]
    if groups.min() < 0 or len(groups) < _ROWS_A_BATCH * (groups.max() + 1):
        return None
    measured = [own for own in measured if not is_constant_within(own.values, groups)]
    if len(measured) < 2:
        return None
    values = witnesses([column.values for column in measured])
    shares = group_means(values, groups)[:, groups].var(axis=1) / (values.var(axis=1) + 1e-9)
    shares = np.where(group_effects(values, groups) > PLAIN, shares - groups.max() / len(groups), 0)
    if np.sort(shares)[-2] < _LEAST_OF_A_BATCH:
        return None
    witness = measured[shares.argmax()].name
    return doubt(
        "subjects",
        origin,
        f"rows with the same {dates.name!r} resemble each other, as in {witness!r}",
        {
            "to compare rows within each such batch": {"subject": dates.name},
            _INDEPENDENT: {"drop": [dates.name], "independent_rows": True},
        },
    )


def _about_order(origin: str, every: Sequence[Column], columns: Sequence[Column]) -> Doubt | None:
    """With no column of times: whether most measurements drift from row to row, unsorted."""
    measured = [column for column in columns if not column.levels]
    if len(measured) < 2 or len(measured[0].values) < _ROWS_OF_A_BARE_SERIES:
        return None
    values = witnesses([column.values[:_ROWS_TO_SEE_A_DRIFT] for column in measured])
    near, *far = (((values[:, k:] - values[:, :-k]) ** 2).mean(axis=1) for k in (1, 3, 5))
    memories = 1 - near / (2 * values.var(axis=1) + 1e-9)
    # In a sorted table, rows some way apart differ little more than neighbours do.
    are_drifting = (memories > _LEAST_DRIFT) & (np.maximum(*far) > _WANDERING * near)
    # A value that stands for a run of rows belongs to a group, and not to a time.
    are_drifting &= (np.diff(values) == 0).mean(axis=1) < _MOST_REPEATS
    if 2 * are_drifting.sum() <= max(len(values), 2) or any(map(_is_sorted, every)):
        return None
    return doubt(
        "series",
        origin,
        f"each row resembles the one before, as in {measured[memories.argmax()].name!r}",
        {
            "if the rows are a series": {"lags": "auto"},
            _INDEPENDENT: {"independent_rows": True},
        },
    )


def _loses_no_row(table: Table) -> bool:
    return not (table.design and table.design.lost)


def _groupings(read: Variables, compared: Sequence[Column], settled: set[str]) -> Iterator[_Groups]:
    """The columns that may name subjects, with -1 for a row that has none."""
    for column in (column for column in read.columns if column.name not in settled):
        if len(column.levels) > FEW_VALUES or (column.levels and column in compared):
            yield column.name, column.values
        elif not column.levels and _numbers_runs(column, compared):
            yield column.name, np.unique(column.values, return_inverse=True)[1]
    for profile, reason in read.left_out:
        if reason != roles.DATES and profile.distinct < profile.filled and profile.cells.name:
            yield profile.cells.name, profile.cells.distinct_texts()[1]


def _numbers_runs(column: Column, others: Sequence[Column]) -> bool:
    """Whether the column numbers runs of rows, in each of which another starts over and rises."""
    same = np.diff(column.values) == 0
    if not FEW_VALUES <= np.count_nonzero(~same) <= len(same) / 2 or (column.values % 1).any():
        return False
    return look_designed(np.unique(column.values, return_inverse=True)[1]) and any(
        ((np.diff(other.numbers) > 0) == same).all() for other in others
    )


def _about_subjects(origin: str, grouping: _Groups, columns: Sequence[Column]) -> Doubt | None:
    name, codes = grouping
    if codes.max() < FEW_VALUES:
        return None
    known = np.flatnonzero(codes >= 0)
    groups = np.unique(codes[known], return_inverse=True)[1]
    count, is_named = groups.max(initial=0) + 1, roles.names_subjects(name)
    if count <= FEW_VALUES or len(groups) - count < max(_LEAST_PAIRS, len(groups) / 10):
        return None
    others = [column.take(known) for column in columns if column.name != name]
    may_be_subjects = (is_named and len(groups) <= _LARGE_GROUP * count) or look_designed(groups)
    if not others or roles.names_times(name) or not may_be_subjects:
        return None
    effects = group_effects(witnesses([column.numbers for column in others]), groups)
    are_small = count >= _MANY_GROUPS and len(groups) <= _SMALL_GROUP * count
    is_fixed = any(not c.levels and is_constant_within(c.numbers, groups) for c in others)
    if effects.max() <= PLAIN or not (is_named or are_small or is_fixed):
        return None
    is_plain = is_named and not np.ptp(np.bincount(groups))
    is_plain = is_plain or any(_are_occasions(column.numbers, groups) for column in others)
    return doubt(
        "subjects",
        origin,
        f"rows with the same {name!r} resemble each other, as in {others[effects.argmax()].name!r}",
        {
            "if they are repeated measures": {"subject": name},
            "if comparisons between them count too": {"cluster": name},
            _INDEPENDENT: {"drop": [name], "independent_rows": True},
        },
        f"they are read as repeated measures, with {name!r} as the subject" * is_plain,
        _loses_no_row,
    )


def _are_occasions(values: NDArray[np.float64], groups: NDArray[Any]) -> bool:
    """Whether each group has most of the values, and none of them twice."""
    distinct, which = np.unique(values, return_inverse=True)
    is_full = 2 * len(groups) > len(distinct) * (groups.max() + 1)
    return is_full and len(np.unique(groups * len(distinct) + which)) == len(groups)


def _clocks(raw: RawTable, read: Variables, settled: set[str]) -> Iterator[_Clock]:
    reasons = {profile.cells.name: reason for profile, reason in read.left_out}
    present = {*reasons, *(column.name for column in read.columns)} - settled
    for cells in sorted(raw.columns, key=lambda c: (c.name not in reasons, name_key(c.name))):
        role = reasons.get(cells.name)
        # Without a row of names, a count in the first column is what numbers the lines.
        is_count = role == roles.COUNTER and (raw.typed or cells.name not in ("x0", "0"))
        is_clock = role == roles.DATES or is_count or roles.names_times(cells.name)
        if is_clock and cells.name in present:
            times = read_times(without_missing_words(cells, ()))
            if times is not None:
                yield _Clock(cells.name, in_working_days(times), role, {"time": cells.name})
            elif role == roles.DATES and len(cells.words) == len(raw.places):
                yield _Clock(
                    cells.name, np.arange(len(raw.places), dtype=float), role, {"lags": "auto"}
                )


def _about_series(
    origin: str, clock: _Clock, grouping: _Groups, columns: Sequence[Column]
) -> Doubt | None:
    (name, times, role, choice), (subject, groups) = clock, grouping
    timed = np.flatnonzero(np.isfinite(times) & (groups >= 0))
    order = timed[np.lexsort((times[timed], groups[timed]))]
    steps = np.diff(times[order])[np.diff(groups[order]) == 0]
    others = [c for c in columns if c.name != subject and not roles.names_times(c.name)]
    if len(steps) < max(_LEAST_PAIRS, len(times) / 2, 10 * np.sum(steps == 0)) or not others:
        return None
    # Births and deaths have dates too, but they come at no regular times and in no order.
    is_regular = usual_step(steps) is not None
    in_order = role == roles.DATES and not subject and steps.all() and _is_monotone(times[timed])
    if not (is_regular or in_order):
        return None
    is_count = role == roles.COUNTER
    if is_count and (subject or any(map(_is_sorted, others))):
        return None  # The rows were sorted, and then numbered.
    # Where each subject has a curve or two, their time is what the owner asks about.
    is_panel = subject and sum(not is_constant_within(c.numbers, groups) for c in others) > 2
    one_suffices = is_regular and bool(role == roles.DATES or not groups.any() or is_panel)
    follower, is_trend = _follower(others, order, times[order], groups[order], one_suffices)
    if follower is None or (is_trend and (role is None or not is_regular)):
        return None
    if is_trend and is_count:
        as_node = {
            "to have it as a node": {"continuous": [name]},
            "to leave it out": {"drop": [name]},
        }
        cause = f"{name!r} counts up from row to row, and {follower!r} moves with it"
        return doubt("series", origin, cause, as_node, "it is a variable")
    choice = choice | {"subject": subject} if subject else choice
    reading = f"one series for each {subject!r}" if subject else "a series"
    if roles.names_times(subject):  # Days within months, or months within years.
        if np.count_nonzero(np.diff(order) != 1) >= 1 + groups.max():
            return None
        choice, reading = (
            {"lags": "auto", "drop": [subject, name]},
            "a series in the order of its rows",
        )
    return doubt(
        "series",
        origin,
        f"in the order of {name!r}, each row resembles the one before, as in {follower!r}",
        {"to learn from the series": choice, _INDEPENDENT: {"independent_rows": True}},
        f"the table is read as {reading}" * (is_regular and not is_count),
        _loses_no_row,
    )


def _is_monotone(values: NDArray[np.float64]) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _is_sorted(column: Column) -> bool:
    """Whether the rows may have been sorted or grouped by it."""
    runs = 1 + int(np.count_nonzero(np.diff(column.values)))
    return 1 < runs <= len(column.levels) or _is_monotone(column.numbers)


def _follower(
    columns: Sequence[Column],
    order: NDArray[np.intp],
    times: NDArray[np.float64],
    groups: NDArray[Any],
    one_suffices: bool,
) -> tuple[str | None, bool]:
    """The column that most plainly depends on its last value; and whether a trend explains it."""
    groups = np.unique(groups, return_inverse=True)[1]
    values = witnesses([times, *(column.numbers[order] for column in columns)])
    values -= group_means(values, groups)[:, groups]
    values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-9
    trend = values[1:] @ values[0]
    rest, pairs = values[1:] - np.outer(trend, values[0]), np.flatnonzero(np.diff(groups) == 0)
    later, earlier = rest[:, pairs + 1], rest[:, pairs]
    scale = np.linalg.norm(later, axis=1) * np.linalg.norm(earlier, axis=1) + 1e-9
    memory = (later * earlier).sum(axis=1) / scale
    # Among all these columns, chance passes this in one table of 5,000.
    least = max(_LEAST_CORRELATION, math.sqrt(2 * math.log(1000 * len(rest)) / len(pairs)))
    # It takes two such columns to make a false edge. One measurement shows a plain series.
    are_two = len(memory) > 1 and np.sort(memory.clip(0))[-2:].prod() > _LEAST_CORRELATION
    if not are_two:
        # Taking off a group's mean makes its neighbours seem opposed, by one over their number.
        memory += groups.max() / len(pairs) * (scale > 1e-6)
        memory *= [one_suffices and not column.levels for column in columns[: len(memory)]]
    if memory.max() > least:
        return columns[memory.argmax()].name, False
    is_trend = np.abs(trend).max() > least and not groups.any()
    return columns[np.abs(trend).argmax()].name if is_trend else None, True
