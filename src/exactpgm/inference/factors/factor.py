"""What every fitted piece of a distribution can do."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Column, Data, Table
from exactpgm.graphs.blocks import Block
from exactpgm.inference.sandwich import sampling_in
from exactpgm.results.fits import Coefficient
from exactpgm.scores.log_linear import shape_of

Array = NDArray[np.float64]
# Numbers, or codes of levels, by variable. Rows run along the last axis of every array here.
Values = dict[int, NDArray[Any]]
_ROWS_A_PART = 10_000


class Law(Protocol):
    """One variable's distribution in each of some rows."""

    def draw(self, rng: np.random.Generator) -> NDArray[Any]: ...
    def log_density(self, values: NDArray[Any]) -> Array: ...

    def figures(self) -> Array:
        """Each level's probability, or else the mean and the variance."""


@runtime_checkable
class Measured(Protocol):
    def at(self, deviates: Any) -> Array:
        """The quantiles that match these of the standard normal."""


class Normal(NamedTuple):
    mean: Array
    sd: Array

    def at(self, deviates: Any) -> Array:
        return np.asarray(self.mean + self.sd * deviates)

    def figures(self) -> Array:
        return np.array([self.mean, np.broadcast_to(self.sd**2, len(self.mean))])

    def draw(self, rng: np.random.Generator) -> Array:
        return self.at(rng.standard_normal(len(self.mean)))

    def log_density(self, values: NDArray[Any]) -> Array:
        squares = ((values - self.mean) / self.sd) ** 2
        return np.asarray(-(squares + math.log(2 * math.pi)) / 2 - np.log(self.sd))


class Categorical(NamedTuple):
    """The log probability of each level, in each row."""

    logs: Array

    @classmethod
    def proportional_to(cls, logs: Array) -> "Categorical":
        """Where no level is possible, all are taken as equally likely."""
        top = logs.max(axis=0)
        if top.min() == -math.inf:
            return cls.proportional_to(np.where(top > -math.inf, logs, 0.0))
        shifted = logs - top
        return cls(shifted - np.log(np.exp(shifted).sum(axis=0)))

    def draw(self, rng: np.random.Generator) -> NDArray[np.int64]:
        totals = np.exp(self.logs).cumsum(axis=0)
        return np.asarray((totals[:-1] <= rng.random(totals.shape[1]) * totals[-1]).sum(axis=0))

    def log_density(self, values: NDArray[Any]) -> Array:
        return np.asarray(self.logs[values, np.arange(len(values))])

    def figures(self) -> Array:
        return np.exp(self.logs)


class Regression(NamedTuple):
    """The nodes are `intercepts + coefficients @ continuous parents`, plus Gaussian noise."""

    intercepts: Array
    coefficients: Array
    covariance: Array

    def to_dict(self, group: Sequence[tuple[str, str]], on: list[str]) -> dict[str, Any]:
        arrays = {name: array.tolist() for name, array in self._asdict().items()}
        return {"given": dict(group), "on": on, **arrays}


@dataclass(frozen=True)
class Factor:
    """A block's distribution given its parents. `log_likelihood` is None if it is out of reach."""

    data: Data
    block: Block
    log_likelihood: float | None
    dimension: int

    @property
    def variables(self) -> tuple[int, ...]:
        return (*self.block.nodes, *self.block.parents)

    @property
    def cells(self) -> int:
        """The joint states of its categories."""
        return math.prod(len(levels_of(self.data, v)) or 1 for v in self.variables)

    @property
    def effort(self) -> int:
        """About how many numbers it takes to draw one row."""
        return len(self.block.nodes) + len(self.variables)

    @property
    def gaussian(self) -> Regression | None:
        """If it is one linear regression on measurements, with normal noise of one spread."""
        return None

    def conditional(self, node: int, values: Values, rows: int) -> Law:
        """One node's distribution, given the parents and the other nodes."""
        raise NotImplementedError

    def log_density(self, values: Values, rows: int) -> Array:
        """Of the nodes given the parents."""
        raise NotImplementedError

    def draw(self, values: Values, rows: int, rng: np.random.Generator) -> None:
        """Add values of the nodes, given those of the parents."""
        raise NotImplementedError

    def tabulated(self) -> Array:
        """For categories alone: the probabilities, with an axis for each parent and each node."""
        assert isinstance(self.data, Table)
        variables = (*self.block.parents, *self.block.nodes)
        grids = np.indices(shape := shape_of(self.data, variables)).reshape(len(shape), -1)
        values = dict(zip(variables, grids, strict=True))
        return np.exp(self.log_density(values, grids.shape[1])).reshape(shape)

    def coefficients(self) -> Iterator[Coefficient]:
        raise NotImplementedError

    def refitted(self, table: Table, budget: Budget) -> "Factor | None":
        """The same form on other rows, or None if it has no best fit there."""
        raise NotImplementedError

    def notes(self) -> Iterator[str]:
        yield from ()

    def to_dict(self) -> dict[str, Any]:
        return {"nodes": self.named(self.block.nodes), "parents": self.named(self.block.parents)}

    def named(self, variables: Sequence[int]) -> list[str]:
        return [self.data.names[v] for v in variables]

    def group(self, variables: Sequence[int], codes: Sequence[int]) -> tuple[tuple[str, str], ...]:
        pairs = zip(self.named(variables), variables, codes, strict=True)
        return tuple((name, levels_of(self.data, v)[code]) for name, v, code in pairs)


def in_parts(
    law: Callable[[Values, int], Law], values: Values, variables: Sequence[int], rows: int
) -> Iterator[Law]:
    """A law holds a hundred numbers or so for each row, so it gets a few rows at a time."""
    for start in range(0, rows, _ROWS_A_PART):
        end = min(start + _ROWS_A_PART, rows)
        yield law({v: values[v][start:end] for v in variables}, end - start)


def levels_of(data: Data, variable: int) -> tuple[str, ...]:
    """A measurement has none."""
    return data.columns[variable].levels if isinstance(data, Table) else ()


def values_of(table: Table) -> Values:
    return {v: column.values for v, column in enumerate(table.columns)}


def rows_of(table: Table, rows: NDArray[np.intp]) -> Table:
    sampling = sampling_in(table).take(rows)
    return Table(tuple(column.take(rows) for column in table.columns), len(rows), sampling=sampling)


def all_columns(data: Data) -> tuple[Column, ...]:
    return data.columns + data.constant if isinstance(data, Table) else ()


def groups(
    columns: Sequence[NDArray[Any]], rows: int
) -> list[tuple[tuple[int, ...], NDArray[np.int64]]]:
    """Each configuration of these codes that occurs, with its rows."""
    if not columns:
        return [((), np.arange(rows))]
    order = np.lexsort(columns)
    changes = np.flatnonzero(np.diff(np.array(columns)[:, order]).any(axis=0)) + 1
    return [(tuple(int(c[own[0]]) for c in columns), own) for own in np.split(order, changes)]


def log_sum(logs: Array) -> Array:
    """The logarithm of the sum of exponentials along the first axis, which must not be zero."""
    top = logs.max(axis=0)
    return np.asarray(top + np.log(np.exp(logs - top).sum(axis=0)))


def finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None
