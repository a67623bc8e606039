"""A cost function network, apart from any solver or file format."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from exactpgm.budget import Budget


class Table(NamedTuple):
    """Costs with one axis for each variable of the scope, or true where a tuple is allowed."""

    scope: tuple[int, ...]
    entries: NDArray[np.int64] | NDArray[np.bool_]


IS_FALSE, IS_TRUE = (True, False), (False, True)


@dataclass
class Network:
    """Minimise the sum of the costs; a sum of `top` or more is forbidden. Values count from 0."""

    top: int
    budget: Budget
    names: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    def variable(self, name: str, size: int = 2) -> int:
        self.names.append(name)
        self.sizes.append(size)
        return len(self.names) - 1

    def charge(self, variable: int, costs: ArrayLike) -> None:
        self.tables.append(Table((variable,), np.minimum(costs, self.top).astype(np.int64)))

    def allow(self, scope: Iterable[int], allowed: ArrayLike) -> None:
        self.budget.check()
        self.tables.append(Table(tuple(scope), np.asarray(allowed, dtype=bool)))

    def forbid(self, values: Mapping[int, int]) -> None:
        """Rule out one combination of values of up to three variables."""
        allowed = np.ones([self.sizes[variable] for variable in values], dtype=bool)
        allowed[tuple(values.values())] = False
        self.allow(values, allowed)

    def any_of(self, literals: Mapping[int, ArrayLike]) -> None:
        """Some variable must take a value that is marked true. A new variable picks which.

        A linear constraint would be shorter, but with virtual arc consistency toulbar2 1.4 can
        then cut off the optimum.
        """
        marks = {v: np.asarray(row, dtype=bool) for v, row in literals.items() if np.any(row)}
        witness = self.variable(f"K_{len(self.names)}", max(1, len(marks)))
        if not marks:
            self.forbid({witness: 0})
        for place, (variable, row) in enumerate(marks.items()):
            self.allow([witness, variable], (np.arange(len(marks)) != place)[:, None] | row)

    def costs(self, table: Table) -> list[int]:
        """The table's costs, the last variable varying fastest."""
        entries = table.entries.ravel()
        costs = (
            np.where(entries, 0, self.top) if entries.dtype == bool else entries.astype(np.int64)
        )
        return list(costs.tolist())
