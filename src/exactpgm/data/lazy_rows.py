"""Numbers that follow from a table's rows. For a long table they are made a part at a time.

Its features would take more memory than the table itself, and each copy of them longer than the
sums that they are for.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget

T = TypeVar("T")
R = TypeVar("R")
Matrix = NDArray[np.float64]
Rows = NDArray[Any] | slice
# Up to here, 20 columns fit a processor's last cache.
MOST_ROWS_HELD = 50_000
# A part stays in the cache, and has enough rows to hide Python's cost, which threads cannot share.
_NUMBERS_A_PART, _LEAST_ROWS_A_PART = 1 << 18, 2048
# For each row, while one column is ranked: measured on distinct values.
NUMBERS_TO_SORT = 10


class LazyRows:
    """An array that cannot be written to. `np.asarray` makes the whole of it."""

    def __init__(self, count: int, make: Callable[[Rows], Matrix]) -> None:
        self._make = make
        self.shape = (count, *make(slice(0)).shape[1:])
        self.ndim, self.size = len(self.shape), int(np.prod(self.shape))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Rows | tuple[Rows, Any]) -> Matrix:
        if not isinstance(index, tuple):
            return self._make(index)
        rows = np.arange(len(self))[index[0]]
        return np.concatenate(
            [self._make(rows[part])[:, index[1]] for part in _parts(len(rows), self.shape[1])]
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Matrix:
        whole = np.empty(self.shape, dtype)
        for part in parts_of(self):
            whole[part] = self._make(part)
        return whole

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)


Numbers = Matrix | LazyRows


def is_long(count: int) -> bool:
    return count > MOST_ROWS_HELD


def by_rows(count: int, make: Callable[[Rows], Matrix]) -> Numbers:
    """`make` gives any of so many rows, as a new array. What it reads must not change later."""
    return LazyRows(count, make) if is_long(count) else make(slice(None))


def mapped(numbers: Numbers, change: Callable[[Matrix], Matrix]) -> Numbers:
    """With a change that is the same for every row. If it overwrites, `numbers` is used up."""
    return by_rows(len(numbers), lambda rows: change(numbers[rows]))


def parts_of(numbers: Numbers, least: int = 0) -> Iterator[slice]:
    """All the rows: at once if they are few, and else `least` or more at a time."""
    if not is_long(len(numbers)):
        return iter([slice(None)])
    return _parts(len(numbers), numbers.size // len(numbers), least)


def summed(
    work: Callable[[slice], Matrix], numbers: Numbers, size: int, budget: Budget, least: int = 0
) -> Matrix:
    """`work` gives `size` numbers for a part. Threads share the parts, which add up in order."""
    parts, step = list(parts_of(numbers, least)), 1 + 8 * _NUMBERS_A_PART // max(size, 1)
    total = work(parts[0])
    for start in range(1, len(parts), step):
        for own in budget.map(work, parts[start : start + step], size + 4 * _NUMBERS_A_PART):
            total += own
    return total


def by_columns(work: Callable[[T], R], columns: Iterable[T], rows: int, budget: Budget) -> list[R]:
    """`work` on each. The columns of a long table share the threads."""
    return budget.map(work, columns, NUMBERS_TO_SORT * rows * is_long(rows))


def _parts(count: int, width: int, least: int = 0) -> Iterator[slice]:
    step = max(_NUMBERS_A_PART // max(width, 1), _LEAST_ROWS_A_PART, least)
    return (slice(start, start + step) for start in range(0, max(count, 1), step))
