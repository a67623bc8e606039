from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm._scoring import Terms
from exactpgm.knowledge.rules import Rules as Knowledge

_Poll = Callable[[str, float | None, float | None, list[int] | None], bool]

MOST_ENUMERATED_NODES: int

class Score:
    def __init__(
        self,
        terms: Terms,
        offsets: NDArray[np.float64],
        covariance: NDArray[np.float64],
        starts: Sequence[int],
        rows: float,
        most_width: int,
        parameter_cost: float,
        hidden_cost: float,
    ) -> None: ...
    @property
    def least_cost(self) -> float: ...
    def of(self, edges: Sequence[int], /) -> float: ...
    def losses(self, edges: Sequence[int], poll: _Poll, /) -> list[float]: ...

class Rules:
    def __init__(
        self, rules: Knowledge, is_chain: bool, max_block: int, max_block_parents: int
    ) -> None: ...
    def allow(self, edges: Sequence[int], /) -> bool: ...

class Pieces:
    def __init__(
        self,
        starts: NDArray[np.int64],
        parents: NDArray[np.uint64],
        scores: NDArray[np.float64],
        /,
    ) -> None: ...
    def list_blocks(
        self,
        score: Score,
        rules: Rules,
        margin: float,
        most_blocks: float,
        most_work: float,
        threads: int,
        poll: _Poll,
    ) -> tuple[int, bool, float]: ...
    def blocks(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64], NDArray[np.float64]]: ...
    def graph(self, rows: Sequence[int], /) -> tuple[list[int], float]: ...
    def enumerate(
        self, rules: Rules, most: int, cutoff: float, most_work: float, poll: _Poll
    ) -> tuple[list[list[int]], bool, float]: ...

def fit(
    correlations: NDArray[np.float64], rows: float, edges: Sequence[int], nodes: Sequence[int], /
) -> tuple[float, list[int], list[float], list[float]] | None: ...
def search_locally(
    score: Score,
    rules: Rules,
    starts: Sequence[Sequence[int]],
    patience: int,
    most_work: float,
    memory: float,
    threads: int,
    seed: int,
    poll: _Poll,
) -> tuple[list[int] | None, float]: ...
def losses_with(
    score: Score,
    rules: Rules,
    edges: Sequence[int],
    others: Sequence[int],
    threads: int,
    poll: _Poll,
    /,
) -> list[float]: ...
def neighbours(
    score: Score, rules: Rules, edges: Sequence[int], most: int, poll: _Poll, /
) -> list[list[int]]: ...
