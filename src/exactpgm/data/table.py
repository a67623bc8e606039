"""Data that are ready for tests and scores: typed, validated and in canonical order."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["continuous", "discrete"]


@dataclass(frozen=True, eq=False)
class Column:
    """One variable: float64 values, or int32 codes that index `levels`.

    Under test-wise deletion alone, a missing value is NaN or the code -1.
    """

    name: str
    kind: Kind
    values: NDArray[Any]
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns in name order, and rows in an order that does not depend on the file's.

    Columns with a single value say nothing about the others. They are kept apart in `constant`,
    and become nodes without edges. `notes` tell the user what was inferred or left out.
    """

    columns: tuple[Column, ...]
    rows: int
    constant: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)


@dataclass(frozen=True, eq=False)
class Covariance:
    """A sample covariance (divisor rows - 1) or correlation matrix, in name order."""

    names: tuple[str, ...]
    matrix: NDArray[np.float64]
    rows: int
    notes: tuple[str, ...] = ()


Data = Table | Covariance
