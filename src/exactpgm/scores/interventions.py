"""Scores for experiments: a variable is not scored on the rows where it was set from outside.

Variables that were set on the same rows share one score of the other rows. Only an arrow between
two of those can be reversed within a class, so equivalent graphs still tie.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.data.table import Table, unset_rows_by_group
from exactpgm.scores.gaussian import regression_terms
from exactpgm.scores.table_score import TableScore


@dataclass(frozen=True, eq=False)
class Unscored(TableScore):
    """For a variable that was set on nearly all rows. It scores 0, and can have no parents."""

    def plain_terms(self, variables: Sequence[int]) -> _scoring.Terms:
        return parentless_terms(len(variables))


def parentless_terms(size: int) -> _scoring.Terms:
    return regression_terms(np.eye(size), np.empty((0, size)), 2, 0, 0, most=1)


def without_set_rows(source: TableScore, fewest_rows: int, budget: Budget) -> TableScore:
    """The score, with a part of its own for each child that was ever set."""
    table, parts = source.data, dict[int, TableScore]()
    if not isinstance(table, Table):
        return source
    groups = unset_rows_by_group([column.set_rows for column in table.columns])
    size = len(groups) * source.memory_of_a_part()
    budget.require_memory(size, "scoring these experiments", "use fewer rows or columns")
    for children, rows in groups:
        budget.check()
        if len(rows) < fewest_rows:
            part: TableScore = Unscored(source.name, table, source.prior)
        else:
            part = source.on_rows(rows, children, budget)
        parts |= dict.fromkeys(children, part)
    return replace(source, parts=parts) if parts else source
