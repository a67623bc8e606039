"""Measurements that share hidden causes: linear equations whose errors are correlated."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from exactpgm import _ancestral
from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.graphs.blocks import Block
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.inference.factors.factor import Array, Factor, Regression
from exactpgm.inference.factors.gaussian import GaussianFactor, Moments
from exactpgm.inference.sandwich import clusters_of, jackknife
from exactpgm.knowledge.rules import coded
from exactpgm.results.fits import Coefficient


@dataclass(frozen=True)
class Districts(GaussianFactor):
    """A block of an ancestral graph. `edges` are those that have a head in it.

    In standard units, `equations` times the parents and then the nodes gives the nodes' errors,
    whose covariance is `errors`.
    """

    edges: Graph
    equations: Array
    errors: Array

    def refitted(self, table: Table, budget: Budget) -> Factor | None:
        return fit_districts(table, self.block, self.edges)

    def coefficients(self) -> Iterator[Coefficient]:
        names, first = self.named((*self.measures, *self.block.nodes)), len(self.measures)
        moments, own = self.moments[()], names[first:]
        spreads = np.sqrt(moments.matrix.diagonal())
        slopes = [
            (i, j)
            for i, v in enumerate(own)
            for j, u in enumerate([*names, None])
            if u is None or u in self.edges.parents[v]
        ]
        pairs = [
            (i, j)
            for i, v in enumerate(own)
            for j, u in enumerate(own[: i + 1])
            if u == v or u in self.edges.neighbours[v]
        ]
        covariance = self._covariance(*np.transpose(slopes), *np.transpose(pairs))
        errors = np.sqrt(covariance.diagonal())
        of_slope = dict(zip(slopes, errors, strict=False))
        of_pair = dict(zip(pairs, errors[len(slopes) :], strict=True))
        shifts = np.append(-moments.centre / spreads, 1)
        for i, (node, spread) in enumerate(zip(own, spreads[first:], strict=True)):
            weights = np.array([shifts[j] * (at == i) for at, j in slopes] + [0] * len(pairs))
            noise = math.sqrt(self.errors[i, i])
            figures = [
                ("(intercept)", -self.equations[i] @ shifts[:-1], weights @ covariance @ weights),
                ("(noise sd)", noise, (of_pair[i, i] / 2 / noise) ** 2),
            ]
            for j, u in enumerate(names):
                if (i, j) in of_slope:
                    scale = 1 / spreads[j]
                    figures.append(
                        (u, -self.equations[i, j] * scale, (of_slope[i, j] * scale) ** 2)
                    )
            for j, (u, scale) in enumerate(zip(own, spreads[first:], strict=True)):
                if u in self.edges.neighbours[node]:
                    variance = (of_pair[max(i, j), min(i, j)] * scale) ** 2
                    figures.append((f"(covariance with {u})", self.errors[i, j] * scale, variance))
            for term, estimate, variance in figures[not isinstance(self.data, Table) :]:
                in_units = float(estimate * spread), float(math.sqrt(variance) * spread)
                yield Coefficient(node, "linear", (), None, term, *in_units)

    def _covariance(
        self,
        node: NDArray[np.intp],
        term: NDArray[np.intp],
        a: NDArray[np.intp],
        b: NDArray[np.intp],
    ) -> Array:
        """Of the slopes of `node` on `term`, and then of the errors' covariances at (a, b).

        The terms are the variables in standard units, and then 1. A table gets sandwich errors.
        """
        moments, precision = self.moments[()], np.asarray(np.linalg.inv(self.errors), float)
        spreads, half = np.sqrt(moments.matrix.diagonal()), np.where(a == b, 0.5, 1)
        weighted = precision @ np.pad(self.equations, ((0, 0), (0, 1)))

        def crossed(left: Array, right: Array) -> Array:
            return np.asarray(left[a][:, a] * right[b][:, b] + left[a][:, b] * right[b][:, a])

        def information(products: Array) -> Array:
            mixed, own = (weighted @ products).T[term], weighted @ products @ weighted.T
            across = (
                precision[node][:, a] * mixed[:, b] + precision[node][:, b] * mixed[:, a]
            ) * half
            inner = crossed(precision, own - products[-1, -1] * precision) + crossed(own, precision)
            outer = precision[node][:, node] * products[term][:, term]
            return np.block([[outer, across], [across.T, inner * np.outer(half, half)]])

        products = np.pad(moments.matrix / np.outer(spreads, spreads), (0, 1))
        products[-1, -1] = 1
        whole = information(moments.rows * products)
        if not isinstance(table := self.data, Table):
            return np.asarray(np.linalg.inv(whole))

        def derivatives(rows: NDArray[np.intp]) -> tuple[Array, Array]:
            seen = [table.columns[v].values[rows] for v in (*self.measures, *self.block.nodes)]
            terms = np.vstack(
                [((np.transpose(seen) - moments.centre) / spreads).T, np.ones(len(rows))]
            )
            pulls = weighted @ terms
            of_errors = half[:, None] * (pulls[a] * pulls[b] - precision[a, b][:, None])
            return np.vstack([pulls[node] * terms[term], of_errors]), information(terms @ terms.T)

        units = clusters_of(table)
        return jackknife(
            derivatives, whole, np.arange(table.rows) if units is None else units, Budget()
        )


def fit_districts(data: Data, block: Block, edges: Graph) -> Districts | None:
    """By maximum likelihood. None if the columns nearly determine each other."""
    variables, first = (*block.parents, *block.nodes), len(block.parents)
    moments = Moments.of(data, variables)
    if moments.root() is None:
        return None
    spreads, size = np.sqrt(moments.matrix.diagonal()), len(block.nodes)
    sample = moments.matrix / np.outer(spreads, spreads)
    place = {data.names[v]: at for at, v in enumerate(variables)}
    places = [place[v] for v in edges.nodes]
    equations, errors, gain = np.zeros((size, len(place))), np.zeros((size, size)), 0.0
    for district in (own for own in components(edges) if place[own[0]] >= first):
        nodes = sorted(edges.index[v] for v in district)
        fitted = _ancestral.fit(sample[np.ix_(places, places)], data.rows, coded(edges), nodes)
        if fitted is None:
            return None
        used, own = [places[v] for v in fitted[1]], [places[v] - first for v in nodes]
        cross = np.reshape(fitted[2], (len(own), -1))
        equations[np.ix_(own, used)] = np.linalg.solve(sample[np.ix_(used, used)], cross.T).T
        errors[np.ix_(own, own)] = np.linalg.inv(np.reshape(fitted[3], (len(own), -1)))
        gain += fitted[0]
    total = spreads[first:, None] * np.linalg.inv(equations[:, first:])
    slopes = -total @ equations[:, :first] / spreads[:first]
    intercepts = moments.centre[first:] - slopes @ moments.centre[:first]
    alone = -data.rows / 2 * float((np.log(2 * math.pi * spreads[first:] ** 2) + 1).sum())
    return Districts(
        *(data, block, alone + gain, 2 * size + len(edges.edges()), (), block.parents),
        {(): Regression(intercepts, slopes, total @ errors @ total.T)},
        {(): moments},
        *(edges, equations, errors),
    )
