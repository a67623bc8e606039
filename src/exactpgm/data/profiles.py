"""A column with the counts that decide its role and its kind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.cells import Cells

FEW_VALUES = 10
_ROWS_A_LEVEL = 3


@dataclass(frozen=True, eq=False)
class Profile:
    cells: Cells

    @cached_property
    def _tally(self) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        numbers = self.cells.numbers
        return np.unique(numbers[~np.isnan(numbers)], return_counts=True)

    @property
    def values(self) -> NDArray[np.float64]:
        """The distinct numbers, in order."""
        return self._tally[0]

    @property
    def counts(self) -> NDArray[np.intp]:
        """How often each of `values` occurs."""
        return self._tally[1]

    def as_numbers(self) -> NDArray[np.float64]:
        """The numbers; or for words, their places in alphabetical order."""
        if len(self.cells.words) <= len(self.values):
            return self.cells.numbers
        places = np.argsort(np.argsort(np.array(self.cells.words, dtype=object)))
        return np.append(places, np.nan)[self.cells.codes]

    @cached_property
    def worded(self) -> int:
        return int(np.count_nonzero(self.cells.codes >= 0))

    @cached_property
    def filled(self) -> int:
        return self.worded + int(np.count_nonzero(~np.isnan(self.cells.numbers)))

    @property
    def distinct(self) -> int:
        return len(self.values) + len(self.cells.words)

    @property
    def whole(self) -> bool:
        return not self.cells.words and bool((self.values == np.floor(self.values)).all())

    @property
    def is_labelled(self) -> bool:
        """Whether the source has a label for every number, as it would for categories."""
        return all(value in self.cells.labels for value in self.values.tolist())

    def few(self, count: int) -> bool:
        """Whether so many values are better read as levels than as measurements."""
        return count <= 2 or count <= min(FEW_VALUES, self.filled // _ROWS_A_LEVEL)
