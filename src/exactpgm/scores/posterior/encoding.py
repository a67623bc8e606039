"""A table as the posterior score sees it: each column is a few features, or is tabled."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import cast

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers, by_rows
from exactpgm.data.table import unset_rows_by_group
from exactpgm.scores.gaussian import Matrix, regression_terms
from exactpgm.scores.interventions import parentless_terms
from exactpgm.scores.orders import Effort, Parents, search_orders, states_of
from exactpgm.scores.posterior.cells import Cells
from exactpgm.scores.posterior.curves import Curves, Term
from exactpgm.scores.posterior.factors import Factors
from exactpgm.scores.posterior.wide import Products, search_candidates
from exactpgm.scores.priors import PRIORS
from exactpgm.scores.registry import DEFAULT_SCORE

FEWEST_ROWS = DEFAULT_SCORE.fewest_rows
# Added to each variance, so that no columns determine each other.
LEAST_NOISE = 1e-7
_ROWS_A_PARAMETER = 4
_WORK_OF_A_PILOT = 2e9


def parameter_penalty(rows: int) -> float:
    """The contrasts of one edge are seldom all large, so they cost less than BIC asks."""
    return max(1.0, math.log(rows) / 5)


def edge_penalty(rows: int, columns: int, coarseness: float = 0, curvedness: float = 0) -> float:
    """With it, an edge's first parameter costs what BIC asks.

    Coarse scales make correlations noisier, and an edge must beat that too. With few rows, the best
    of many chance gains is far larger than the theory for many rows expects. Where
    families have curves, an edge is the best of about `columns` more ways to bend and to combine.
    """
    chances = max(0.0, 10 / rows - 0.1) + curvedness
    noise = coarseness * math.log(rows) + chances * math.log(max(columns, 1))
    return max(0.0, math.log(rows) / 2 - parameter_penalty(rows)) + noise


@dataclass(frozen=True, eq=False)
class Encoding:
    """`widths` counts each variable's features, and is 0 for one that has `codes` instead.

    `matrix` is the features' covariance, in which each variable's own block is the identity.
    `values` holds them row by row, centred. It is needed only beside tabled variables, and in
    experiments. There `set_rows` marks, for each variable, the rows on which it was set.
    `coarseness` grows with the share of variance that ordered levels round away. `curves` is None
    if every relation is straight, or if it `lacks_curves` that it may need.
    """

    rows: int
    widths: tuple[int, ...]
    matrix: Matrix
    values: Numbers
    codes: tuple[NDArray[np.int32] | None, ...]
    coarseness: float = 0
    set_rows: tuple[NDArray[np.bool_] | None, ...] = ()
    curves: Curves | None = None
    lacks_curves: bool = False
    # The share of a pilot's children that have a curve or a product.
    curvedness: float = 0
    # The names of the columns whose values at a limit were drawn from behind it.
    cut_off: tuple[str, ...] = ()
    # None if none were sought. All the above is what they leave.
    factors: Factors | None = None

    @cached_property
    def arities(self) -> list[int]:
        return [0 if own is None else int(own.max()) + 1 for own in self.codes]

    @cached_property
    def starts(self) -> list[int]:
        starts: list[int] = np.cumsum([0, *self.widths]).tolist()
        return starts

    @property
    def factor_count(self) -> int:
        return len(self.factors.strengths) if self.factors else 0

    @property
    def is_wide(self) -> bool:
        """If so, `matrix` only stands for an array: see `Products`."""
        return isinstance(self.matrix, Products)

    def with_wide_values(self, values: Numbers) -> "Encoding":
        """With no array for their covariance."""
        products = Products(np.asarray(values), self.widths)
        return replace(self, values=products.lines.T, matrix=cast(Matrix, products))

    @property
    def most_width(self) -> int:
        """Among many columns, some always fit a few rows almost perfectly."""
        return max(3, self.rows // _ROWS_A_PARAMETER + 1)

    def features(self, variables: Iterable[int]) -> list[int]:
        return [x for v in variables for x in range(self.starts[v], self.starts[v + 1])]

    def among(self, variables: Iterable[int]) -> Matrix:
        features = self.features(variables)
        if len(features) == len(self.matrix) and features == sorted(features) and not self.is_wide:
            return self.matrix
        return self.matrix[np.ix_(features, features)]

    def tabled(self, variables: Iterable[int]) -> NDArray[np.int32]:
        rows = [own for v in variables if (own := self.codes[v]) is not None]
        return np.array(rows, np.int32).reshape(len(rows), self.rows if rows else 0)

    @cached_property
    def cells(self) -> Cells:
        """Of the tabled variables, in their order."""
        return Cells.of([own for own in self.codes if own is not None], self.values)

    def reordered(self, variables: Sequence[int], rows: NDArray[np.intp]) -> "Encoding":
        values, features = self.values, self.features(variables)
        moved = replace(
            self,
            widths=tuple(self.widths[v] for v in variables),
            matrix=self.matrix if self.is_wide else self.among(variables),
            values=by_rows(len(rows), lambda part: values[rows[part]][:, features]),
            codes=tuple(own if (own := self.codes[v]) is None else own[rows] for v in variables),
            curves=self.curves and self.curves.reordered(variables),
            factors=self.factors and self.factors.reordered(variables),
        )
        return moved.with_wide_values(moved.values) if self.is_wide else moved

    def is_scored(self, v: int) -> NDArray[np.bool_]:
        marks = self.set_rows[v] if self.set_rows else None
        return np.ones(self.rows, bool) if marks is None else ~marks

    @cached_property
    def unseen(self) -> Matrix:
        values = np.asarray(self.values)
        return self.matrix - values.T @ values / self.rows

    def on_rows(self, rows: NDArray[np.intp]) -> "Encoding":
        """The same features, standardised on these rows. Noise and imputation's doubt stay."""
        values = self.values[rows]
        values -= values.mean(axis=0)
        matrix = values.T @ values / len(rows) + self.unseen
        codes = tuple(
            own if own is None else np.unique(own[rows], return_inverse=True)[1].astype(np.int32)
            for own in self.codes
        )
        part = self.whitened(values if any(self.arities) else values[:0], matrix)
        return replace(part, rows=len(rows), codes=codes, set_rows=())

    def whitened(self, values: Matrix, matrix: Matrix) -> "Encoding":
        """With these features and their covariance, scaled to make each own block the identity."""
        whitening = np.zeros_like(matrix)
        for start, end in pairwise(self.starts):
            own = slice(start, end)
            whitening[own, own] = np.linalg.inv(np.linalg.cholesky(matrix[own, own]))
        matrix = whitening @ matrix @ whitening.T
        np.fill_diagonal(matrix, 1)
        return replace(self, values=values @ whitening.T, matrix=(matrix + matrix.T) / 2)

    def terms(self, variables: Sequence[int], penalty: float) -> _scoring.Terms:
        straight = self.straight_terms(variables, penalty)
        return self.curves.added_to(straight, variables) if self.curves else straight

    def straight_terms(self, variables: Sequence[int], penalty: float) -> _scoring.Terms:
        widths, arities = [self.widths[v] for v in variables], [self.arities[v] for v in variables]
        matrix = self.among(variables)
        if set(widths) <= {1}:
            return regression_terms(matrix, matrix[:0], self.rows, penalty, 0, self.most_width)
        tables, sums, codes, counts = None, matrix[:0], np.empty(0, np.int32), np.empty(0, np.uint8)
        if counted := [arity for arity in arities if arity]:
            places, cells = np.cumsum(np.sign(self.arities)) - 1, self.cells
            codes, counts = (
                cells.codes[[places[v] for v in variables if self.arities[v]]],
                cells.counts,
            )
            formula = _scoring.Formula.PENALISED
            tables = _scoring.discrete_terms(codes, counted, formula, penalty, counts)
            if not any(widths):
                return tables
            sums = np.ascontiguousarray(cells.sums[self.features(variables)].T)
        return _scoring.feature_terms(
            widths,
            arities,
            matrix,
            sums,
            codes,
            counts,
            self.rows,
            penalty,
            self.most_width,
            tables,
        )

    def pilot_terms(self, variables: Sequence[int]) -> _scoring.Terms:
        """Under the default prior, so that no option changes how the columns are encoded."""
        terms = self.terms(variables, parameter_penalty(self.rows))
        terms.edge_cost = threshold(self.rows, len(self.widths)) - parameter_penalty(self.rows)
        return terms

    def gain(self, child: int, parents: Collection[int], more: Collection[int]) -> float:
        """What the child's family gains by more parents, in a pilot."""
        terms = self.pilot_terms([child, *parents, *more])
        places = range(1, 1 + len(parents) + len(more))
        return terms.family(0, places) - terms.family(0, places[: len(parents)])

    def kept(self, child: int, parents: Sequence[int]) -> list[Term]:
        """The terms that pay for themselves in this family."""
        return self.curves.kept(child, parents) if self.curves else []

    def value(self, network: Parents) -> float:
        return math.fsum(self.gain(v, (), own) for v, own in enumerate(network) if own)

    def pilot(
        self,
        budget: Budget,
        start: Parents | None = None,
        allowed: NDArray[np.bool_] | None = None,
        patience: int = 0,
    ) -> Parents:
        """A quickly found network. A variable with neither features nor codes has no edges.

        In `allowed`, rows are children and columns are the parents that they may have.
        """
        if self.is_wide:
            found = search_candidates(self, self.pilot_terms, start, Effort(0), budget)
            budget.check()
            return found.parents
        used = [v for v, width in enumerate(self.widths) if width or self.arities[v]]
        place = {v: place for place, v in enumerate(used)}
        start = start and [[place[u] for u in start[v]] for v in used]
        terms = [self.pilot_terms(used)] * len(used)
        for children, rows in unset_rows_by_group(self.set_rows):
            budget.check()
            is_scored = len(rows) >= FEWEST_ROWS
            part = (
                self.on_rows(rows).pilot_terms(used) if is_scored else parentless_terms(len(used))
            )
            for v in place.keys() & children:
                terms[place[v]] = part
        rules = None
        if allowed is not None:
            states = states_of(allowed[np.ix_(used, used)])
            rules = states, np.full(len(used), len(used), np.int32)
        # The first descent needs most of the work, and a pilot with patience starts after one.
        work = _WORK_OF_A_PILOT / (10 if patience else 1)
        found = search_orders(terms, Effort(patience, work), budget, rules, start)
        budget.check()
        parents: Parents = [[] for _ in self.widths]
        for v, own in zip(used, found.parents, strict=True):
            parents[v] = [used[u] for u in own]
        return parents


def threshold(rows: int, columns: int) -> float:
    """The log-likelihood that an edge of one parameter must gain, under the default prior."""
    return parameter_penalty(rows) + edge_penalty(rows, columns) + PRIORS["sparse"](columns).edge
