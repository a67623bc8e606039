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


class AtLeast(NamedTuple):
    """The weights of the values taken must reach `total`. A value left out weighs nothing."""

    total: int
    weights: Mapping[int, Mapping[int, int]]

    def parameters(self) -> list[int]:
        """In the order in which toulbar2's knapsack constraint takes them."""
        numbers = [self.total]
        for weights in self.weights.values():
            numbers += [len(weights), *(number for pair in weights.items() for number in pair)]
        return numbers


@dataclass
class Network:
    """Minimise the sum of the costs; a sum of `top` or more is forbidden. Values count from 0."""

    top: int
    budget: Budget
    names: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    sums: list[AtLeast] = field(default_factory=list)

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

    def at_least(self, total: int, weights: Mapping[int, NDArray[np.int64]]) -> None:
        """Add a linear constraint, given the weight of every value of its variables.

        toulbar2 mishandles a variable whose values all have a weight, so each is shifted to 0.
        """
        self.budget.check()
        total -= sum(int(row.min()) for row in weights.values())
        if total <= 0:
            return
        shifted = {v: np.minimum(row - row.min(), total) for v, row in weights.items()}
        varying = {variable: row for variable, row in shifted.items() if row.any()}
        if len(varying) > 1:
            sparse = {
                variable: {value: weight for value, weight in enumerate(row.tolist()) if weight}
                for variable, row in varying.items()
            }
            self.sums.append(AtLeast(total, sparse))
        else:
            variable = next(iter(varying), 0)
            self.allow([variable], shifted.get(variable, np.zeros(self.sizes[0])) >= total)

    def costs(self, table: Table) -> list[int]:
        """The table's costs, the last variable varying fastest."""
        entries = table.entries.ravel()
        costs = (
            np.where(entries, 0, self.top) if entries.dtype == bool else entries.astype(np.int64)
        )
        return list(costs.tolist())
