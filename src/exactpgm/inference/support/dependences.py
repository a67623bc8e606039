"""Likelihood-ratio tests of conditional independence, on the columns as they are scored."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.inference.associations import Associations
from exactpgm.scores.posterior.score import Posterior

_RIDGE = 1e-9


class Test(NamedTuple):
    chi_square: float
    degrees: float

    @property
    def excess(self) -> float:
        """The log-likelihood that the dependence gains, less what chance gives."""
        return (self.chi_square - self.degrees) / 2

    @property
    def z(self) -> float:
        return math.sqrt(max(2 * self.excess + 1, 0))


class Dependences:
    """A test is of a term in b's family, so it leaves out the rows on which b was set."""

    def __init__(
        self,
        names: Sequence[str],
        rows: int,
        associations: Associations,
        set_rows: Mapping[str, NDArray[np.bool_]],
        score: Posterior | None,
    ) -> None:
        self.rows, self.set_rows = rows, set_rows
        self._index = {name: v for v, name in enumerate(names)}
        self._associations, self._score = associations, score
        self._matrices = {None: associations.matrix} | {
            name: associations.without_rows(marks).matrix for name, marks in set_rows.items()
        }
        self._log_determinant = cache(self._find_log_determinant)
        self._family = cache(self._find_family)
        self._terms = cache(lambda own, cost: own.encoding.terms(range(len(names)), cost))

    def linear(self, a: str, b: str, given: Iterable[str] = ()) -> Test:
        """By partial correlations."""
        rest, was_set = frozenset(given) - {a, b}, b if b in self.set_rows else None
        rows = self.rows * (1 - float(self.set_rows[b].mean()) if was_set else 1)
        apart = sum(self._log_determinant(rest | {v}, was_set) for v in (a, b))
        together = sum(self._log_determinant(own, was_set) for own in (rest, rest | {a, b}))
        return Test(max(rows * (apart - together), 0), self._width(a) * self._width(b))

    def full(self, a: str, b: str, given: Iterable[str] = ()) -> Test:
        """With the curves and the full tables too, where the score has those."""
        rest = frozenset(given) - {a, b}
        score = self._score
        if score and (
            score.is_curved or any(self._index[v] in score.counted for v in (a, b, *rest))
        ):
            likelihood, parameters = self._family(b, rest | {a})
            without, fewer = self._family(b, rest)
            if math.isfinite(likelihood - without) and parameters > fewer:
                return Test(max(2 * (likelihood - without), 0), parameters - fewer)
        return self.linear(a, b, rest)

    def communality(self, name: str) -> float:
        """A figure by which to order the variables, which no name affects."""
        own = self._associations.features[self._index[name]]
        return round(float(self._associations.communalities[own.start : own.stop].sum()), 9)

    def _width(self, name: str) -> int:
        return len(self._associations.features[self._index[name]])

    def _find_log_determinant(self, names: frozenset[str], was_set: str | None) -> float:
        features = self._associations.features
        used = np.array(sorted(x for name in names for x in features[self._index[name]]), np.intp)
        block = self._matrices[was_set][used[:, None], used]
        block.flat[:: len(used) + 1] += _RIDGE
        return float(np.linalg.slogdet(block)[1])

    def _find_family(self, child: str, parents: frozenset[str]) -> tuple[float, int]:
        """The log-likelihood, less the cost of any curves, and the other parameters.

        Those are what a penalty of 1 takes off it.
        """
        assert self._score
        v, others = self._index[child], sorted(map(self._index.__getitem__, parents))
        own = self._score.for_child(v)
        if not isinstance(own, Posterior):
            return math.nan, 0
        free, charged = (self._terms(own, cost).family(v, others) for cost in (0, 1))
        return free, round(free - charged) if math.isfinite(free) else 0
