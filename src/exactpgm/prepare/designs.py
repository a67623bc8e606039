"""Rows in sequence and rows of one subject, made into a table of independent rows.

docs/methods/designs.md gives the reasons.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.assembly import assemble, row_order
from exactpgm.data.cells import RawTable
from exactpgm.data.collinearity import refuse_collinear
from exactpgm.data.groups import is_constant_within
from exactpgm.data.limits import require_room
from exactpgm.data.messages import ALLOWED_FOR, left_out, listed, sources
from exactpgm.data.options import ReadOptions
from exactpgm.data.standardising import standardised
from exactpgm.data.table import Column, Design, Table, Timing
from exactpgm.data.times import Times
from exactpgm.errors import InputError
from exactpgm.names import earlier_name, name_key
from exactpgm.prepare.clock import EXTREME, SHIFT, Clock
from exactpgm.prepare.dynamics import Dynamics, chosen_dynamics
from exactpgm.prepare.logarithms import is_better_in_logs
from exactpgm.prepare.outliers import outliers_of
from exactpgm.prepare.panel import Panel
from exactpgm.prepare.partialling import Partialling, is_quantity, numbered
from exactpgm.prepare.repeated_measures import Contrasts
from exactpgm.prepare.sequence import (
    refuse_calendar,
    refuse_repeats,
    rows_with_a_past,
    times_of,
)
from exactpgm.remedies import doubt

_Rows = NDArray[np.intp]
# With fewer, there is little to compare within a subject.
_ROWS_A_SUBJECT = 1.5


def designed_table(
    raw: RawTable,
    columns: Sequence[Column],
    subjects: _Rows | None,
    options: ReadOptions,
    budget: Budget,
) -> Table:
    columns = sorted(columns, key=lambda column: name_key(column.name))
    groups = np.zeros(len(raw.places), np.intp) if subjects is None else subjects
    is_timed = options.time is not None or bool(options.lags)
    if options.time is not None:
        times = times_of(raw, options.time, options.na)
    else:
        places = np.argsort(np.argsort(groups, kind="stable"))
        times = Times((places - np.searchsorted(np.sort(groups), groups)).astype(np.float64))
    # Rows that no time tells apart go by their values.
    may_tie = not is_timed or options.lags == 0
    ties = [np.argsort(row_order(columns, len(groups), budget)[0])] if may_tie else []
    order = np.lexsort((*ties, *[times.values] * is_timed, groups))
    groups, columns = groups[order], [column.take(order) for column in columns]
    traits = {c.name for c in columns if is_constant_within(c.numbers, groups)}
    columns = [
        _filled_in(c, groups) if c.name in traits and subjects is not None else c for c in columns
    ]
    count = groups.max() + 1
    if twins := [c.name for c in columns if c.name in traits and 2 < count == len(c.levels)]:
        cause = f"each subject has a level of its own in {listed(twins)}"
        raise left_out("derived-column", raw.origin, cause, twins)
    # Before the rows are contrasted, their signs and sizes still show which column is derived.
    refuse_collinear(raw.origin, [c for c in columns if not c.levels], len(order), budget)
    design, notes = Design(tuple(columns), groups if groups.any() else None, 0), list[str]()
    if is_timed:
        clock = Clock.of(times._replace(values=times.values[order]), groups)
        if options.lags != 0:
            refuse_repeats(raw, options, order, groups, clock)
        changing = [column for column in columns if column.name not in traits]
        refuse_calendar(raw.origin, changing, clock, options)
        dynamics = _dynamics(changing, clock, groups, options, budget)
        require_room(raw.origin, len(order), len(columns) * (dynamics.lags + 1), budget)
        rows = rows_with_a_past(raw.origin, clock, dynamics.lags, options)
        static = None
        if groups.any() and dynamics.lags:
            timing = _timing(dynamics._replace(lags=0), clock, np.arange(len(order)))
            static = replace(design, timing=timing)
        groups = numbered(groups[rows])
        design = Design(
            tuple(_with_earlier_values(columns, rows, dynamics.lags, traits)),
            groups if groups.any() else None,
            dynamics.lags,
            lost=len(order) - len(np.unique(rows - np.arange(dynamics.lags + 1)[:, None])),
            timing=_timing(dynamics, clock, rows),
            static=static,
        )
        notes = _on_time(design, len(order), options)
    table = table_of(raw.origin, design, options.missing, budget)
    return replace(table, notes=(*notes, *table.notes))


def table_of(origin: str, design: Design, missing: str | None, budget: Budget) -> Table:
    """Its `places` are rows of the design."""
    columns, absorbed = list(design.columns), list[Column]()
    firsts, design, notes = _with_traits(design)
    rows = np.arange(len(columns[0].values))
    if firsts is not None:
        columns, rows = [column.take(firsts) for column in columns], firsts
    elif design.subjects is not None or design.is_adjusted:
        panel = Panel.of(origin, design, budget)
        absorbed = panel.absorbed
        columns, rows = _adjusted(origin, panel, notes, budget)
        design = replace(design, contrasted=design.subjects is not None and bool(panel.amounts))
    table = assemble(origin, columns, budget, missing=missing)
    level = (Column(column.name, "continuous", np.zeros(table.rows)) for column in absorbed)
    constant = tuple(sorted([*table.constant, *level], key=lambda column: name_key(column.name)))
    notes += table.notes
    return replace(
        table, constant=constant, notes=tuple(notes), design=design, places=rows[table.places]
    )


def _dynamics(
    columns: Sequence[Column], clock: Clock, groups: _Rows, options: ReadOptions, budget: Budget
) -> Dynamics:
    columns = [column for column in columns if is_quantity(column)]
    dynamics, with_terms = Dynamics(1, [], False), options.trend == "auto"
    if columns and (with_terms or not isinstance(options.lags, int)):
        budget.report("choosing the lags and the trends")
        values = _for_choosing(columns, clock, groups, budget)
        is_measured = np.array([len(column.levels) != 2 for column in columns])
        dynamics = chosen_dynamics(values, is_measured, clock, groups, with_terms, budget)
    if isinstance(options.lags, int):
        return dynamics._replace(lags=options.lags)
    # Two times allow for the subjects or for the past, but not for both.
    is_too_short = groups.any() and len(clock.with_a_past(1)) < _ROWS_A_SUBJECT * (groups.max() + 1)
    return dynamics._replace(lags=0) if is_too_short else dynamics


def _for_choosing(
    columns: Sequence[Column], clock: Clock, groups: _Rows, budget: Budget
) -> NDArray[np.float64]:
    """Standardised, in logarithms where that fits. Outliers and missing values are interpolated."""
    values, places = np.empty((len(groups), len(columns))), np.arange(len(groups))
    outliers = outliers_of(Table(tuple(columns), len(groups)), budget)
    lags = int(len(clock.with_a_past(1)) > 1)
    rows = clock.with_a_past(lags)
    within = Partialling(groups[rows], None, np.empty((len(rows), 0)))
    for line, column in zip(values.T, columns, strict=True):
        budget.check()
        known = ~column.missing
        known[outliers.get(column.name, [])] = False
        line[:] = np.interp(places, places[known], column.numbers[known])
        own = line[rows[:, None] - np.arange(lags + 1)]
        is_logged = not column.levels and line.min() > 0 and is_better_in_logs(own, within)
        line[:] = standardised(np.log(line) if is_logged else line)
    return values


def _timing(dynamics: Dynamics, clock: Clock, rows: _Rows) -> Timing:
    lags, terms, has_shocks, has_own_trends = dynamics
    names = [term.name for term in terms]
    several = {SHIFT: "shifts in level", EXTREME: "extreme times"}
    allowed = ["each time's common shock"] * has_shocks
    allowed += ["each subject's own trend"] * has_own_trends + [
        f"{names.count(name)} {several[name]}"
        if name in several and names.count(name) > 1
        else name
        for name in dict.fromkeys(names)
    ]
    values = np.hstack([np.empty((len(rows), 0)), *(clock.on_rows(t, rows, lags) for t in terms)])
    starts = clock.depths[rows] == lags
    ticks = clock.ticks[clock.moments[rows]] if has_own_trends else None
    return Timing(clock.moments[rows], starts, values, has_shocks, tuple(allowed), ticks)


def _on_time(design: Design, rows: int, options: ReadOptions) -> list[str]:
    assert design.timing
    notes = []
    if design.lags:
        chosen = "" if isinstance(options.lags, int) else ", as the data suggest"
        notes.append(
            f"Earlier values, up to {earlier_name('', design.lags)}{chosen}, can only be parents. "
            f"{len(design.timing.starts):,} of {rows:,} rows have such a past, and are used."
        )
    if allowed := design.timing.allowed:
        notes.append(f"{ALLOWED_FOR}{listed(allowed, str)}.")
    return notes


def _with_traits(design: Design) -> tuple[_Rows | None, Design, list[str]]:
    """Also the first row of each subject, if there is little to compare within one."""
    columns, subjects = design.columns, design.subjects
    if subjects is None:
        return None, design, []
    present = [column for column in columns if column.name not in design.earlier]
    traits = [c for c in present if is_constant_within(c.numbers, subjects)]
    firsts = np.flatnonzero(np.diff(subjects, prepend=-1))
    if len(traits) == len(present) or len(subjects) < _ROWS_A_SUBJECT * len(firsts):
        note = f"Few values change within a subject, so each of the {len(firsts):,} gives one row."
        design = replace(design, lost=len(subjects) - len(firsts), timing=None)
        return firsts, design, [note]
    names = [c.name for c in traits if not is_constant_within(c.numbers, np.zeros_like(subjects))]
    note = (
        f"No subject changes in {listed(names)}. Such traits can only be parents, and edges "
        "among them are not sought."
    )
    return None, replace(design, traits=tuple(names)), [note] * bool(names)


def _adjusted(
    origin: str, panel: Panel, notes: list[str], budget: Budget
) -> tuple[list[Column], _Rows]:
    """The columns, with all that the subjects and time explain taken out of the amounts."""
    design, rows = panel.design, np.arange(len(panel.subjects))
    columns = {c.name: c for c in design.columns if c not in panel.absorbed}
    if names := sources([column.name for column in panel.absorbed]):
        if not columns:
            cause = f"time alone explains all of {listed(names)}"
            raise doubt("series", origin, cause, {"to learn from that": {"trend": "none"}})
        notes.append(
            f"Time alone explains all of {listed(names)}: such a column is a node without edges, "
            "unless you say --trend none."
        )
    if not panel.amounts:
        alike = "Every column holds categories that the subjects share alike, so rows are pooled."
        notes += [alike] * (design.subjects is not None)
        return list(columns.values()), rows
    numbers, amounts = next(panel.completions(budget)), (*panel.amounts, *panel.earlier)
    if design.subjects is None:
        values = panel.partialling.without_time(numbers)
    elif any(column.set_rows is not None for column in design.columns):
        raise InputError(f"{origin}: --interventions cannot be used on contrasts within --subject")
    else:
        contrasts = Contrasts(panel)
        rows, values = contrasts.kept, contrasts.rebuilt(origin, numbers, budget)
        notes.append(
            f"Rows are compared within subjects: {len(numbers):,} rows of "
            f"{design.subjects.max() + 1:,} subjects count as {len(rows):,}."
        )
    columns = {name: column.take(rows) for name, column in columns.items()}
    for column, line in zip(amounts, values.T, strict=True):
        if not is_constant_within(column.numbers, panel.subjects):
            # A subject's one known value has nothing to be compared with.
            is_lone = np.bincount(panel.subjects, ~column.missing)[panel.subjects] < 2
            known = np.where((column.missing | is_lone)[rows], np.nan, line)
            columns[column.name] = Column(
                column.name, "continuous", known, set_rows=column.set_rows
            )
    if scored := [column.name for column in panel.amounts if column.levels]:
        notes.append(f"For this, the levels of {listed(scored)} are taken as equal steps.")
    return list(columns.values()), rows


def _filled_in(column: Column, groups: _Rows) -> Column:
    """A subject's trait is often written only on one of their rows."""
    known = np.flatnonzero(~column.missing)
    source = np.full(groups.max() + 1, -1)
    source[groups[known]] = known
    rows = np.where(source[groups] < 0, np.arange(len(groups)), source[groups])
    return replace(column, values=column.values[rows])


def _with_earlier_values(
    columns: Sequence[Column], rows: _Rows, lags: int, traits: Collection[str]
) -> list[Column]:
    earlier = [
        replace(column.take(rows - lag), name=earlier_name(column.name, lag), set_rows=None)
        for lag in range(1, lags + 1)
        for column in columns
        if column.name not in traits
    ]
    if taken := sorted({c.name for c in earlier}.intersection(c.name for c in columns)):
        raise InputError(f"earlier values take the names {listed(taken)}; --drop those columns")
    return [*(column.take(rows) for column in columns), *earlier]
