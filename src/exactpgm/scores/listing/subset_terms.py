"""A table and a score, in the form that the compiled scorer takes.

Continuous columns are standardised, so no pruning depends on their units. What the units add to a
score is the same for all parent sets of a child, and is kept in `offsets`.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.data.table import Covariance, Table
from exactpgm.scores.family_scores import parameter_price
from exactpgm.scores.local_scores import TableScore

# Below this eigenvalue an inverse is too inexact to bound a score.
_WELL_CONDITIONED = 1e-6
# Rows are reduced in blocks of about this many operations, so that a limit is noticed.
_BLOCK_WORK = 3 * 10**8
_Matrix = NDArray[np.float64]


class SubsetTerms:
    """Builds the compiled terms of any list of the variables."""

    def __init__(self, source: TableScore, budget: Budget) -> None:
        self.source, self.budget = source, budget
        data, size = source.data, len(source.names)
        self.columns = data.columns if isinstance(data, Table) else ()
        self.arities = [len(column.levels) for column in self.columns] or [0] * size
        self.continuous = [v for v in range(size) if not self.arities[v]]
        variances = (
            data.matrix.diagonal() * (1 - 1 / data.rows)
            if isinstance(data, Covariance)
            else np.array([self.columns[v].values.var() for v in self.continuous])
        )
        self.offsets = np.zeros(size)
        if source.score != "bge":
            self.offsets[self.continuous] = -data.rows / 2 * (np.log(2 * math.pi * variances) + 1)

    @cached_property
    def effort(self) -> list[int]:
        """For each variable, the rows that it moves when it splits a partition."""
        rows = self.source.data.rows
        return [
            rows - int(np.bincount(self.columns[v].values).max()) if arity else 0
            for v, arity in enumerate(self.arities)
        ]

    def working_memory(self) -> int:
        """The bytes that the terms of all the variables and their cursors need, roughly."""
        rows, size = self.source.data.rows, len(self.arities)
        if len(self.continuous) == size:
            return 8 * size * (8 * size + (rows if self.columns else 0))
        shared = 8 * size + sum(arity for arity in self.arities if arity <= 32)
        return rows * (
            shared
            + 24 * len(self.continuous)
            + self.budget.threads * (64 + 16 * len(self.continuous))
        )

    def of(self, variables: Sequence[int]) -> _scoring.Terms:
        """The terms in which variable i is `variables[i]`."""
        if len(self.continuous) == len(self.arities):
            return self._gaussian(variables)
        score, rows = self.source.score, self.source.data.rows
        arities = [self.arities[v] for v in variables]
        discrete = [self.columns[v].values for v in variables if self.arities[v]]
        codes = np.array(discrete, np.int32).reshape(-1, rows)
        price = parameter_price(self.source)
        if not all(arities):
            values = self._standardised([v for v in variables if not self.arities[v]])
            return _scoring.mixed_terms(codes, values, arities, price)
        if score in ("bic", "aic"):
            return _scoring.discrete_terms(codes, arities, _scoring.Formula.PENALISED, price)
        formula = _scoring.Formula.BDEU if score == "bdeu" else _scoring.Formula.K2
        return _scoring.discrete_terms(codes, arities, formula, self.source.ess)

    def _standardised(self, variables: Sequence[int]) -> _Matrix:
        values = np.column_stack([self.columns[v].values for v in variables])
        values -= values.mean(axis=0)
        values /= np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
        return values

    @cached_property
    def root(self) -> _Matrix:
        """A few rows whose sums of products are the correlations, or under BGe the posterior."""
        data, size = self.source.data, len(self.arities)
        if isinstance(data, Covariance):
            spreads = np.sqrt(data.matrix.diagonal())
            eigenvalues, vectors = np.linalg.eigh(data.matrix / np.outer(spreads, spreads))
            root: _Matrix = (vectors * np.sqrt(eigenvalues.clip(0))).T
        else:
            values, root = self._standardised(self.continuous), np.empty((0, size))
            step = max(size, _BLOCK_WORK // size**2)
            for start in range(0, data.rows, step):
                if start:
                    self.budget.check()
                stacked = np.vstack([root, values[start : start + step] / math.sqrt(data.rows)])
                root = np.asarray(np.linalg.qr(stacked, mode="r"))
        if self.source.score == "bge":
            return np.vstack([root * math.sqrt(data.rows - 1), np.eye(size) / math.sqrt(2)])
        return root

    def _gaussian(self, variables: Sequence[int]) -> _scoring.Terms:
        rows, sizes = self.source.data.rows, range(len(variables) + 1)
        root = np.ascontiguousarray(self.root[:, variables])
        matrix = root.T @ root
        tops = np.full(len(variables), math.inf)
        if self.source.score == "bge":
            steps = (_bge_step(rows, size) for size in sizes[1:])
            slopes = [(rows + size + 2) / 2 for size in sizes]
            return _scoring.gaussian_terms(matrix, root, [0, *accumulate(steps)], slopes, tops, 0)
        price = parameter_price(self.source)
        constants = [-price * size * (size + 3) / 2 if size < rows else -math.inf for size in sizes]
        if len(variables) < min(rows, 200) and np.linalg.eigvalsh(matrix)[0] > _WELL_CONDITIONED:
            # No parents fit a child better than all the other variables do.
            tops = rows / 2 * (np.log(np.linalg.inv(matrix).diagonal()) + 1e-6) - 2 * price
        return _scoring.gaussian_terms(
            matrix, root, constants, [rows / 2] * len(sizes), tops, price
        )


def _bge_step(rows: int, size: int) -> float:
    """What the last of `size` variables adds to the part of BGe that is free of the data."""
    gammas = math.lgamma((rows + size + 2) / 2) - math.lgamma((size + 2) / 2)
    return (
        gammas - (math.log(rows + 1) + rows * math.log(math.pi) + (2 * size + 1) * math.log(2)) / 2
    )
