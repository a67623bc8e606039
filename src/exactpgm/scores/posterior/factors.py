"""The hidden factors on which an encoding is conditioned."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Factors(NamedTuple):
    """What a search for them found, which may be none.

    `strengths` has, for each factor, its partial correlation with each variable that it touches.
    `gain` is what the factors add to the score.
    """

    strengths: Sequence[Mapping[int, float]] = ()
    gain: float = 0
    is_finished: bool = True

    def reordered(self, variables: Sequence[int]) -> "Factors":
        new = {v: place for place, v in enumerate(variables)}
        strengths = [{new[v]: r for v, r in own.items()} for own in self.strengths]
        return self._replace(strengths=strengths)
