from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm._scoring import Terms

def search(
    terms: Sequence[Terms],
    states: NDArray[np.uint8],
    limits: NDArray[np.int32],
    candidates: NDArray[np.int32],
    start: Sequence[Sequence[int]],
    patience: float,
    most_work: float,
    memory: float,
    threads: int,
    seed: int,
    lists_families: bool,
    poll: Callable[[str, float | None, float | None, list[int] | None], bool],
) -> tuple[list[list[int]], list[float], float, bool, list[tuple[int, list[int], float]]]: ...
def kernel() -> str: ...
def use_kernel(name: str, /) -> bool: ...
