"""Listed parent sets and their scores. This module alone knows how a set is laid out in bits."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.knowledge.rules import ABSENT, BACKWARD, FORWARD, Rules

Bits = NDArray[np.uint64]


def words_for(variables: int) -> int:
    return (variables + 63) // 64


def packed(flags: NDArray[np.bool_]) -> Bits:
    """Sets as the compiled code takes them: variable i is bit i % 64 of word i // 64."""
    *shape, size = flags.shape
    padded = np.zeros((*shape, 64 * words_for(size)), bool)
    padded[..., :size] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view(np.uint64)


def unpacked(sets: Bits, variables: int) -> NDArray[np.bool_]:
    words = np.ascontiguousarray(sets).view(np.uint8)
    return np.unpackbits(words, axis=-1, count=variables, bitorder="little").view(bool)


def members(bits: Bits) -> list[int]:
    found: list[int] = np.flatnonzero(unpacked(bits, 64 * len(bits))).tolist()
    return found


def entries(sets: Bits) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The row and the number of each member of each set, in rising order."""
    rows, words = np.nonzero(sets)
    found, places = np.nonzero(unpacked(sets[rows, words, None], 64))
    return rows[found], 64 * words[found] + places


def holding(sets: Bits, variable: int) -> NDArray[np.bool_]:
    """Which of the sets have the variable."""
    return (sets[:, variable // 64] >> np.uint64(variable % 64) & np.uint64(1)).astype(bool)


def add_members(sets: Bits, rows: NDArray[np.intp], variables: NDArray[np.integer]) -> None:
    """Put each variable into the set in its row."""
    places = rows * sets.shape[1] + (variables >> 6)
    np.bitwise_or.at(sets.reshape(-1), places, np.uint64(1) << (variables & 63).astype(np.uint64))


def obeying(rules: Rules, children: NDArray[np.intp], sets: Bits) -> NDArray[np.bool_]:
    """Which of these children's parent sets obey the rules on single arrows, and the limits."""
    barred = packed(rules.states & BACKWARD == 0)[children]
    required = packed(rules.states & (ABSENT | FORWARD) == 0)[children]
    is_wrong = (sets & barred | required & ~sets).any(axis=1)
    return np.asarray(~is_wrong & (np.bitwise_count(sets).sum(1) <= rules.max_parents[children]))


@dataclass(frozen=True, eq=False)
class LocalScores:
    """Candidate parent sets and their log scores (higher is better), for variables in name order.

    Variable v owns the rows `starts[v]` to `starts[v + 1]`. `finished` is false if scoring was cut
    short, and then no bound over these sets says anything about the table. `restrictions` are the
    limits within which they were listed, if those are known.
    """

    names: tuple[str, ...]
    starts: NDArray[np.int64]
    parents: Bits
    scores: NDArray[np.float64]
    finished: bool = True
    restrictions: Restrictions = field(default_factory=lambda: Restrictions())

    def children(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.names)), np.diff(self.starts))

    def rows(self, child: int) -> slice:
        return slice(*self.starts[child : child + 2])

    def parent_indices(self, row: int) -> list[int]:
        return members(self.parents[row])

    def bits(self, variables: Iterable[int]) -> Bits:
        flags = np.zeros(len(self.names), bool)
        flags[list(variables)] = True
        return packed(flags)

    def row_of(self, child: int, parents: Iterable[int]) -> int | None:
        """The family's row, or None if it is not listed."""
        own = self.rows(child)
        rows = own.start + np.flatnonzero((self.parents[own] == self.bits(parents)).all(axis=1))
        return int(rows[self.scores[rows].argmax()]) if len(rows) else None

    def best_within(self, child: int, variables: Iterable[int]) -> float:
        """The child's best score with parents among these variables."""
        own = self.rows(child)
        is_subset = ~(self.parents[own] & ~self.bits(variables)).any(axis=1)
        return float(self.scores[own][is_subset].max(initial=-math.inf))

    def only(self, is_kept: NDArray[np.bool_]) -> "LocalScores":
        rows = np.flatnonzero(is_kept)
        starts = np.searchsorted(rows, self.starts)
        return replace(self, starts=starts, parents=self.parents[rows], scores=self.scores[rows])

    def with_sets(self, families: Sequence[tuple[int, Sequence[int], float]]) -> "LocalScores":
        """The list with each (child, parents, score) too. They are in the order of the children."""
        if not families:
            return self
        children, parent_sets, scores = zip(*families, strict=True)
        places = self.starts[list(children)]
        return replace(
            self,
            starts=self.starts + np.searchsorted(children, np.arange(len(self.starts))),
            parents=np.insert(self.parents, places, list(map(self.bits, parent_sets)), axis=0),
            scores=np.insert(self.scores, places, scores),
        )
