"""Categories given categories, with every interaction that the graph allows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Sampling, Table
from exactpgm.graphs.blocks import Block
from exactpgm.inference.factors.factor import (
    Array,
    Categorical,
    Factor,
    Values,
    finite,
    groups,
    values_of,
)
from exactpgm.inference.sandwich import clusters_of, sampling_in
from exactpgm.results.fits import Coefficient
from exactpgm.scores.log_linear import fit_log_linear, log_linear_dimension, shape_of

_MOST_WORK_FOR_ERRORS = 10**10


@dataclass(frozen=True)
class TableFactor(Factor):
    """The logarithm of a table for each clique. A single node's table holds its probabilities."""

    data: Table
    potentials: list[Array]

    def tabulated(self) -> Array:
        if len(self.block.nodes) > 1:
            return super().tabulated()
        axis = self.block.cliques[0].index(self.block.nodes[0])
        return np.moveaxis(np.exp(self.potentials[0]), axis, -1)

    def conditional(self, node: int, values: Values, rows: int) -> Categorical:
        levels = np.arange(len(self.data.columns[node].levels))[:, None]
        logs = self._logs({**values, node: levels})
        return Categorical.proportional_to(np.broadcast_to(logs, (len(levels), rows)))

    def log_density(self, values: Values, rows: int) -> Array:
        if len(self.block.nodes) == 1:
            return self._logs(values)
        logs = np.empty(rows)
        for members, of_states in self._by_parents(values, rows):
            logs[members] = of_states[tuple(values[v][members] for v in self.block.nodes)]
        return logs

    def draw(self, values: Values, rows: int, rng: np.random.Generator) -> None:
        cells = np.empty(rows, np.int64)
        for members, logs in self._by_parents(values, rows):
            cells[members] = rng.choice(logs.size, len(members), p=np.exp(logs).ravel())
        nodes = self.block.nodes
        values.update(zip(nodes, np.unravel_index(cells, shape_of(self.data, nodes)), strict=True))

    def coefficients(self) -> Iterator[Coefficient]:
        if len(self.block.nodes) > 1:
            yield from self._log_odds_ratios()
            return
        column, parents = self.data.columns[self.block.nodes[0]], self.block.parents
        table, sampling = (
            self.tabulated(),
            sampling_in(self.data),
        )
        cases = groups([self.data.columns[u].values for u in parents], self.data.rows)
        for case, members in sorted(cases, key=lambda pair: pair[0]):
            group = self.group(parents, case)
            errors = _errors_of_shares(table[case], column.values[members], sampling.take(members))
            for level, share, error in zip(
                column.levels, table[case].tolist(), errors, strict=True
            ):
                yield Coefficient(column.name, "table", group, level, "(probability)", share, error)

    def refitted(self, table: Table, budget: Budget) -> Factor:
        return fit_table(table, self.block, budget)

    def to_dict(self) -> dict[str, Any]:
        if len(self.block.nodes) == 1:
            return {**super().to_dict(), "probabilities": self.tabulated().tolist()}
        potentials = [
            {"variables": self.named(clique), "values": np.exp(logs - logs.max()).tolist()}
            for clique, logs in zip(self.block.cliques, self.potentials, strict=True)
        ]
        return {**super().to_dict(), "potentials": potentials}

    def _logs(self, codes: Mapping[int, Any]) -> Array:
        pairs = zip(self.block.cliques, self.potentials, strict=True)
        return np.asarray(sum(logs[tuple(codes[v] for v in clique)] for clique, logs in pairs))

    def _by_parents(self, values: Values, rows: int) -> Iterator[tuple[Any, Array]]:
        """The rows of each configuration of the parents, and the nodes' log probabilities there."""
        nodes, parents = self.block.nodes, self.block.parents
        shape = shape_of(self.data, nodes)
        grids = dict(zip(nodes, np.indices(shape, sparse=True), strict=True))
        for case, members in groups([values[u] for u in parents], rows):
            logs = self._logs({**grids, **dict(zip(parents, case, strict=True))})
            yield members, Categorical.proportional_to(logs.reshape(-1, 1)).logs.reshape(shape)

    def _log_odds_ratios(self) -> Iterator[Coefficient]:
        """The terms of the log-linear model, in which the first levels have none."""
        terms = self._terms()
        first = dict.fromkeys(self.variables, 0)
        for term, error in zip(terms, self._errors(terms), strict=True):
            with np.errstate(invalid="ignore"):
                estimate = sum(
                    (-1) ** (len(term) - size) * self._logs(first | dict(part))
                    for size in range(len(term) + 1)
                    for part in combinations(term.items(), size)
                )
            (node, outcome), *others = self.group(list(term), list(term.values()))
            label = " & ".join(map("=".join, others)) or "(intercept)"
            known = finite(estimate)
            error = finite(error) if known is not None else None
            yield Coefficient(node, "log-linear", (), outcome, label, known, error)

    def _terms(self) -> list[dict[int, int]]:
        place = {v: place for place, v in enumerate(self.variables)}
        complete = {
            part
            for clique in self.block.cliques
            for size in range(1, len(clique) + 1)
            for part in combinations(sorted(clique, key=place.__getitem__), size)
            if part[0] in self.block.nodes
        }
        return [
            dict(zip(part, codes, strict=True))
            for part in sorted(complete, key=lambda part: (part[0], len(part), part))
            for codes in product(*(range(1, size) for size in shape_of(self.data, part)))
        ]

    def _errors(self, terms: list[dict[int, int]]) -> list[Any]:
        """From the information matrix, which is summed over every state of the block."""
        observed, nodes = values_of(self.data), self.block.nodes
        states = math.prod(shape_of(self.data, nodes))
        strata = len(groups([observed[u] for u in self.block.parents], self.data.rows))
        work = len(terms) * max(len(terms), 200) * states * strata
        if work > _MOST_WORK_FOR_ERRORS or clusters_of(self.data) is not None:
            return [math.nan] * len(terms)
        information = 1e-9 * np.eye(len(terms))
        grids = np.indices(shape_of(self.data, nodes)).reshape(len(nodes), -1)
        for members, logs in self._by_parents(observed, self.data.rows):
            codes = {u: np.full(states, observed[u][members[0]]) for u in self.block.parents}
            codes.update(zip(nodes, grids, strict=True))
            design = np.array([np.all([codes[v] == c for v, c in t.items()], 0) for t in terms])
            shares = np.exp(logs).ravel()
            centred = design - (design @ shares)[:, None]
            information += len(members) * (centred * shares) @ centred.T
        return list(np.sqrt(np.linalg.inv(information).diagonal()))


def _errors_of_shares(shares: Array, codes: NDArray[Any], sampling: Sampling) -> list[float | None]:
    """Binomial, or else by leaving out each cluster or weighted row."""
    if sampling.is_simple:
        return list(np.sqrt(shares * (1 - shares) / len(codes)).tolist())
    units = np.arange(len(codes)) if sampling.clusters is None else sampling.clusters
    if not units.any():
        return [None] * len(shares)
    weights = np.ones(len(codes)) if sampling.weights is None else sampling.weights
    left = weights.sum() - np.bincount(units, weights)
    changes = (
        np.bincount(units, weights * ((codes == k) - p)) / left for k, p in enumerate(shares)
    )
    return [math.sqrt(own @ own * (1 - 1 / len(left))) for own in changes]


def fit_table(table: Table, block: Block, budget: Budget) -> TableFactor:
    """For a single node, a configuration of the parents that no row has gets a uniform table."""
    dimension = round(log_linear_dimension(table, block))
    if len(block.nodes) > 1:
        log_likelihood, potentials = fit_log_linear(table, block, budget)
        return TableFactor(table, block, log_likelihood, dimension, potentials)
    (node,), (family,) = block.nodes, block.cliques
    shape = shape_of(table, family)
    cells = np.ravel_multi_index([table.columns[v].values for v in family], shape)
    counts = np.bincount(cells, table.sampling.weights, math.prod(shape)).reshape(shape)
    axis = family.index(node)
    filled = counts + (counts.sum(axis, keepdims=True) == 0)
    with np.errstate(divide="ignore"):
        logs = np.log(filled / filled.sum(axis, keepdims=True))
    return TableFactor(
        table, block, float(counts[counts > 0] @ logs[counts > 0]), dimension, [logs]
    )
