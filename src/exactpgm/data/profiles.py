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
    def values(self) -> NDArray[np.float64]:
        """The distinct numbers, in order."""
        numbers = self.cells.numbers
        return np.unique(numbers[~np.isnan(numbers)], return_counts=True)[0]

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

    def few(self, count: int) -> bool:
        """Whether so many values are better read as levels than as measurements."""
        return count <= 2 or count <= min(FEW_VALUES, self.filled // _ROWS_A_LEVEL)
