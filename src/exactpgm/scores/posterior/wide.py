"""Tables too wide for a number at each pair: a covariance on demand, and sparse candidates.

Each variable may take parents from a short list of its own, which is drawn up again for what the
last network leaves of it (Friedman, Nachman and Pe'er 1999).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Matrix, Numbers
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.scores.orders import Effort, Network, Parents, search_orders

# With the child itself. Their covariances take 8 KiB for each variable.
CANDIDATES = 32
# So many places are kept for variables that the network does not bring near.
_NEWCOMERS = 10
_SCREENED_AT_ONCE = 500


class Products:
    """The part of an `Encoding.matrix` that is asked for, by `np.ix_` or by a slice of rows."""

    def __init__(self, values: Matrix, widths: Sequence[int]) -> None:
        self.lines = np.ascontiguousarray(values.T)
        self._owners = np.repeat(np.arange(len(widths)), widths)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: slice | tuple[NDArray[np.intp], NDArray[np.intp]]) -> Matrix:
        if isinstance(index, slice):
            rows, columns = np.arange(*index.indices(len(self))), np.arange(len(self))
            block = self.lines[index] @ self.lines.T
        else:
            rows, columns = index[0].ravel(), index[1].ravel()
            lines = self.lines[rows]
            block = lines @ (lines if np.array_equal(rows, columns) else self.lines[columns]).T
        is_own = self._owners[rows, None] == self._owners[columns]
        return np.asarray(np.where(is_own, rows[:, None] == columns, block / self.lines.shape[1]))

    def squares_by_row(self) -> Matrix:
        """Through the products of the table's rows, which are far fewer."""
        across = self.lines.T @ self.lines / self.lines.shape[1] ** 2
        return np.asarray(np.einsum("ij,ij->i", self.lines @ across, self.lines))


class Features(Protocol):
    """What the search needs of an `Encoding`."""

    @property
    def values(self) -> Numbers: ...
    @property
    def starts(self) -> list[int]: ...
    def features(self, variables: Iterable[int]) -> list[int]: ...
    def among(self, variables: Iterable[int]) -> Matrix: ...


def search_candidates(
    encoding: Features,
    terms_of: Callable[[Sequence[int]], _scoring.Terms],
    start: Parents | None,
    effort: Effort,
    budget: Budget,
    limits: NDArray[np.int32] | None = None,
) -> Network:
    """One round: the lists for the network `start`, and a search from there within them."""
    size, (rows, features) = len(encoding.starts) - 1, encoding.values.shape
    width = CANDIDATES * features // size
    needed = 8 * size * (width**2 + 1000) + 4 * features * (rows + 2 * _SCREENED_AT_ONCE)
    budget.require_memory(needed, "searching so wide a table", MEMORY_ADVICE)
    start = start or [[] for _ in range(size)]
    candidates, terms = _candidates(encoding, start, budget), []
    for own in candidates.tolist():
        budget.check()
        terms.append(terms_of(own))
    rules = np.empty(0, np.uint8), np.full(size, size, np.int32) if limits is None else limits
    return search_orders(terms, effort, budget, rules, start, None, candidates)


def _candidates(encoding: Features, network: Parents, budget: Budget) -> NDArray[np.int32]:
    """A rising row for each child. Turning an arrow round can need any variable two edges away."""
    size = len(network)
    count = min(CANDIDATES, size)
    adjacent = [list(own) for own in network]
    for child, parents in enumerate(network):
        for u in parents:
            adjacent[u].append(child)
    lists = np.empty((size, count), np.int32)
    for v, strongest in enumerate(_screened(encoding, network, count, budget)):
        farther = (own[u] for own in (network, adjacent) for u in adjacent[v])
        near = chain([v], adjacent[v], chain.from_iterable(farther))
        held = _first(near, max(count - _NEWCOMERS, 1 + len(network[v])))
        lists[v] = sorted(_first(chain(held, strongest), count))
    return lists


def _first(variables: Iterable[int], count: int) -> list[int]:
    seen: dict[int, bool] = {}
    new = (v for v in variables if v not in seen and seen.setdefault(v, True))
    return list(islice(new, count))


def _screened(
    encoding: Features, network: Parents, count: int, budget: Budget
) -> Iterator[list[int]]:
    """For each variable, those that correlate most with what its parents leave, best first."""
    lines, starts = np.asarray(encoding.values).T.astype(np.float32, order="C"), encoding.starts
    for first in range(0, len(network), _SCREENED_AT_ONCE):
        budget.check()
        children, lefts = range(first, min(first + _SCREENED_AT_ONCE, len(network))), []
        for v in children:
            own, given = lines[starts[v] : starts[v + 1]], lines[encoding.features(network[v])]
            slopes = np.linalg.solve(encoding.among(network[v]), given @ own.T / lines.shape[1])
            lefts.append(own - slopes.T.astype(np.float32) @ given)
        squares = np.vstack(lefts) @ lines.T
        squares *= squares
        if len(lines) > len(network):
            squares = np.add.reduceat(
                squares, np.array(starts[first : children.stop]) - starts[first]
            )
            squares = np.add.reduceat(squares, starts[:-1], axis=1)
        for row in squares:
            best = np.argpartition(row, -count)[-count:]
            yield best[np.lexsort((best, -row[best]))].tolist()
