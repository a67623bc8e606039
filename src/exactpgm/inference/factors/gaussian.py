"""Measurements given their parents: a Gaussian regression in each group of the categories."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.graphs.blocks import Block
from exactpgm.inference.factors.equations import Coding, Contrasts
from exactpgm.inference.factors.factor import (
    Array,
    Factor,
    Normal,
    Regression,
    Values,
    groups,
    levels_of,
    values_of,
)
from exactpgm.inference.sandwich import clusters_of, jackknife
from exactpgm.regression.least_squares import DETERMINED
from exactpgm.results.fits import Coefficient
from exactpgm.scores.gaussian_blocks import fit_gaussian, gaussian_dimension
from exactpgm.scores.log_linear import shape_of


class Moments(NamedTuple):
    """Of some rows, with the divisor `rows`. A covariance matrix has no means: they are 0."""

    rows: int
    centre: Array
    matrix: Array

    @classmethod
    def of(cls, data: Data, variables: Sequence[int], members: Any = slice(None)) -> "Moments":
        if not isinstance(data, Table):
            matrix = data.matrix[np.ix_(variables, variables)] * (1 - 1 / data.rows)
            return cls(data.rows, np.zeros(len(variables)), matrix)
        values = np.array([data.columns[v].values[members] for v in variables])
        return cls(values.shape[1], values.mean(axis=1), np.atleast_2d(np.cov(values, bias=True)))

    def root(self) -> Array | None:
        """The Cholesky factor of the matrix, or None if some variable is determined."""
        spreads = np.sqrt(self.matrix.diagonal())
        if self.rows <= len(spreads) or (spreads <= DETERMINED * abs(self.centre)).any():
            return None
        try:
            root = np.linalg.cholesky(self.matrix / np.outer(spreads, spreads))
        except np.linalg.LinAlgError:
            return None
        is_determined = (np.linalg.inv(root) ** 2).sum(axis=0).max() > 1 / DETERMINED
        return None if is_determined else spreads[:, None] * root


@dataclass(frozen=True)
class GaussianFactor(Factor):
    """A regression for each configuration of the discrete parents, which are the `switches`.

    `moments` are those of the measures and then the nodes, for the configurations that occur.
    """

    switches: tuple[int, ...]
    measures: tuple[int, ...]
    regressions: dict[tuple[int, ...], Regression]
    moments: dict[tuple[int, ...], Moments]

    @property
    def gaussian(self) -> Regression | None:
        return self.regressions.get(())

    def conditional(self, node: int, values: Values, rows: int) -> Normal:
        place, (mean, sd) = self.block.nodes.index(node), np.empty((2, rows))
        for members, means, covariance in self._by_group(values, rows):
            precision = np.linalg.inv(covariance)[place]
            others = zip(self.block.nodes, precision / precision[place], means, strict=True)
            pull = sum(weight * (values[v][members] - m) for v, weight, m in others if v != node)
            mean[members], sd[members] = means[place] - pull, precision[place] ** -0.5
        return Normal(mean, sd)

    def log_density(self, values: Values, rows: int) -> Array:
        own, logs = np.array([values[v] for v in self.block.nodes]), np.empty(rows)
        for members, means, covariance in self._by_group(values, rows):
            root = np.linalg.cholesky(covariance)
            noise = np.linalg.inv(root) @ (own[:, members] - means)
            constant = np.log(2 * math.pi * root.diagonal() ** 2).sum()
            logs[members] = -((noise**2).sum(axis=0) + constant) / 2
        return logs

    def draw(self, values: Values, rows: int, rng: np.random.Generator) -> None:
        drawn = rng.standard_normal((rows, len(self.block.nodes))).T
        for members, means, covariance in self._by_group(values, rows):
            drawn[:, members] = means + np.linalg.cholesky(covariance) @ drawn[:, members]
        values.update(zip(self.block.nodes, drawn, strict=True))

    def coefficients(self) -> Iterator[Coefficient]:
        for case in sorted(self.moments):
            group = self.group(self.switches, case)
            for each in self._node_regressions(case):
                if isinstance(self.data, Table) or each.term != "(intercept)":
                    yield each._replace(group=group)

    def refitted(self, table: Table, budget: Budget) -> Factor | None:
        return fit_regressions(table, self.block, budget)

    def to_dict(self) -> dict[str, Any]:
        on = self.named(self.measures)
        regressions = [
            model.to_dict(self.group(self.switches, case), on)
            for case, model in self.regressions.items()
        ]
        return {**super().to_dict(), "regressions": regressions}

    def _by_group(self, values: Values, rows: int) -> Iterator[tuple[Any, Array, Array]]:
        """The rows of each group, the nodes' means in those rows, and their covariance."""
        inputs = np.array([values[u] for u in self.measures]).reshape(-1, rows)
        for case, members in groups([values[u] for u in self.switches], rows):
            intercepts, slopes, covariance = self.regressions[case]
            yield members, intercepts[:, None] + slopes @ inputs[:, members], covariance

    def _node_regressions(self, case: tuple[int, ...]) -> Iterator[Coefficient]:
        """Each node on its parents and neighbours.

        The parameters multiply products z[i] z[j], where z holds the standardised measures, the
        nodes and then 1. Isserlis's theorem gives the covariance of those products. A table's
        blocks, and any fit to clusters, get sandwich errors instead.
        """
        model, moments = self.regressions[case], self.moments[case]
        variables, first = (*self.measures, *self.block.nodes), len(self.measures)
        spreads = np.sqrt(moments.matrix.diagonal())
        inputs = moments.matrix[:first, :first] / np.outer(spreads[:first], spreads[:first])
        slopes = model.coefficients * spreads[:first] / spreads[first:, None]
        noise = model.covariance / np.outer(spreads[first:], spreads[first:])
        precision = np.linalg.inv(noise)
        natural = np.pad(np.hstack([precision @ slopes, -precision]), ((first, 0), (0, 1)))
        natural[np.diag_indices(len(natural))] *= -1
        means = np.vstack([np.eye(first), slopes])
        fixed = np.pad(means @ inputs @ means.T, (0, 1))
        fixed[-1, -1] = 1
        random = np.pad(noise, (first, 1))

        near = {
            i: [j for j, u in enumerate(variables) if j != i and self._are_joined(u, variables[i])]
            for i in range(first, len(variables))
        }
        terms = {i: [(max(i, j), min(i, j)) for j in (len(variables), i, *near[i])] for i in near}
        place = {pair: at for at, pair in enumerate(sorted(set().union(*terms.values())))}
        a, b = np.array(list(place)).T

        def crossed(left: Array, right: Array) -> Array:
            return np.asarray(left[a][:, a] * right[b][:, b] + left[a][:, b] * right[b][:, a])

        def informed(fixed: Array) -> Array:
            both = crossed(random, fixed + random) + crossed(fixed, random)
            return np.asarray(both * np.outer(scale, scale))

        def derivatives(rows: NDArray[np.intp]) -> tuple[Array, Array]:
            seen = (
                np.array([values[v][members[rows]] for v in variables]).T - moments.centre
            ) / spreads
            z, mean = (
                np.vstack([own, np.ones(len(rows))]) for own in (seen.T, means @ seen.T[:first])
            )
            scores = scale[:, None] * (z[a] * z[b] - mean[a] * mean[b] - random[a, b][:, None])
            return scores, len(rows) * informed(mean @ mean.T / len(rows))

        scale = np.where(a == b, -0.5, 1)
        inverse = np.linalg.inv(informed(fixed))
        if isinstance(self.data, Table) and (
            (units := clusters_of(self.data)) is not None or len(near) > 1
        ):
            values = values_of(self.data)
            members = dict(groups([values[u] for u in self.switches], self.data.rows))[case]
            units = members if units is None else np.unique(units[members], return_inverse=True)[1]
            inverse = moments.rows * jackknife(
                derivatives, moments.rows * informed(fixed), units, Budget()
            )
        described = zip(self.named(variables), moments.centre, spreads, strict=True)
        codings = [Coding(name, (), centre, spread) for name, centre, spread in described]
        for i, others in near.items():
            places = [place[pair] for pair in terms[i]]
            covariance = inverse[np.ix_(places, places)] / max(1, moments.rows - len(others) - 1)
            lines = Contrasts.of_lines([codings[j] for j in others])
            yield from codings[i].coefficients(lines, natural[i, [-1, i, *others]], covariance)

    def _are_joined(self, a: int, b: int) -> bool:
        return any(a in clique and b in clique for clique in self.block.cliques)


def fit_regressions(data: Data, block: Block, budget: Budget) -> GaussianFactor | None:
    """None if the likelihood has no maximum. A group with no rows gets the fit of all the rows."""
    switches = tuple(u for u in block.parents if levels_of(data, u))
    measures = tuple(u for u in block.parents if u not in switches)
    family, first = (*measures, *block.nodes), len(measures)
    whole = Moments.of(data, family)
    if len(block.nodes) > 1:
        if not whole.matrix.diagonal().all() or not (fitted := fit_gaussian(data, block, budget)):
            return None
        log_likelihood, slopes, covariance = fitted
        model = Regression(whole.centre[first:] - slopes @ whole.centre[:first], slopes, covariance)
        dimension = gaussian_dimension(block)
        return GaussianFactor(
            data, block, log_likelihood, dimension, (), measures, {(): model}, {(): whole}
        )
    moments: dict[tuple[int, ...], Moments] = {(): whole}
    shape: tuple[int, ...] = ()
    if isinstance(data, Table) and switches:
        cases = groups([data.columns[u].values for u in switches], data.rows)
        moments = {case: Moments.of(data, family, members) for case, members in cases}
        shape = shape_of(data, switches)
    if (pooled := _regression(whole)) is None:
        return None
    models, log_likelihood = dict.fromkeys(product(*map(range, shape)), pooled), 0.0
    for case, own in moments.items():
        if (found := _regression(own)) is None:
            return None
        models[case] = found
        log_likelihood -= own.rows / 2 * (math.log(2 * math.pi * found.covariance[0, 0]) + 1)
    dimension = len(models) * (first + 2)
    return GaussianFactor(
        data, block, log_likelihood, dimension, switches, measures, models, moments
    )


def _regression(moments: Moments) -> Regression | None:
    """Of the last variable on the others."""
    if (root := moments.root()) is None:
        return None
    slopes = np.asarray(np.linalg.solve(root[:-1, :-1].T, root[-1, :-1]), float)
    centre = moments.centre
    return Regression(centre[-1:] - slopes @ centre[:-1], slopes[None, :], root[-1:, -1:] ** 2)
