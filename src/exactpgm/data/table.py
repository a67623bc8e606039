"""Data that are ready for tests and scores: typed, validated and in canonical order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.names import earlier_name

Kind = Literal["continuous", "discrete"]
# Whether a discrete column's levels run from low to high: "likely" if they only look so.
Order = Literal["none", "likely", "stated"]


class FollowUp(NamedTuple):
    """How long each row was followed, and whether that ended in the event or was censored."""

    times: NDArray[np.float64]
    is_seen: NDArray[np.bool_]

    def take(self, rows: NDArray[Any]) -> "FollowUp":
        return FollowUp(self.times[rows], self.is_seen[rows])


@dataclass(frozen=True, eq=False)
class Column:
    """One variable: float64 values, or int32 codes that index `levels`.

    Where incomplete rows are kept, a missing value is NaN or the code -1. `set_rows` marks the
    rows on which the variable was set from outside, and is None if there are none. The values of a
    time to an event are the normal scores that its `follow_up` implies.
    """

    name: str
    kind: Kind
    values: NDArray[Any]
    levels: tuple[str, ...] = ()
    order: Order = "none"
    set_rows: NDArray[np.bool_] | None = None
    follow_up: FollowUp | None = None

    @property
    def missing(self) -> NDArray[np.bool_]:
        return np.isnan(self.values) if self.kind == "continuous" else self.values < 0

    @property
    def numbers(self) -> NDArray[np.float64]:
        """The values, or the places of the levels, with NaN for a missing one."""
        return np.where(self.values < 0, np.nan, self.values) if self.levels else self.values

    def take(self, rows: NDArray[np.intp]) -> "Column":
        """The column on these rows, which may repeat."""
        marks = None if self.set_rows is None else self.set_rows[rows]
        marks = marks if marks is not None and marks.any() else None
        follow_up = self.follow_up and self.follow_up.take(rows)
        return replace(self, values=self.values[rows], set_rows=marks, follow_up=follow_up)


class Sampling(NamedTuple):
    """Each row's cluster, numbered from 0, and its sampling weight, of which the mean is 1."""

    clusters: NDArray[np.intp] | None = None
    weights: NDArray[np.float64] | None = None

    @property
    def is_simple(self) -> bool:
        return self.clusters is None and self.weights is None

    def take(self, rows: NDArray[Any] | slice) -> "Sampling":
        clusters, weights = (None if own is None else own[rows] for own in self)
        return Sampling(
            None if clusters is None else np.unique(clusters, return_inverse=True)[1],
            None if weights is None else weights / weights.mean(),
        )


def unset_rows_by_group(
    set_rows: Sequence[NDArray[np.bool_] | None],
) -> list[tuple[list[int], NDArray[np.intp]]]:
    """The variables that were set on the same rows, each group with its other rows."""
    groups: dict[bytes, tuple[list[int], NDArray[np.intp]]] = {}
    for v, marks in enumerate(set_rows):
        if marks is not None and marks.any():
            groups.setdefault(marks.tobytes(), ([], np.flatnonzero(~marks)))[0].append(v)
    return list(groups.values())


@dataclass(frozen=True, eq=False)
class Timing:
    """For each row of a design: its place among the times, and whether it starts an unbroken run.

    Time acts on all variables through the nuisance `terms`, a column each, and with `has_shocks`
    through a level for each time. With `own_trends`, which are the rows' times, each subject has
    a slope on them. `allowed` names all that.
    """

    moments: NDArray[np.intp]
    starts: NDArray[np.bool_]
    terms: NDArray[np.float64]
    has_shocks: bool = False
    allowed: tuple[str, ...] = ()
    own_trends: NDArray[np.float64] | None = None

    def take(self, rows: NDArray[np.intp]) -> "Timing":
        starts = self.starts[rows] | (np.diff(rows, prepend=-2) != 1)
        ticks = None if self.own_trends is None else self.own_trends[rows]
        return Timing(
            self.moments[rows], starts, self.terms[rows], self.has_shocks, self.allowed, ticks
        )


@dataclass(frozen=True, eq=False)
class Design:
    """The rows of a study as they were observed, by subject and time, with their earlier values.

    `traits` never change within a subject. If `contrasted`, the table made of these rows holds
    contrasts within subjects, which have the study's structure but not its values. `lost` rows
    take no part in that table. A panel's `static` design has all its rows, and no earlier values.
    """

    columns: tuple[Column, ...]
    subjects: NDArray[np.intp] | None
    lags: int
    traits: tuple[str, ...] = ()
    contrasted: bool = False
    lost: int = 0
    timing: Timing | None = None
    static: "Design | None" = None

    @property
    def is_adjusted(self) -> bool:
        """Whether the table holds what the subjects or time leave of the values."""
        return self.contrasted or bool(self.timing and self.timing.allowed)

    @cached_property
    def earlier(self) -> frozenset[str]:
        names = {column.name for column in self.columns}
        lags = range(1, self.lags + 1)
        return frozenset(names & {earlier_name(name, lag) for name in names for lag in lags})


@dataclass(frozen=True, eq=False)
class Table:
    """Columns in name order, and rows in an order that does not depend on the file's.

    Columns with a single value say nothing about the others. They are kept apart in `constant`,
    and become nodes without edges. `notes` tell the user what was inferred or left out, and
    `reading` holds the options with which the table was read.
    """

    columns: tuple[Column, ...]
    rows: int
    constant: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()
    design: Design | None = None
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)
    # For each row, its place among the rows that the table was made from.
    places: NDArray[np.intp] | None = field(default=None, compare=False)
    sampling: Sampling = field(default_factory=Sampling)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def given(self) -> tuple[str, ...]:
        """The variables that the design lets be parents only: earlier values, and traits."""
        given = {*self.design.earlier, *self.design.traits} if self.design else set()
        return tuple(name for name in self.names if name in given)

    @cached_property
    def interventions(self) -> tuple[tuple[str, ...], ...]:
        """The variables that were set from outside, in groups that were set on the same rows."""
        groups = unset_rows_by_group([column.set_rows for column in self.columns])
        return tuple(tuple(self.columns[v].name for v in group) for group, _ in groups)

    @property
    def is_simple(self) -> bool:
        """Whether every row counts alike, for every column."""
        return self.sampling.is_simple and all(own.set_rows is None for own in self.columns)

    def on_rows(self, rows: NDArray[np.intp]) -> "Table":
        """Just the values on these rows. Levels that no longer occur are kept."""
        columns = (replace(column.take(rows), set_rows=None) for column in self.columns)
        return Table(tuple(columns), len(rows), sampling=self.sampling.take(rows))

    def select(self, variables: Sequence[int]) -> "Table":
        """Some of the columns, which must be given in rising order."""
        return Table(tuple(self.columns[v] for v in variables), self.rows, sampling=self.sampling)

    def covariance(self, variables: Sequence[int]) -> NDArray[np.float64]:
        """Of continuous columns, with the divisor rows - 1."""
        return np.atleast_2d(np.cov([self.columns[v].values for v in variables]))


@dataclass(frozen=True, eq=False)
class Covariance:
    """A sample covariance (divisor rows - 1) or correlation matrix, in name order."""

    names: tuple[str, ...]
    matrix: NDArray[np.float64]
    rows: int
    notes: tuple[str, ...] = ()
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def select(self, variables: Sequence[int]) -> "Covariance":
        """Some of the variables, which must be given in rising order."""
        names = tuple(self.names[v] for v in variables)
        return Covariance(names, self.covariance(variables), self.rows)

    def covariance(self, variables: Sequence[int]) -> NDArray[np.float64]:
        return self.matrix[np.ix_(variables, variables)]


Data = Table | Covariance


def interventions_of(data: object) -> tuple[tuple[str, ...], ...]:
    return data.interventions if isinstance(data, Table) else ()


def sampling_of(data: object) -> Sampling:
    return data.sampling if isinstance(data, Table) else Sampling()
