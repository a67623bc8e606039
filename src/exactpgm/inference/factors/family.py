"""One variable given its parents, with curves, joint effects and a likelihood that suits it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.graphs.blocks import Block
from exactpgm.inference.designs import is_contrasted
from exactpgm.inference.factors.amounts import Amount
from exactpgm.inference.factors.cases import Cases
from exactpgm.inference.factors.equations import Coding, has_order, steps_of
from exactpgm.inference.factors.factor import Array, Factor, Law, Regression, Values, in_parts
from exactpgm.inference.factors.levels import MOST_PRODUCTS, Levels, best_levels, size_of
from exactpgm.inference.factors.many_levels import ManyLevels
from exactpgm.inference.factors.measurements import Hurdle, best_measurement, linear_regression
from exactpgm.inference.factors.stepwise import MOST_ROWS
from exactpgm.inference.factors.terms import Input, Terms
from exactpgm.results.fits import Coefficient

Model = Amount | Hurdle | Levels | ManyLevels
_MOST_CELLS_WRITTEN = 1 << 14
# With more slopes than this, and too many products, Newton's method would take seconds.
_MOST_SLOPES = 150


@dataclass(frozen=True)
class Family(Factor):
    data: Table
    model: Model

    @classmethod
    def of(cls, table: Table, block: Block, model: Model) -> "Family":
        return cls(table, block, model.log_likelihood, model.dimension, model)

    @property
    def is_straight(self) -> bool:
        """Whether the textbook form holds it, where there is one."""
        own = self.model
        if not isinstance(own, Amount):
            return not isinstance(own, Hurdle)
        return own.is_linear and own.terms.is_straight and not own.spread

    @property
    def effort(self) -> int:
        return super().effort + self.dimension

    @property
    def gaussian(self) -> Regression | None:
        own = self.model
        if isinstance(own, Amount) and not (own.spread or own.noise) and self.cells == 1:
            return next((regression for _, regression in self._regressions()), None)
        return None

    def conditional(self, node: int, values: Values, rows: int) -> Law:
        return self.model.distribution(values, rows)

    def log_density(self, values: Values, rows: int) -> Array:
        return self.model.distribution(values, rows).log_density(values[self.block.nodes[0]])

    def draw(self, values: Values, rows: int, rng: np.random.Generator) -> None:
        laws = in_parts(self.model.distribution, values, self.block.parents, rows)
        values[self.block.nodes[0]] = np.concatenate([law.draw(rng) for law in laws])

    def coefficients(self) -> Iterator[Coefficient]:
        (name,) = self.named(self.block.nodes)
        return self.model.coefficients(name, Cases.of(self.data, self.block), Budget())

    def refitted(self, table: Table, budget: Budget) -> "Family":
        return self.of(table, self.block, self.model.refitted(Cases.of(table, self.block), budget))

    def notes(self) -> Iterator[str]:
        (name,), own = self.named(self.block.nodes), self.model
        own = own.is_off if isinstance(own, Hurdle) else own
        if isinstance(own, Levels):
            yield from own.notes(repr(name))
        if isinstance(own, ManyLevels):
            yield (
                f"{name!r} has {own.dimension:,} log odds, too many for standard errors. "
                "Measurements enter them in bins."
            )
        if self.data.columns[self.block.nodes[0]].follow_up:
            yield (
                f"{name!r} is the time to the event, had none been censored. Beyond the longest "
                "follow-up, that rests on its log-normal shape alone."
            )

    def to_dict(self) -> dict[str, Any]:
        columns = [self.data.columns[v] for v in self.variables]
        steps = {own.name: list(steps_of(own.levels)) for own in columns if has_order(own)}
        own = self.model.rest if isinstance(self.model, Hurdle) else self.model
        shapes = {} if isinstance(own, ManyLevels) else own.terms.shapes()
        fields = {**super().to_dict(), "additive": {"steps": steps, **shapes}}
        if self.cells > _MOST_CELLS_WRITTEN:
            return fields
        if all(own.levels for own in columns):
            return fields | {"probabilities": self.tabulated().tolist()}
        on = [own.name for own in columns[1:] if not own.levels]
        lines = [regression.to_dict(group, on) for group, regression in self._regressions()]
        return fields | {"regressions": lines} if lines else fields

    def _regressions(self) -> Iterator[tuple[tuple[tuple[str, str], ...], Regression]]:
        """A straight linear family, written out for each configuration of the discrete parents."""
        own, columns = self.model, self.data.columns
        if not (isinstance(own, Amount) and own.is_linear and own.terms.is_straight):
            return
        switches = [u for u in self.block.parents if columns[u].levels]
        steps = {u: x.coding.spread for u, x in own.terms.inputs.items() if u not in switches}
        cases = np.indices([len(columns[u].levels) for u in switches]).reshape(-1, self.cells)
        origin = dict.fromkeys(steps, np.zeros(self.cells)) | dict(
            zip(switches, cases, strict=True)
        )
        base, scale = own.location(origin, self.cells), own.likelihood.spread
        moved = (own.location(origin | {u: origin[u] + x}, self.cells) for u, x in steps.items())
        slopes = np.array(
            [scale * (y - base) / x for y, x in zip(moved, steps.values(), strict=True)]
        )
        variance = np.array([[(scale * math.exp(own.extra)) ** 2]])
        for at, case in enumerate(cases.T.tolist()):
            intercept = own.likelihood.centre + scale * base[at : at + 1]
            line = slopes.reshape(-1, self.cells)[None, :, at]
            yield self.group(switches, case), Regression(intercept, line, variance)


def fit_family(table: Table, block: Block, budget: Budget, is_draft: bool) -> Family | None:
    """None if the parents determine a measurement exactly. A draft is fitted to just some rows."""
    column, whole = table.columns[block.nodes[0]], Cases.of(table, block)
    cases = whole.some(MOST_ROWS)
    parents = {u: table.columns[u] for u in block.parents}
    lines = Terms.lines({u: Input(own) for u, own in parents.items()})
    model: Model | None
    if is_contrasted(table) and not column.levels:
        model = linear_regression(lines, cases, budget)  # Contrasts hold only what is linear.
    elif not column.levels:
        model = best_measurement(column, lines, cases, budget)
    elif _is_too_large(size_of(Coding.of(column, ordered=True), lines), table.rows) and parents:
        model = ManyLevels.of(column, parents, cases, budget)
    else:
        model = best_levels(column, lines, cases, budget)
    if not model:
        return None
    found = Family.of(table, block, model)
    if is_draft:
        return replace(found, log_likelihood=model.log_likelihood * whole.rows / cases.rows)
    return found if cases is whole else found.refitted(table, budget)


def _is_too_large(size: int, rows: int) -> bool:
    return size > _MOST_SLOPES and size**2 * max(rows, size) > MOST_PRODUCTS
