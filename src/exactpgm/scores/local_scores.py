"""The two sources of a score for a node and its parents: a list, or a table and a formula."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.table import Data
from exactpgm.knowledge.restrictions import Restrictions

Score = Literal["bic", "aic", "bdeu", "k2", "bge"]


@dataclass(frozen=True, eq=False)
class LocalScores:
    """Candidate parent sets and their log scores (higher is better), for variables in name order.

    Variable v owns the rows `starts[v]` to `starts[v + 1]`. A row of `parents` is a bit set of
    64-bit words: variable i is bit i % 64 of word i // 64. `finished` is false if scoring was cut
    short, and then no bound over these sets says anything about the table.
    """

    names: tuple[str, ...]
    starts: NDArray[np.int64]
    parents: NDArray[np.uint64]
    scores: NDArray[np.float64]
    finished: bool = True

    def parent_indices(self, row: int) -> list[int]:
        bits = np.unpackbits(self.parents[row].view(np.uint8), bitorder="little")
        return [int(index) for index in np.flatnonzero(bits)]


@dataclass(frozen=True, eq=False)
class TableScore:
    """A score that can be computed for any family. `ess` matters to BDeu alone."""

    data: Data
    score: Score
    ess: float = 1.0

    @property
    def names(self) -> tuple[str, ...]:
        return self.data.names

    def restrictions(self) -> Restrictions:
        """What the score itself rules out, for a result's `restrictions`."""
        from exactpgm.scores.family_scores import score_restrictions

        return score_restrictions(self)
