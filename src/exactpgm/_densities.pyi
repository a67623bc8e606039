from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def entropy(values: NDArray[np.float64], /) -> float: ...
def entropy_of_noise(
    values: NDArray[np.float64],
    design: Sequence[NDArray[np.float64]],
    factors: Sequence[NDArray[np.float64]],
    cost: float,
    /,
) -> float: ...
def kernel() -> str: ...
def use_kernel(name: str, /) -> bool: ...
