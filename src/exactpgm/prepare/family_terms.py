"""The features of curves and products on some rows, and their covariances."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers, is_long, mapped, parts_of
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.table import unset_rows_by_group
from exactpgm.prepare.densities import MOST_ROWS, some_rows
from exactpgm.prepare.features import encoded, side_by_side, widths_of
from exactpgm.prepare.forms import ORDERED, Columns
from exactpgm.prepare.splines import FARTHEST, Spline
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.posterior.curves import Curves, Lines, Offer, Term
from exactpgm.scores.posterior.encoding import (
    FEWEST_ROWS,
    Encoding,
    edge_penalty,
    parameter_penalty,
)

Rows = NDArray[np.intp] | slice
# Where each degree's features start among a spline's: a bend, a wave, and finer detail.
_SPLINE_STARTS = (0, 1, 3, 6)
CURVE_DEGREES, PRODUCT_DEGREES = range(3), range(2)
# In standard deviations. A factor of a product levels off here, so no term rests on a few rows.
_FACTOR_LIMIT = 2
# Added to each term's variance, so that none is determined by others.
_RIDGE = 1e-5
# A skewed column's spline can have a variance of 1e6, whose round-off would show in the score.
_RELATIVE_RIDGE = 1e-7
_MOST_PARENTS_PAIRED = 5


def pairs_to_try(parents: Sequence[int]) -> Iterable[tuple[int, int]]:
    """For products. A large family has too many."""
    return combinations(parents, 2) if len(parents) <= _MOST_PARENTS_PAIRED else ()


class FamilyTerms:
    """The lines of all the columns on some rows, and any term of them. A missing value gives 0.

    `encoding` has the lines alone. Its `rows` are what these rows are worth as evidence.
    """

    def __init__(self, columns: Columns, rows: Rows, worth: float, budget: Budget) -> None:
        self._columns, self._rows, self._budget = columns, rows, budget
        self._observed = cache(self._observed_curve)
        self._features = features = (
            columns.features if isinstance(rows, slice) else [own[rows] for own in columns.features]
        )
        values = _centred(features)
        self.count, self.size = len(values), len(features)
        self.encoding = replace(
            encoded(values, widths_of(features), columns.noise(), budget),
            rows=max(FEWEST_ROWS, round(worth * self.count)),
            set_rows=tuple(own if own is None else own[rows] for own in columns.set_rows()),
        )
        self._spline, self.factor = cache(self._made_spline), cache(self._made_factor)
        self.line = cache(self._line)
        self._curve, self.width = cache(self._curve_on), cache(self._width)
        self._whole, self._on_none = (self.on_rows(_same(own)) for own in (slice(None), slice(0)))
        self._offered: dict[int, Offer] = {}

    def _line(self, v: int) -> Numbers:
        whole = self.encoding
        if not is_long(self.count):
            return whole.values[:, whole.starts[v] : whole.starts[v + 1]]
        # Alone, a column is scaled as it is among the others, and its rows are quicker to make.
        own, noise = slice(v, v + 1), self._columns.noise()
        return encoded(
            _centred(self._features[own]), whole.widths[own], noise[own], self._budget
        ).values

    def numbers(self, v: int) -> Matrix:
        """The column's own values, or the places of its levels."""
        return self._columns.table.columns[v].numbers[self._rows]

    def is_ordered(self, v: int) -> bool:
        return self._columns.forms[v] in ORDERED

    def may_have(self, child: int, term: Term) -> bool:
        """Among columns with levels, only unordered parents have a product."""
        columns, forms = self._columns.table.columns, self._columns.forms
        members = child, term.first, term.second
        has_order = term.is_product and any(map(self.is_ordered, term.parents))
        if child in term.parents or (has_order and all(columns[v].levels for v in members)):
            return False
        # A curve of a censored time shows how long its row was followed, and short follow-up
        # flattens every slope on it. Neither says anything of the event.
        if any(columns[v].follow_up for v in members[not term.is_product :]):
            return False
        is_in_cells = all(forms[v] == "table" for v in term.parents)
        return all(self.encoding.widths[v] for v in members) and not is_in_cells

    def possible(self, listed: Sequence[Collection[Term]]) -> list[list[Term]]:
        """Those of each child's terms that it may have."""
        return [
            [t for t in own if self.allowed[child, t.first] and self.may_have(child, t)]
            for child, own in enumerate(listed)
        ]

    def _width(self, term: Term) -> int:
        return len(self._on_none.pairs(term))

    def cost(self, child: int, width: int, rows: int | None = None) -> float:
        """A term is charged for its evidence as an edge is, and for its parameters."""
        rows = rows or self.encoding.rows
        parameters = width * self.encoding.widths[child]
        return edge_penalty(rows, self.size) + parameter_penalty(rows) * parameters

    def of(self, term: Term) -> Matrix:
        """Its features, which are not centred."""
        return self._whole.features([term]).T

    def on_rows(self, rows_of: Callable[[int], Rows]) -> "_TermsOnRows":
        """With each parent on rows of its own."""

        def curve(v: int) -> Matrix:
            rows = rows_of(v)
            return self._curve_on(v, rows) if self.count > MOST_ROWS else self._curve(v)[rows]

        return _TermsOnRows(curve, lambda v: self.factor(v)[rows_of(v)], self._spline)

    def design(self, parents: Iterable[int], terms: Iterable[Term]) -> Matrix:
        lines = [np.ones((1, self.count)), *(self.line(u)[:].T for u in parents)]
        return self._whole.features(terms, lines).T

    def scored_rows(self, child: int) -> Rows:
        marks = self.encoding.set_rows[child]
        return slice(None) if marks is None else np.flatnonzero(~marks)

    @cached_property
    def allowed(self) -> NDArray[np.bool_]:
        """Rows are children, and columns the parents that the design leaves them."""
        table, has_lines = self._columns.table, np.array(self.encoding.widths) > 0
        is_child = has_lines & ~np.isin(table.names, table.given)
        for v, marks in enumerate(self.encoding.set_rows):
            is_child[v] &= marks is None or np.count_nonzero(~marks) >= FEWEST_ROWS
        return np.asarray(is_child[:, None] & has_lines & ~np.eye(self.size, dtype=bool))

    def curved(self, listed: Sequence[Collection[Term]]) -> Encoding:
        return replace(self.encoding, curves=self.curves(listed))

    def curves(self, listed: Sequence[Collection[Term]], weights: Matrix | None = None) -> Curves:
        """With each child's terms, of which the simplest are tried first."""
        widths = {term: self.width(term) for term in set().union(*listed)}
        terms = {
            child: sorted(filter(widths.get, own), key=lambda t: (t.degree + 1.5 * t.is_product, t))
            for child, own in enumerate(listed)
            if any(map(widths.get, own))
        }
        sizes = [sum(map(widths.__getitem__, own)) for own in terms.values()]
        numbers = sum(2 * size * (size + len(self.encoding.matrix)) for size in sizes)
        numbers += min(self.count, MOST_ROWS) * (
            3 * max(sizes, default=0) + 2 * len(self.encoding.matrix)
        )
        self._budget.require_memory(8 * numbers, "scoring curves", MEMORY_ADVICE)
        never_set = [v for v, marks in enumerate(self.encoding.set_rows) if marks is None]
        offers: dict[int, Offer] = {}
        for children in (
            never_set,
            *(own for own, _ in unset_rows_by_group(self.encoding.set_rows)),
        ):
            if own := {child: terms[child] for child in children if child in terms}:
                offers |= self._offers(own, widths, self.scored_rows(children[0]), weights)
        starts = self.encoding.starts
        return Curves(tuple(map(range, starts, starts[1:])), offers)

    def _offers(
        self,
        terms: Mapping[int, Sequence[Term]],
        widths: Mapping[Term, int],
        rows: Rows,
        weights: Matrix | None,
    ) -> dict[int, Offer]:
        whole, size = self.encoding, len(self.encoding.matrix)
        scored = np.arange(self.count)[rows]
        worth = max(FEWEST_ROWS, round(whole.rows * len(scored) / self.count))
        roots = None if weights is None else np.sqrt(weights[scored] / weights[scored].mean())
        # Trials list more and more terms, but seldom for every child.
        known = self._offered if weights is None else {}
        new = [v for v, own in terms.items() if v not in known or set(own) - set(known[v].terms)]
        most = max((sum(map(widths.__getitem__, terms[child])) for child in new), default=0)

        def products(made: _TermsOnRows, values: Matrix, part: slice, child: int) -> Matrix:
            features = made.features(terms[child])
            if roots is not None:
                features *= roots[part]
            return np.hstack([features @ values, features @ features.T]) / len(scored)

        # The first column is a constant, whose products are the means.
        of_lines = np.zeros((1 + size, 1 + size))
        of_terms: dict[int, Matrix] = dict.fromkeys(new, np.zeros(()))
        for start in range(0, len(scored), MOST_ROWS):
            part = slice(start, start + MOST_ROWS)
            taken = part if len(scored) == self.count else scored[part]
            values = np.vstack([np.ones(len(scored[part])), whole.values[taken].T]).T
            if roots is not None:
                values *= roots[part, None]
            of_lines += values.T @ values / len(scored)
            of_child = partial(products, self.on_rows(_same(taken)), values, part)
            found = self._budget.map(of_child, new, most * len(values))
            for child, sums in zip(new, found, strict=True):
                of_terms[child] = of_terms[child] + sums
        means, noise = of_lines[0, 1:], np.repeat(self._columns.noise(), whole.widths)
        matrix = of_lines[1:, 1:] - np.outer(means, means) + np.diag(noise)
        lines = Lines(matrix, worth, replace(whole, rows=worth).most_width)
        for child in new:
            sums, sizes = of_terms.pop(child), tuple(widths[term] for term in terms[child])
            cross = sums[:, 1:] - np.outer(sums[:, 0], np.append(means, sums[:, 0]))
            cross[:, size:] += np.diag(_RIDGE + _RELATIVE_RIDGE * cross[:, size:].diagonal())
            costs = {width: self.cost(child, width, worth) for width in set(sizes)}
            known[child] = Offer(
                lines, tuple(terms[child]), sizes, tuple(map(costs.__getitem__, sizes)), cross
            )
        return {
            child: known[child].without(set(known[child].terms) - set(own))._replace(lines=lines)
            for child, own in terms.items()
        }

    def _made_spline(self, v: int) -> Spline:
        values = np.asarray(self._features[v]) if self.is_ordered(v) else np.zeros(1)
        return Spline.of(values.clip(-FARTHEST, FARTHEST), _SPLINE_STARTS[-1])

    def _observed_curve(self, v: int) -> Matrix | None:
        columns, make = self._columns, self._columns.observed_curve
        own = make(columns.table.names[v], _SPLINE_STARTS[-1], FARTHEST) if make else None
        return None if own is None else own[np.argsort(columns.rows)][self._rows]

    def _curve_on(self, v: int, rows: Rows = slice(None)) -> Matrix:
        if (observed := self._observed(v)) is not None:
            return observed[rows]
        values = self._features[v][rows].clip(-FARTHEST, FARTHEST)
        features = np.asfortranarray(self._spline(v)(values))
        if features.size:
            features[np.isnan(values)] = 0
        return features

    def _made_factor(self, v: int) -> Numbers:
        if not self.is_ordered(v):
            return self.line(v)
        factor = mapped(self.line(v), lambda own: np.tanh(own / _FACTOR_LIMIT))
        sample = factor[some_rows(self.count) if is_long(self.count) else slice(None)]
        mean, spread = sample.mean(), sample.std() or 1
        return mapped(factor, lambda own: (own - mean) / spread)


def _centred(features: Sequence[Numbers]) -> Numbers:
    values = side_by_side(features)
    mean = sum(values[part].sum(axis=0) for part in parts_of(values)) / len(values)
    return mapped(values, lambda own: np.subtract(own, mean, out=own))


def _same(rows: Rows) -> Callable[[int], Rows]:
    return lambda _: rows


class _TermsOnRows:
    """Terms share each parent's spline and its factor. Here a feature is a line of numbers."""

    def __init__(
        self,
        curve: Callable[[int], Matrix],
        factor: Callable[[int], Matrix],
        spline: Callable[[int], Spline],
    ) -> None:
        self._curve = cache(lambda v: list(curve(v).T))
        self._factor = lines = cache(lambda v: list(factor(v).T))
        self._bent = cache(lambda v: [own * own - 1 for own in lines(v)[: spline(v).width]])

    def pairs(self, term: Term) -> list[tuple[Matrix, Matrix | int]]:
        """Each feature is the product of a pair."""
        a, b, degree = term
        if not term.is_product:
            return [(own, 1) for own in self._curve(a)[slice(*_SPLINE_STARTS[degree : degree + 2])]]
        straight, bent = self._factor, self._bent
        kinds = [(bent, straight), (straight, bent), (bent, bent)] if degree else [(straight,) * 2]
        return [pair for first, second in kinds for pair in product(first(a), second(b))]

    def features(self, terms: Iterable[Term], lines: Sequence[Matrix] = ()) -> Matrix:
        """The `lines`, and then those of the terms."""
        pairs: list[tuple[Matrix, Matrix | int]] = [(own, 1) for block in lines for own in block]
        pairs += [pair for term in terms for pair in self.pairs(term)]
        made = np.empty((len(pairs), len(pairs[0][0]) if pairs else 0))
        for line, pair in zip(made, pairs, strict=True):
            np.multiply(*pair, out=line)
        return made
