import numpy as np
from numpy.typing import NDArray

def height(
    features: NDArray[np.float64],
    design: NDArray[np.float64],
    parameters: NDArray[np.float64],
    codes: NDArray[np.int32],
    weights: NDArray[np.float64] | None,
    /,
) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]: ...
def kernel() -> str: ...
def use_kernel(name: str, /) -> bool: ...
