"""Which values a measurement takes: its range, whole numbers, piles and limits."""

import math
from typing import NamedTuple

import numpy as np

from exactpgm.regression.newton import Array

# A pile has this many times the rows of the values beside it. It has a few rows, and at an end of
# the range a fiftieth of them; inside, where rounding makes heaps too, a fifth.
_TOWERING, _NEIGHBOURS, _FEWEST_IN_A_PILE = 3, 5, 5
_SHARE_AT_AN_END, _SHARE_INSIDE = 0.02, 0.2
# Random values leave a gap of so many mean spacings about once in 250 times.
_WIDE_GAP = 10


class Limit(NamedTuple):
    """All that lies beyond `at` is recorded as `recorded`."""

    at: float
    recorded: float


class Support(NamedTuple):
    """`pile` is the value that most rows share, if it stands out. A pile at an end is a limit."""

    least: float
    most: float
    is_whole: bool
    pile: float | None = None
    floor: Limit | None = None
    ceiling: Limit | None = None

    @classmethod
    def of(cls, values: Array) -> "Support":
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        is_whole = bool((np.rint(distinct) == distinct).all())

        def is_pile(place: int, share: float) -> bool:
            near = counts[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
            enough = max(_FEWEST_IN_A_PILE, share * counts.sum())
            towers = len(near) > 2 and counts[place] > _TOWERING * np.sort(near)[-2]
            return bool(towers and counts[place] >= enough)

        last, commonest = len(counts) - 1, int(counts.argmax())
        piles = [place for place in (0, last) if is_pile(place, _SHARE_AT_AN_END)]
        floor = _limit(distinct, is_whole) if 0 in piles else None
        ceiling = _limit(distinct[::-1], is_whole) if last in piles else None
        piles += [commonest] * is_pile(commonest, _SHARE_INSIDE)
        pile = float(distinct[max(piles, key=lambda place: counts[place])]) if piles else None
        return cls(float(distinct[0]), float(distinct[-1]), is_whole, pile, floor, ceiling)

    @property
    def bounds(self) -> tuple[float, float]:
        """An amount is never negative, and a share is never above 1."""
        if self.least < 0:
            return -math.inf, math.inf
        return 0, 1 if 0.5 < self.most <= 1 else math.inf

    def rounded(self, values: Array) -> Array:
        """Round-off must not move a value off its pile."""
        if self.pile is not None:
            is_near = abs(values - self.pile) < 1e-9 * (self.most - self.least)
            values = np.where(is_near, self.pile, values)
        return np.rint(values) + 0.0 if self.is_whole else values


def _limit(inwards: Array, is_whole: bool) -> Limit:
    """The reader makes 0.15 of <0.3, and the gap above such a pile shows the true limit."""
    gaps = np.diff(inwards[: _NEIGHBOURS + 2])
    at = inwards[0]
    if abs(gaps[0]) > _WIDE_GAP * abs(gaps[1:].mean()):
        at = inwards[1]
    elif is_whole and abs(gaps[0]) == 1:
        at += gaps[0] / 2
    return Limit(float(at), float(inwards[0]))
