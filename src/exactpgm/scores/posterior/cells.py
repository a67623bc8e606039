"""All that the score needs of the rows, beside the features' covariance: their sums by cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.lazy_rows import Matrix, Numbers, parts_of
from exactpgm.scores.log_linear import cell_numbers

_MOST_COUNT = 255


class Cells(NamedTuple):
    """The configurations that occur. `codes` has a row for each variable, `sums` for each feature.

    The compiled terms hold a count in a byte. So a fuller cell is listed several times, and has its
    sums at the first.
    """

    codes: NDArray[np.int32]
    counts: NDArray[np.uint8]
    sums: Matrix

    @classmethod
    def of(cls, codes: Sequence[NDArray[np.int32]], values: Numbers) -> "Cells":
        numbers = cell_numbers(codes, len(codes[0]))
        sizes = np.bincount(numbers)
        copies = -(-sizes // _MOST_COUNT)
        firsts, count = copies.cumsum() - copies, int(copies.sum())
        counts = np.full(count, _MOST_COUNT, np.uint8)
        counts[firsts] = sizes - _MOST_COUNT * (copies - 1)
        examples = np.empty(len(sizes), np.intp)
        examples[numbers] = np.arange(len(numbers))
        examples, sums = examples.repeat(copies), np.zeros((values.shape[1], count))
        for part in parts_of(values, count // 8) if len(sums) else ():
            places = firsts[numbers[part]]
            for total, line in zip(sums, values[part].T, strict=True):
                total += np.bincount(places, line, count)
        return cls(np.array([own[examples] for own in codes], np.int32), counts, sums)
