"""The curves and products through which parents may act. cpp/scoring/curves.hpp scores them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from exactpgm import _scoring
from exactpgm.scores.gaussian import Matrix


class Term(NamedTuple):
    """A few features of one parent, which is then named twice, or of the product of two.

    A higher `degree` is a finer part of the same curve or product.
    """

    first: int
    second: int
    degree: int

    @property
    def parents(self) -> set[int]:
        return {self.first, self.second}

    @property
    def is_product(self) -> bool:
        return self.first != self.second


class Lines(NamedTuple):
    """The covariance of all the variables' lines, on the rows that some children are scored on."""

    matrix: Matrix
    rows: int
    most_width: int


class Offer(NamedTuple):
    """One child's terms, in the order in which a family tries them.

    `cross` has a row for each of their features: its covariances with the lines, and then with
    those features.
    """

    lines: Lines
    terms: tuple[Term, ...]
    widths: tuple[int, ...]
    costs: tuple[float, ...]
    cross: Matrix

    def most_gain(self) -> float:
        """What terms tell of a child given its parents is at most what they tell of all lines."""
        lines, size = self.lines.matrix, len(self.lines.matrix)
        shared, own = self.cross[:, :size], self.cross[:, size:]
        sign, whole = np.linalg.slogdet(np.block([[lines, shared.T], [shared, own]]))
        apart = np.linalg.slogdet(lines)[1] + np.linalg.slogdet(own)[1]
        return float(self.lines.rows / 2 * (apart - whole)) if sign > 0 else np.inf

    def on_lines(self, lines: Lines) -> "Offer":
        """With another estimate of the lines. The terms keep their regression on them."""
        old, size = self.lines.matrix, len(lines.matrix)
        slopes = np.linalg.solve(old, self.cross[:, :size].T).T
        added = slopes @ (lines.matrix - old)
        cross = self.cross + np.hstack([added, added @ slopes.T])
        return self._replace(lines=lines, cross=cross)

    def without(self, gone: Collection[Term]) -> "Offer":
        if not gone:
            return self
        stays = [term not in gone for term in self.terms]
        rows = np.repeat(stays, self.widths)
        columns = np.append(np.ones(len(self.lines.matrix), bool), rows)
        return self._replace(
            terms=tuple(compress(self.terms, stays)),
            widths=tuple(compress(self.widths, stays)),
            costs=tuple(compress(self.costs, stays)),
            cross=self.cross[np.ix_(rows, columns)],
        )


@dataclass(frozen=True, eq=False)
class Curves:
    """`places` has each variable's lines. A tabled one has its contrasts, or none if too many."""

    places: tuple[range, ...]
    offers: Mapping[int, Offer]

    def reordered(self, variables: Sequence[int]) -> "Curves":
        new = {v: place for place, v in enumerate(variables)}
        offers = {
            new[child]: own._replace(
                terms=tuple(Term(new[a], new[b], degree) for a, b, degree in own.terms)
            )
            for child, own in self.offers.items()
        }
        return replace(self, places=tuple(self.places[v] for v in variables), offers=offers)

    def without(self, gone: Sequence[Collection[Term]]) -> "Curves":
        """Less these terms of each child."""
        offers = {v: own.without(gone[v]) for v, own in self.offers.items()}
        return replace(self, offers={v: own for v, own in offers.items() if own.terms})

    def on_lines(self, matrix: Matrix) -> "Curves":
        """With this covariance of the lines, where all the children have the same rows."""
        if not self.offers:
            return self
        lines = next(iter(self.offers.values())).lines._replace(matrix=np.ascontiguousarray(matrix))
        return replace(self, offers={v: own.on_lines(lines) for v, own in self.offers.items()})

    def added_to(self, straight: _scoring.Terms, variables: Sequence[int]) -> _scoring.Terms:
        if self.offers.keys().isdisjoint(variables):
            return straight
        return _scoring.curved_terms(straight, self._compiled, variables)

    def kept(self, child: int, parents: Sequence[int]) -> list[Term]:
        """The terms that pay for themselves in this family."""
        return [self.offers[child].terms[place] for place in self._compiled.kept(child, parents)]

    def __reduce__(self) -> tuple[type["Curves"], tuple[object, ...]]:
        """Without what is compiled, which cannot go to a worker."""
        return Curves, (self.places, self.offers)

    @cached_property
    def _compiled(self) -> _scoring.Curves:
        compiled = _scoring.Curves([own.start for own in self.places], list(map(len, self.places)))
        lines = None
        for child, own in sorted(self.offers.items(), key=lambda each: id(each[1].lines)):
            if own.lines is not lines:
                compiled.add_lines(*(lines := own.lines))
            listed = zip(own.terms, own.widths, own.costs, strict=True)
            terms = [(term.first, term.second, width, cost) for term, width, cost in listed]
            compiled.add_child(child, terms, own.cross)
        return compiled
