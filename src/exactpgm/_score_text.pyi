from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def line_starts(text: bytes, /) -> NDArray[np.int64]: ...
def read_sets(
    text: bytes,
    starts: NDArray[np.int64],
    children: NDArray[np.int64],
    names: Sequence[str],
    has_size: bool,
    /,
) -> tuple[NDArray[np.float64], NDArray[np.uint64], int]: ...
