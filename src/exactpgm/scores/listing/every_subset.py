"""The parent sets of the best networks of a narrow table, by a programme over all its subsets."""

import math

import numpy as np

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.knowledge.rules import Rules
from exactpgm.scores.listing.parent_sets import allowed_parents
from exactpgm.scores.local_scores import LocalScores, packed
from exactpgm.scores.table_score import TableScore, offsets_by_child, terms_by_child

# The tables then take 420 MiB.
_MOST_VARIABLES = 22


class EverySubset:
    """The rules must only forbid arrows and limit parents. `work` is infinite if it cannot run."""

    def __init__(self, source: TableScore, rules: Rules, budget: Budget) -> None:
        self._source, self._rules, self.work = source, rules, math.inf
        size = len(source.names)
        if size <= _MOST_VARIABLES:
            self._terms = terms_by_child(source)
            work, tables = _scoring.needs_of_every_subset(self._terms, rules.max_parents)
            if tables + source.working_memory(budget.threads) <= budget.room():
                self.work = work

    def needed_sets(self, budget: Budget, margin: float) -> LocalScores | None:
        """Those of the best order, and of any within `margin` of it. None if time runs out."""
        budget.report("scoring every subset")
        source, allowed = self._source, packed(allowed_parents(self._source, self._rules))
        children = _scoring.best_of_every_subset(
            self._terms, self._rules.max_parents, allowed, margin, budget.threads,
            lambda *_: budget.spent(),
        )  # fmt: skip
        budget.spend(self.work)
        if not children:
            return None
        counts = [len(scores) for _, scores in children]
        parents, scores = map(np.concatenate, zip(*children, strict=True))
        scores += np.repeat(offsets_by_child(source), counts)
        return LocalScores(source.names, np.cumsum([0, *counts]), parents[:, None], scores, True)
