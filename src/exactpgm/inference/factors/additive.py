"""A block of columns of any kinds, whose effects are straight and add up.

It is the pairwise model of Lee and Hastie (2015), in which each node given all the others is a
linear, logistic, multinomial or ordinal regression. It is fitted by pseudo-likelihood: the product
of those regressions.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.graphs.blocks import Block
from exactpgm.inference.factors.equations import (
    Coding,
    Contrasts,
    Equation,
    Solution,
    require_room,
    solve,
)
from exactpgm.inference.factors.factor import (
    Array,
    Categorical,
    Factor,
    Normal,
    Values,
    log_sum,
    values_of,
)
from exactpgm.inference.sandwich import sampling_in
from exactpgm.results.fits import Coefficient

_Places = NDArray[np.int64]
# A block whose categories have more joint states than this is drawn by Gibbs sweeps.
MOST_LISTED_STATES, _SWEEPS = 1024, 50
_CELLS_AT_ONCE = 1 << 20


class Layout:
    """Where each node's own parameters, and the slopes of each edge, are kept."""

    def __init__(self, block: Block, codings: Mapping[int, Coding]) -> None:
        self.codings, places = codings, count()

        def take(*shape: int) -> _Places:
            return np.fromiter(islice(places, math.prod(shape)), np.int64).reshape(shape)

        self.own = {v: take(codings[v].own_size) for v in block.nodes}
        self.slopes: dict[int, dict[int, _Places]] = {}
        for v in block.nodes:
            near = sorted({u for clique in block.cliques if v in clique for u in clique} - {v})
            self.slopes[v] = {
                u: self.slopes[u][v].T
                if u in self.slopes
                else take(len(codings[v].terms), len(codings[u].terms))
                for u in near
            }
        self.size = next(places)
        self.measures = [v for v in block.nodes if not codings[v].levels]

    def features(self, variables: Collection[int], values: Values, rows: int) -> Array:
        stacked = [self.codings[u].features(values[u]) for u in variables]
        return np.vstack([np.empty((0, rows)), *stacked])

    def equation(
        self, node: int, values: Values, rows: int, weights: Array | None = None
    ) -> Equation:
        near, coding = self.slopes[node], self.codings[node]
        slopes = np.hstack([np.empty((len(coding.terms), 0), np.int64), *near.values()])
        places = np.concatenate([self.own[node], slopes.ravel()])
        own = values.get(node, np.empty(0))
        return Equation(coding, own, self.features(near, values, rows), places, weights)

    def couplings(self, parameters: Array, nodes: Sequence[int], others: Sequence[int]) -> Array:
        """Part of the matrix J for which features f have the log density f J f / 2 + own terms."""
        starts = np.cumsum([0, *(len(self.codings[u].terms) for u in others)])
        stripes = [np.empty((0, starts[-1]))]
        for v in nodes:
            stripes.append(np.zeros((len(self.codings[v].terms), starts[-1])))
            for u, start, end in zip(others, starts, starts[1:], strict=False):
                if u in self.slopes[v]:
                    stripes[-1][:, start:end] = parameters[self.slopes[v][u]]
                elif u == v and v in self.measures:
                    stripes[-1][:, start] = -parameters[self.own[v][1]]
        return np.vstack(stripes)

    def is_proper(self, parameters: Array) -> bool:
        precision = -self.couplings(parameters, self.measures, self.measures)
        return bool((np.linalg.eigvalsh(precision) > 0).all())


@dataclass(frozen=True)
class AdditiveFactor(Factor):
    data: Table
    layout: Layout
    solution: Solution

    @cached_property
    def states(self) -> int:
        return self._states(self.block.nodes)

    @property
    def effort(self) -> int:
        if self.states <= MOST_LISTED_STATES:
            return super().effort + self.states
        return _SWEEPS * (super().effort + self.dimension)

    def conditional(self, node: int, values: Values, rows: int) -> Normal | Categorical:
        return self.layout.equation(node, values, rows).distribution(self.solution.parameters)

    def log_density(self, values: Values, rows: int) -> Array:
        """Where the states are too many to list, the pseudo-likelihood stands in."""
        nodes, parents = self.block.nodes, self.block.parents
        if len(nodes) == 1 or self.states > MOST_LISTED_STATES:
            each = [self.conditional(v, values, rows).log_density(values[v]) for v in nodes]
            return np.asarray(np.sum(each, axis=0))
        categories = [v for v in nodes if v not in self.layout.measures]
        shape = [len(self.layout.codings[v].levels) for v in categories]
        cells = np.broadcast_to(
            np.ravel_multi_index([values[v] for v in categories], shape) if shape else 0, rows
        )
        logs = np.empty(rows)
        for part, of_states in self._listed(nodes, parents, values, rows):
            logs[part] = of_states[cells[part], np.arange(len(part))] - log_sum(of_states)
        measures = self.layout.measures
        mean, root = self._normal(measures, [*categories, *parents], values, rows)
        noise = np.linalg.solve(root, self.layout.features(measures, values, rows) - mean)
        spreads = root.diagonal() * [self.layout.codings[v].spread for v in measures]
        return np.asarray(logs - (noise**2 + np.log(2 * math.pi * spreads**2)[:, None]).sum(0) / 2)

    def draw(self, values: Values, rows: int, rng: np.random.Generator) -> None:
        """Nodes that have values already are held at them."""
        free = [v for v in self.block.nodes if v not in values]
        held = [v for v in self.variables if v not in free]
        if len(free) == 1:
            values[free[0]] = self.conditional(free[0], values, rows).draw(rng)
            return
        measures = [v for v in free if v in self.layout.measures]
        categories = [v for v in free if v not in measures]
        if self._states(free) > MOST_LISTED_STATES:
            # Each row is a chain of its own, which starts at a real case.
            starts = rng.integers(self.data.rows, size=rows)
            values.update({v: self.data.columns[v].values[starts] for v in free})
            for _ in range(_SWEEPS):
                for v in categories:
                    values[v] = self.conditional(v, values, rows).draw(rng)
                self._draw_measures(measures, [*categories, *held], values, rows, rng)
            return
        if categories:
            listed = self._listed(free, held, values, rows)
            cells = [Categorical.proportional_to(logs).draw(rng) for _, logs in listed]
            shape = [len(self.layout.codings[v].levels) for v in categories]
            codes = np.unravel_index(np.concatenate(cells), shape)
            values.update(zip(categories, codes, strict=True))
        self._draw_measures(measures, [*categories, *held], values, rows, rng)

    def coefficients(self) -> Iterator[Coefficient]:
        equations = _equations(self.data, self.block, self.layout)
        covariance = self.solution.sandwich(equations, sampling_in(self.data), Budget())
        for v, (outcome, _, _, places, _) in zip(self.block.nodes, equations, strict=True):
            lines = Contrasts.of_lines([self.layout.codings[u] for u in self.layout.slopes[v]])
            own = self.solution.parameters[places], covariance[np.ix_(places, places)]
            yield from outcome.coefficients(lines, *own)

    def refitted(self, table: Table, budget: Budget) -> Factor | None:
        return fit_additive(table, self.block, self.layout, budget, self.solution)

    def notes(self) -> Iterator[str]:
        names = ", ".join(map(repr, self.named(self.block.nodes)))
        yield from self.solution.notes(names)
        if len(self.block.nodes) > 1:
            yield f"{names} are fitted together, by pseudo-likelihood."

    def to_dict(self) -> dict[str, Any]:
        codings = (self.layout.codings[v] for v in self.variables)
        steps = {coding.name: list(coding.steps) for coding in codings if coding.steps}
        return {**super().to_dict(), "additive": {"steps": steps}}

    def _states(self, nodes: Sequence[int]) -> int:
        return math.prod(len(self.layout.codings[v].levels) or 1 for v in nodes)

    def _normal(
        self, measures: Sequence[int], others: Sequence[int], values: Values, rows: int
    ) -> tuple[Array, Array]:
        """The standardised measurements' means given the others, and a root of their covariance."""
        layout, parameters = self.layout, self.solution.parameters
        covariance = np.linalg.inv(-layout.couplings(parameters, measures, measures))
        pull = layout.couplings(parameters, measures, others) @ layout.features(
            others, values, rows
        )
        own = np.array([parameters[layout.own[v][0]] for v in measures])
        return covariance @ (own[:, None] + pull), np.linalg.cholesky(covariance)

    def _draw_measures(
        self,
        measures: Sequence[int],
        others: Sequence[int],
        values: Values,
        rows: int,
        rng: np.random.Generator,
    ) -> None:
        mean, root = self._normal(measures, others, values, rows)
        for v, drawn in zip(measures, mean + root @ rng.standard_normal(mean.shape), strict=True):
            values[v] = self.layout.codings[v].centre + self.layout.codings[v].spread * drawn

    def _listed(
        self, free: Sequence[int], held: Sequence[int], values: Values, rows: int
    ) -> Iterator[tuple[_Places, Array]]:
        """For some rows at a time, the log weight of each joint state of the free categories.

        The free measurements are integrated out.
        """
        layout, parameters = self.layout, self.solution.parameters
        measures = [v for v in free if v in layout.measures]
        categories = [v for v in free if v not in measures]
        size = self._states(free)
        grids = np.indices([len(layout.codings[v].levels) for v in categories]).reshape(-1, size)
        states = layout.features(categories, dict(zip(categories, grids, strict=True)), size)
        mean, root = self._normal(measures, held, values, rows)
        across = layout.couplings(parameters, categories, measures)
        within = layout.couplings(parameters, categories, categories)
        within += across @ root @ root.T @ across.T
        fixed = (within @ states * states).sum(axis=0) / 2
        for v, codes in zip(categories, grids, strict=True):
            fixed += np.r_[0, parameters[layout.own[v]]][codes]
        pull = layout.couplings(parameters, categories, held) @ layout.features(held, values, rows)
        pull += across @ mean
        for part in np.array_split(np.arange(rows), 1 + rows * size // _CELLS_AT_ONCE):
            yield part, fixed[:, None] + states.T @ pull[:, part]


def layout_of(table: Table, block: Block, ordered: bool) -> Layout:
    variables = (*block.nodes, *block.parents)
    return Layout(block, {v: Coding.of(table.columns[v], ordered) for v in variables})


def fit_additive(
    table: Table, block: Block, layout: Layout, budget: Budget, start: Solution | None = None
) -> AdditiveFactor | None:
    """None if the other variables determine a measurement exactly."""
    features = sum(own.shape[1] for near in layout.slopes.values() for own in near.values())
    # A design is stacked from a copy of its features.
    require_room(layout.size, 2 * features, table.rows, budget)
    solution = solve(_equations(table, block, layout), budget, start, layout.is_proper)
    if solution is None:
        return None
    factor = AdditiveFactor(table, block, None, layout.size, layout, solution)
    if len(block.nodes) == 1:
        return replace(factor, log_likelihood=solution.log_likelihood)
    if factor.states > MOST_LISTED_STATES:
        return factor
    logs = np.concatenate([factor.log_density(*part) for part in _parts(table, layout, budget)])
    mean = np.average(logs, weights=table.sampling.weights)
    return replace(factor, log_likelihood=float(mean * table.rows))


def _equations(table: Table, block: Block, layout: Layout) -> list[Equation]:
    weights = table.sampling.weights
    return [layout.equation(v, values_of(table), table.rows, weights) for v in block.nodes]


def _parts(table: Table, layout: Layout, budget: Budget) -> Iterator[tuple[Values, int]]:
    """The values of a few rows at a time, and the number of those rows."""
    for part in budget.parts(table.rows, layout.size):
        yield {v: table.columns[v].values[part] for v in layout.codings}, part.stop - part.start
