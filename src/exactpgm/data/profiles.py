"""A column with the counts that decide its role and its kind."""

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.cells import Cells

FEW_VALUES = 10
_ROWS_A_LEVEL = 3


class Profile:
    """`values` are the distinct numbers, in order, and `counts` how often each occurs."""

    def __init__(self, cells: Cells) -> None:
        self.cells, numbers = cells, cells.numbers[~np.isnan(cells.numbers)]
        self.values, self.counts = np.unique(numbers, return_counts=True)
        self.worded = int(np.count_nonzero(cells.codes >= 0))
        self.filled = self.worded + len(numbers)

    def as_numbers(self) -> NDArray[np.float64]:
        """The numbers; or for words, their places in alphabetical order."""
        if len(self.cells.words) <= len(self.values):
            return self.cells.numbers
        places = np.argsort(np.argsort(np.array(self.cells.words, dtype=object)))
        return np.append(places, np.nan)[self.cells.codes]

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
