"""Every parent set that no subset beats, which the bounds of a regression find with no dual values.

Their number grows about geometrically with a child's candidates. So two listings among some of the
candidates forecast the work of the whole.
"""

import math
from functools import partial

import numpy as np

from exactpgm.budget import Budget
from exactpgm.engines.scores.column_generation import Generation
from exactpgm.knowledge.rules import Rules
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.table_score import TableScore

# Of the candidates, in each trial. Two more such steps lead to them all.
_SHARES = (1 / 2, 2 / 3)
# Of the work, for a trial. A step multiplies it by four or more.
_FOR_A_TRIAL = 1 / 32
# What a set adds to the search over subsets.
_WORK_OF_A_SET = 4000


class UnbeatenSets:
    """`listed` is finished up to `size` parents.

    `work` is a forecast for the listing and the search over it, and infinite if far above `most`.
    """

    def __init__(
        self,
        source: TableScore,
        rules: Rules,
        listed: LocalScores,
        size: int,
        most: float,
        budget: Budget,
    ) -> None:
        # One serves every listing, since each then begins with the children that took longest.
        self._generation = generation = Generation(source, rules, budget)
        self._list = partial(generation.unbeaten_sets, listed, size)
        self.work, works, self._allowed = math.inf, [], generation.allowed
        count = len(source.names)
        ranks = np.random.default_rng(0).permuted(np.indices((count, count))[1], axis=1)
        for share in _SHARES:
            generation.allowed, before = (
                self._allowed & (ranks < share * count),
                generation.work_done,
            )
            if not (found := self._list(budget, _FOR_A_TRIAL * most)):
                return
            sets = len(found.scores) - len(listed.scores)
            works.append(1 + generation.work_done - before + _WORK_OF_A_SET * sets)
        self.work = works[1] * (works[1] / works[0]) ** 2

    def needed_sets(self, budget: Budget) -> LocalScores | None:
        """None if the forecast was far too low."""
        self._generation.allowed = self._allowed
        return self._list(budget, 2 * self.work)
