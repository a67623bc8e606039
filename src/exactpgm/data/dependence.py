"""Rows that are plainly no independent cases: repeated measures, and series in time."""

import math
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data import roles
from exactpgm.data.cells import RawTable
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
from exactpgm.data.table import Column
from exactpgm.data.times import read_times, usual_step
from exactpgm.data.variables import Variables
from exactpgm.errors import InputError
from exactpgm.names import name_key

_TIME_NAME = re.compile(
    r"(?i)t|(.*[\W_])?(time|year|yr|quarter|month|week|day|hour|minute|period|wave|date)s?"
)
_MOST_COMPARED = 30
_LEAST_PAIRS = 15
_LEAST_CORRELATION = 0.2
# Fewer or larger groups than this can be the levels of a variable.
_MANY_GROUPS, _SMALL_GROUP = 30, 20


def refuse_dependent_rows(
    raw: RawTable,
    read: Variables,
    options: ReadOptions,
    subjects: NDArray[np.intp] | None,
    budget: Budget,
) -> None:
    """Refuse such rows, unless the options account for them or settle the column that shows it."""
    settled = options.named()
    columns = sorted(read.columns, key=lambda column: name_key(column.name))
    compared = columns[:_MOST_COMPARED]
    clocks = [] if options.time or options.lags is not None else list(_clocks(raw, read, settled))
    if subjects is None and "all" not in (*options.discrete, *options.ordinal):
        for name, groups in _groupings(read, compared, settled):
            budget.check()
            _refuse_repeats(raw.origin, name, groups, compared, [clock for clock, *_ in clocks[:1]])
    for name, times, role in clocks:
        budget.check()
        others = [column for column in compared if column.name != name]
        series = [("", np.zeros(len(times), np.intp) if subjects is None else subjects)]
        series += [(c.name, c.values) for c in others if c.levels and subjects is None]
        for subject, groups in series:
            if (order := _in_sequence(times, groups)) is not None:
                others = [column for column in others if column.name != subject]
                follower = _follower(others, order, times[order], groups[order], role)
                if follower:
                    raise InputError(_about_series(raw.origin, name, follower, subject, role))
                break


def _groupings(
    read: Variables, compared: Sequence[Column], settled: set[str]
) -> Iterator[tuple[str, NDArray[Any]]]:
    """The columns that may name subjects, with -1 for a row that has none."""
    for column in read.columns:
        if len(column.levels) > FEW_VALUES and column.name not in settled:
            yield column.name, column.values
        elif not column.levels and column.name not in settled and _numbers_runs(column, compared):
            yield column.name, column.values - column.values[0]
    for profile, reason in read.left_out:
        if reason != roles.DATES and profile.distinct < profile.filled:
            yield profile.cells.name, profile.cells.distinct_texts()[1]


def _numbers_runs(column: Column, others: Sequence[Column]) -> bool:
    """Whether the column counts runs of rows, in each of which another starts over and rises."""
    values = column.values
    if not FEW_VALUES <= values[-1] - values[0] <= len(values) / 2:
        return False
    steps = np.diff(values)
    return bool(np.isin(steps, (0, 1)).all()) and any(
        ((np.diff(other.numbers) > 0) == (steps == 0)).all() for other in others
    )


def _refuse_repeats(
    origin: str, name: str, codes: NDArray[Any], columns: Sequence[Column], clocks: list[str]
) -> None:
    known = np.flatnonzero(codes >= 0)
    groups = np.unique(codes[known], return_inverse=True)[1]
    count, is_named = groups.max() + 1, roles.names_subjects(name)
    others = [column.take(known) for column in columns if column.name != name]
    if len(groups) - count < max(_LEAST_PAIRS, len(groups) / 10) or name in clocks:
        return
    if not others or not (is_named or look_designed(groups)):
        return
    effects = group_effects(witnesses([column.numbers for column in others]), groups)
    are_small = count >= _MANY_GROUPS and len(groups) <= _SMALL_GROUP * count
    is_fixed = any(not c.levels and is_constant_within(c.numbers, groups) for c in others)
    if effects.max() > PLAIN and (is_named or are_small or is_fixed):
        quoted = shlex.quote(name)
        timed = "".join(f", with --time {shlex.quote(c)} if they are a series" for c in clocks)
        as_node = "" if is_fixed else f" or, to have it as a node, --discrete {quoted}"
        raise InputError(
            f"{origin}: rows with the same {name!r} resemble each other, as in "
            f"{others[int(effects.argmax())].name!r}, so they are no independent cases. Say "
            f"--subject {quoted} if they are repeated measures{timed}; or take them as "
            f"independent, with --drop {quoted}{as_node}"
        )


def _clocks(
    raw: RawTable, read: Variables, settled: set[str]
) -> Iterator[tuple[str, NDArray[np.float64], str | None]]:
    """The columns that may hold times, each with the reason for which it is left out, if it is."""
    for profile, reason in read.left_out:
        # Without a row of names, a count in the first column is what numbers the lines.
        numbers_lines = not raw.typed and profile.cells.name in ("x0", "0")
        is_clock = reason == roles.DATES or (reason == roles.COUNTER and not numbers_lines)
        if is_clock or _TIME_NAME.fullmatch(profile.cells.name):
            if (times := read_times(profile.cells)) is not None:
                yield profile.cells.name, times, reason
            elif reason == roles.DATES:
                yield profile.cells.name, np.arange(len(raw.places), dtype=np.float64), reason
    variables = {column.name for column in read.columns} - settled
    for cells in raw.columns:
        if cells.name in variables and _TIME_NAME.fullmatch(cells.name):
            times = read_times(cells)
            if times is not None and usual_step(np.diff(np.unique(times[~np.isnan(times)]))):
                yield cells.name, times, None


def _in_sequence(times: NDArray[np.float64], groups: NDArray[Any]) -> NDArray[np.intp] | None:
    """The rows by group and time, if a group seldom has a time twice."""
    order = np.lexsort((times, groups))
    order = order[~np.isnan(times[order]) & (groups[order] >= 0)]
    same = np.diff(groups[order]) == 0
    repeats = np.count_nonzero(same & (np.diff(times[order]) == 0))
    return order if same.sum() >= _LEAST_PAIRS and 10 * repeats < same.sum() else None


def _follower(
    columns: Sequence[Column],
    order: NDArray[np.intp],
    times: NDArray[np.float64],
    groups: NDArray[Any],
    role: str | None,
) -> str | None:
    """The column that most plainly depends on its own last value, if any does."""
    if not columns:
        return None
    groups = np.unique(groups, return_inverse=True)[1]
    values = witnesses([column.numbers[order] for column in columns])
    values -= group_means(values, groups)[:, groups]
    clock = witnesses([times])[0]
    trend = values @ clock / (clock @ clock)
    spread = np.linalg.norm(values, axis=1) + 1e-9
    if role is None:  # The time is a node, and accounts for a trend.
        values -= np.outer(trend, clock)
    pairs = np.flatnonzero(np.diff(groups) == 0)
    later, earlier = values[:, pairs + 1], values[:, pairs]
    scale = np.linalg.norm(later, axis=1) * np.linalg.norm(earlier, axis=1) + 1e-9
    correlation = (later * earlier).sum(axis=1) / scale
    if role == roles.COUNTER:  # A count that others rise with may be a variable after all.
        correlation = np.maximum(correlation, np.abs(trend) * np.linalg.norm(clock) / spread)
    by_chance = math.sqrt(2 * math.log(200 * len(values)) / len(pairs))
    is_plain = correlation.max() > max(_LEAST_CORRELATION, by_chance)
    if groups.any():  # Within subjects, it takes two such columns to make a false edge.
        is_plain &= np.sort(correlation)[-2:].prod() > _LEAST_CORRELATION
    return columns[int(correlation.argmax())].name if is_plain else None


def _about_series(origin: str, name: str, follower: str, subject: str, role: str | None) -> str:
    quoted = shlex.quote(name)
    within = f" --subject {shlex.quote(subject)}" if subject else ""
    as_node = f", or --continuous {quoted} to have it as a node" if role == roles.COUNTER else ""
    return (
        f"{origin}: in the order of {name!r}, each row resembles the one before, as in "
        f"{follower!r}, so they are no independent cases. Say --time {quoted}{within} to learn "
        f"from the series; or take them as independent, with --drop {quoted}{as_node}"
    )
