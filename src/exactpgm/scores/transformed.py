"""A table with its measurements transformed, for the scores and tests that take them as given."""

from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table


def transformed(data: Data, transform: str, budget: Budget) -> Data:
    """Under `auto`, the columns that the posterior score would rank are ranked."""
    if transform == "none" or not isinstance(data, Table) or not data.columns:
        return data
    from exactpgm.scores.posterior.features import normal_scores
    from exactpgm.scores.posterior.forms import Columns

    chosen, columns = Columns.of(data, transform, budget), list(data.columns)
    for v, column in enumerate(columns):
        if column.levels:
            continue
        if chosen.forms[v] == "ranks":
            columns[v] = replace(column, values=normal_scores(column.values))
        elif column.name in chosen.wild:
            # These methods take no new gaps, so a wild value moves in to the nearest other.
            tame = column.values[~np.isnan(chosen.features[v])]
            columns[v] = replace(column, values=column.values.clip(tame.min(), tame.max()))
    return replace(data, columns=tuple(columns))
