"""The fitted distribution of one block given its parents: its parameters, and draws from it."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block
from exactpgm.scores.family_scores import covariance_of, family_likelihood, kinds_of
from exactpgm.scores.gaussian_blocks import fit_gaussian, gaussian_dimension
from exactpgm.scores.log_linear import fit_log_linear, log_linear_dimension, shape_of

_Array = NDArray[np.float64]
# The values drawn so far, by variable: numbers, or codes of levels.
Drawn = dict[int, NDArray[Any]]


@dataclass(frozen=True)
class Factor:
    data: Data
    block: Block
    log_likelihood: float
    dimension: float

    def draw(self, drawn: Drawn, rows: int, rng: np.random.Generator) -> None:
        """Add values of the block's nodes, given those of its parents."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        return {"nodes": self._named(self.block.nodes), "parents": self._named(self.block.parents)}

    def _named(self, variables: tuple[int, ...]) -> list[str]:
        return [self.data.names[v] for v in variables]


@dataclass(frozen=True)
class DiscreteFactor(Factor):
    """The logarithm of a table for each clique. A single node's table holds its probabilities."""

    data: Table
    potentials: list[_Array]

    def probabilities(self) -> _Array:
        """A single node's table, with an axis for each parent and a last one for the node."""
        axis = self.block.cliques[0].index(self.block.nodes[0])
        return np.moveaxis(np.exp(self.potentials[0]), axis, -1)

    def draw(self, drawn: Drawn, rows: int, rng: np.random.Generator) -> None:
        nodes, parents = self.block.nodes, self.block.parents
        shape = shape_of(self.data, nodes)
        grids = dict(zip(nodes, np.indices(shape, sparse=True), strict=True))
        cells = np.empty(rows, np.int64)
        for case, members in _groups([drawn[u] for u in parents], rows):
            codes: dict[int, Any] = {**grids, **dict(zip(parents, case, strict=True))}
            logs = np.zeros(shape)
            for clique, potential in zip(self.block.cliques, self.potentials, strict=True):
                logs += potential[tuple(codes[v] for v in clique)]
            weights = np.exp(logs - logs.max()) if logs.max() > -math.inf else np.ones(shape)
            cells[members] = rng.choice(logs.size, len(members), p=weights.ravel() / weights.sum())
        drawn.update(zip(nodes, np.unravel_index(cells, shape), strict=True))

    def to_dict(self) -> dict[str, Any]:
        if len(self.block.nodes) == 1:
            return {**super().to_dict(), "probabilities": self.probabilities().tolist()}
        potentials = [
            {"variables": self._named(clique), "values": np.exp(logs - logs.max()).tolist()}
            for clique, logs in zip(self.block.cliques, self.potentials, strict=True)
        ]
        return {**super().to_dict(), "potentials": potentials}


@dataclass(frozen=True)
class Regression:
    """The nodes are `intercepts + coefficients @ continuous parents`, plus Gaussian noise."""

    intercepts: _Array
    coefficients: _Array
    covariance: _Array


@dataclass(frozen=True)
class GaussianFactor(Factor):
    """A regression for each configuration of the discrete parents, which are the `switches`."""

    switches: tuple[int, ...]
    measures: tuple[int, ...]
    regressions: dict[tuple[int, ...], Regression]

    def draw(self, drawn: Drawn, rows: int, rng: np.random.Generator) -> None:
        inputs = np.array([drawn[u] for u in self.measures]).reshape(-1, rows).T
        values = rng.standard_normal((rows, len(self.block.nodes)))
        for case, members in _groups([drawn[u] for u in self.switches], rows):
            model = self.regressions[case]
            noise = values[members] @ np.linalg.cholesky(model.covariance).T
            values[members] = model.intercepts + inputs[members] @ model.coefficients.T + noise
        drawn.update(zip(self.block.nodes, values.T, strict=True))

    def to_dict(self) -> dict[str, Any]:
        columns = self.data.columns if isinstance(self.data, Table) else ()
        regressions = [
            {
                "given": {
                    columns[u].name: columns[u].levels[code]
                    for u, code in zip(self.switches, case, strict=True)
                },
                "on": self._named(self.measures),
                **{name: array.tolist() for name, array in vars(model).items()},
            }
            for case, model in self.regressions.items()
        ]
        return {**super().to_dict(), "regressions": regressions}


def fit_factor(data: Data, block: Block, budget: Budget) -> Factor:
    """Raises InputError if the likelihood has no maximum."""
    budget.check()
    if isinstance(data, Table) and data.columns[block.nodes[0]].kind == "discrete":
        return fit_discrete(data, block, budget)
    if len(block.nodes) == 1:
        log_likelihood, dimension = family_likelihood(data, block.nodes[0], block.parents)
        if log_likelihood > -math.inf:
            return GaussianFactor(
                data, block, log_likelihood, dimension, *_regressions(data, block)
            )
    elif fitted := fit_gaussian(data, block, budget):
        intercepts = means(data, block.nodes) - fitted.coefficients @ means(data, block.parents)
        models = {tuple[int, ...](): Regression(intercepts, fitted.coefficients, fitted.covariance)}
        dimension = gaussian_dimension(block)
        return GaussianFactor(
            data, block, fitted.log_likelihood, dimension, (), block.parents, models
        )
    names = ", ".join(repr(data.names[v]) for v in (*block.nodes, *block.parents))
    raise InputError(
        f"the graph has no best fit: among {names} there are too few rows, or one column "
        "determines another exactly, in the whole table or in one group of the discrete ones"
    )


def fit_discrete(table: Table, block: Block, budget: Budget) -> DiscreteFactor:
    if len(block.nodes) > 1:
        log_likelihood, potentials = fit_log_linear(table, block, budget)
        dimension = log_linear_dimension(table, block)
        return DiscreteFactor(table, block, log_likelihood, dimension, potentials)
    (node,), (family,) = block.nodes, block.cliques
    counts = np.zeros(shape_of(table, family))
    np.add.at(counts, tuple(table.columns[v].values for v in family), 1)
    axis = family.index(node)
    counts += counts.sum(axis, keepdims=True) == 0
    with np.errstate(divide="ignore"):
        potential = np.log(counts / counts.sum(axis, keepdims=True))
    return DiscreteFactor(table, block, *family_likelihood(table, node, block.parents), [potential])


def means(data: Data, variables: tuple[int, ...]) -> _Array:
    """The sample means. A covariance matrix has none, and they are taken as 0."""
    return np.array(
        [data.columns[v].values.mean() if isinstance(data, Table) else 0.0 for v in variables]
    )


def _regressions(
    data: Data, block: Block
) -> tuple[tuple[int, ...], tuple[int, ...], dict[tuple[int, ...], Regression]]:
    """A single node's regressions. A configuration with no rows gets that of all the rows."""
    kinds = kinds_of(data)
    switches = tuple(u for u in block.parents if kinds[u] == "discrete")
    measures = tuple(u for u in block.parents if kinds[u] == "continuous")
    family = (*measures, *block.nodes)
    pooled = _regression(means(data, family), covariance_of(data, family) * (1 - 1 / data.rows))
    if not switches:
        return switches, measures, {(): pooled}
    assert isinstance(data, Table)
    models = dict.fromkeys(product(*map(range, shape_of(data, switches))), pooled)
    values = np.array([data.columns[v].values for v in family])
    for case, members in _groups([data.columns[u].values for u in switches], data.rows):
        own = values[:, members]
        models[case] = _regression(own.mean(axis=1), np.atleast_2d(np.cov(own, bias=True)))
    return switches, measures, models


def _regression(centre: _Array, moments: _Array) -> Regression:
    """Of the last variable on the others."""
    spreads = np.sqrt(moments.diagonal())
    root = np.linalg.cholesky(moments / np.outer(spreads, spreads))
    slopes = np.linalg.solve(root[:-1, :-1].T, root[-1, :-1]) * spreads[-1] / spreads[:-1]
    variance = (root[-1:, -1:] * spreads[-1]) ** 2
    return Regression(centre[-1:] - slopes @ centre[:-1], slopes[None, :], variance)


def _groups(
    columns: list[NDArray[Any]], rows: int
) -> list[tuple[tuple[int, ...], NDArray[np.int64]]]:
    """Each configuration of these codes that occurs, with its rows."""
    if not columns:
        return [((), np.arange(rows))]
    order = np.lexsort(columns)
    changes = np.flatnonzero(np.diff(np.array(columns)[:, order]).any(axis=0)) + 1
    return [(tuple(int(c[own[0]]) for c in columns), own) for own in np.split(order, changes)]
