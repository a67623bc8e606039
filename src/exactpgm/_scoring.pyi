import enum
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm._network import SpanCut

class Terms:
    edge_cost: float
    def work_of_curves(self, child: int, parents: int, /) -> float: ...
    def is_regression(self, child: int, /) -> bool: ...
    def family(self, child: int, parents: Sequence[int], /) -> float: ...

class Formula(enum.Enum):
    PENALISED = 0
    BDEU = 1
    K2 = 2

class Curves:
    def __init__(self, starts: Sequence[int], widths: Sequence[int], /) -> None: ...
    def add_lines(self, matrix: NDArray[np.float64], rows: float, most_width: int, /) -> None: ...
    def add_child(
        self,
        child: int,
        terms: Sequence[tuple[int, int, int, float]],
        cross: NDArray[np.float64],
        /,
    ) -> None: ...
    def kept(self, child: int, parents: Sequence[int], /) -> list[int]: ...

class DeterminantCut:
    dual: float
    def __init__(self, matrix: Sequence[float], starts: Sequence[int], /) -> None: ...
    def coefficients(self, child: int, sets: NDArray[np.uint64], /) -> NDArray[np.float64]: ...

class Demand:
    def __init__(
        self,
        child: int,
        candidates: Sequence[int],
        listed_size: int,
        most_parents: int,
        best: float,
        slack: float,
        work_of_a_count: float,
        most_work: float,
        most_sets: int,
        optimism: float = 1,
    ) -> None: ...

def discrete_terms(
    codes: NDArray[np.int32],
    arities: Sequence[int],
    formula: Formula,
    parameter: float,
    weights: NDArray[np.uint8] = ...,
    /,
) -> Terms: ...
def gaussian_terms(
    matrix: NDArray[np.float64],
    root: NDArray[np.float64],
    constants: Sequence[float],
    slopes: Sequence[float],
    tops: NDArray[np.float64],
    per_parent: float,
    /,
) -> Terms: ...
def mixed_terms(
    codes: NDArray[np.int32], values: NDArray[np.float64], arities: Sequence[int], penalty: float, /
) -> Terms: ...
def list_parent_sets(
    terms: Terms,
    limits: NDArray[np.int32],
    allowed: NDArray[np.bool_],
    margin: float,
    bits: NDArray[np.int32],
    words: int,
    memory: float,
    most_work: float,
    threads: int,
    poll: Callable[..., bool],
    /,
) -> tuple[list[tuple[NDArray[np.uint64], NDArray[np.float64]]], bool, float]: ...
def needs_of_every_subset(
    terms: Sequence[Terms], limits: NDArray[np.int32], /
) -> tuple[float, float]: ...
def best_of_every_subset(
    terms: Sequence[Terms],
    limits: NDArray[np.int32],
    allowed: NDArray[np.uint64],
    margin: float,
    threads: int,
    poll: Callable[..., bool],
    /,
) -> list[tuple[NDArray[np.uint64], NDArray[np.float64]]]: ...
def generate_parent_sets(
    terms: Terms,
    cuts: Sequence[SpanCut],
    determinant: DeterminantCut | None,
    demand: Demand,
    poll: Callable[..., bool],
    /,
) -> tuple[NDArray[np.uint64], NDArray[np.float64], float, float, bool]: ...
def feature_terms(
    widths: Sequence[int],
    arities: Sequence[int],
    matrix: NDArray[np.float64],
    sums: NDArray[np.float64],
    codes: NDArray[np.int32],
    counts: NDArray[np.uint8],
    rows: float,
    penalty: float,
    most_width: float,
    tables: Terms | None,
) -> Terms: ...
def curved_terms(straight: Terms, curves: Curves, variables: Sequence[int], /) -> Terms: ...
def kernel() -> str: ...
def use_kernel(name: str, /) -> bool: ...
