from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm._scoring import Terms
from exactpgm.knowledge.rules import Rules

class Sampler:
    def __init__(self, terms: Sequence[Terms], rules: Rules, /) -> None: ...
    def list(
        self, child: int, sets: NDArray[np.uint64], scores: NDArray[np.float64], /
    ) -> None: ...
    def suggest(self, child: int, parents: Sequence[int], /) -> None: ...
    def add_chains(
        self,
        start: Sequence[Sequence[int]],
        seeds: Sequence[int],
        memory: float,
        poll: Callable[..., bool],
        /,
    ) -> bool: ...
    def learn_moves(self, seed: int, /) -> None: ...
    def run(
        self, sweeps: int, counts: NDArray[np.uint32], threads: int, poll: Callable[..., bool], /
    ) -> float | None: ...
