"""Each function fills `out`, which is incomplete if `poll` answered true."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

class Sample:
    def __init__(self, rows: int, is_pooled: bool, /) -> None: ...
    def add_discrete(self, codes: NDArray[np.int32], levels: int, incomplete: bool, /) -> None: ...
    def add_continuous(self, values: NDArray[np.float64], incomplete: bool, /) -> None: ...
    def ratios(
        self,
        x: NDArray[np.int32],
        y: NDArray[np.int32],
        given: NDArray[np.int32],
        out: NDArray[np.float64],
        threads: int,
        poll: Callable[..., bool],
        /,
    ) -> None: ...

class Dirichlet:
    def __init__(self, sample: Sample, ess: float, /) -> None: ...
    def log_factors(
        self,
        x: NDArray[np.int32],
        y: NDArray[np.int32],
        given: NDArray[np.uint64],
        out: NDArray[np.float64],
        poll: Callable[..., bool],
        /,
    ) -> None: ...

def log_tails(
    statistics: NDArray[np.float64], degrees: NDArray[np.float64], out: NDArray[np.float64], /
) -> None: ...
