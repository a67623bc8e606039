from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Method(Enum):
    automatic = 0
    branch_and_cut = 1
    subsets = 2
    lagrangian = 3

# The table of cpp/network/options.hpp, as attributes. Only the ablation benchmark changes them.
options: Any

class Rules:
    def __init__(
        self,
        adjacencies: Sequence[Sequence[int]],
        ancestry: Sequence[tuple[int, int, bool]],
        no_immoralities: Sequence[tuple[int, int, int]],
        separations: Sequence[tuple[int, int, Sequence[int], bool]],
        regimes: Sequence[int],
        /,
    ) -> None: ...

class Answer:
    # Each network is one row of the listed scores for each variable. The best comes first.
    networks: list[list[int]]
    proved: bool
    out_of_memory: bool
    # Whether it reached `most_work`, or gave up on seeing that it would.
    out_of_work: bool
    # Roughly the nanoseconds of one core, counted without a clock.
    work: float
    bound: float
    nodes: int
    subsets: int

class SpanCut:
    rank: int
    dual: float

class CutDuals:
    cuts: list[SpanCut]
    lagrangian: NDArray[np.float64]
    network: list[int]
    work: float
    settled: bool

class Certified:
    steps: str
    found: float
    bound: float

def certify(
    starts: NDArray[np.int64],
    parents: NDArray[np.uint64],
    scores: NDArray[np.float64],
    block_children: NDArray[np.uint64],
    block_parents: NDArray[np.uint64],
    block_scores: NDArray[np.float64],
    reached: float,
    slack: float,
    trial_work: float,
    threads: int,
    memory: int,
    most_work: float,
    poll: Callable[..., bool],
) -> Certified: ...
def cut_duals(
    starts: NDArray[np.int64],
    parents: NDArray[np.uint64],
    scores: NDArray[np.float64],
    known: Sequence[SpanCut],
    most_work: float,
    threads: int,
    poll: Callable[..., bool],
    /,
) -> CutDuals: ...
def search(
    starts: NDArray[np.int64],
    parents: NDArray[np.uint64],
    scores: NDArray[np.float64],
    allowed: NDArray[np.bool_],
    required: NDArray[np.bool_],
    max_parents: NDArray[np.int32],
    block_children: NDArray[np.uint64],
    block_parents: NDArray[np.uint64],
    block_scores: NDArray[np.float64],
    rules: Rules,
    top: int,
    most: int,
    tolerance: float,
    cutoff: float,
    start: Sequence[int],
    threads: int,
    memory: int,
    seed: int,
    method: Method,
    most_work: float,
    poll: Callable[[str, float | None, float | None, list[int] | None], bool],
) -> Answer: ...
def kernel() -> str: ...
def use_kernel(name: str, /) -> bool: ...
