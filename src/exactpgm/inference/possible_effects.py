"""Every effect of one variable on another that a graph's readings allow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Pair
from exactpgm.inference.designs import require_own_values
from exactpgm.inference.effects import Estimates, contrasts, estimate
from exactpgm.inference.factors.factor import Array, rows_of
from exactpgm.inference.fitting import Fitter
from exactpgm.inference.readings import (
    Candidates,
    adjustment_set,
    causal_nodes,
    component_of,
)


class PossibleEffect(NamedTuple):
    """It holds under these `directions`. If it passes `through` no node, it is 0."""

    estimates: Estimates
    adjusted: tuple[str, ...]
    through: frozenset[str]
    directions: tuple[Pair, ...]
    is_through_lines: bool
    completions: int

    def figures(self) -> Array:
        """For each contrast: the estimate, the two ends of its interval, and its standard error."""
        values, errors, _ = self.estimates
        margins = self.estimates.margins()
        return np.column_stack([values, values - margins, values + margins, errors])


def possible_effects(
    data: Data, candidates: Candidates, cause: str, outcome: str, budget: Budget
) -> list[PossibleEffect]:
    """Readings with the same adjustment set have the same effect, and count once."""
    if isinstance(data, Table) and data.design and cause in data.design.traits:
        require_own_values(data, f"the effect of {cause!r}, in which no subject changes")
    alike = candidates.readings([cause], [outcome], budget)
    index = candidates.member.index
    x, y = index[cause], index[outcome]
    fitter = Fitter(data, candidates.member, budget)
    found = []
    for readings, directions in alike:
        through = frozenset[str]().union(*(causal_nodes(g, cause, [outcome]) for g in readings))
        adjusted = adjustment_set(readings[0], cause, causal_nodes(readings[0], cause, [outcome]))
        if not through:
            found.append(no_effect(data, x, y)._replace(directions=directions))
            continue
        others, tables = [index[v] for v in adjusted], list[Data]([data])
        if isinstance(data, Table):
            has_gaps = any(data.columns[v].missing.any() for v in (x, y, *others))
            on_the_way = [index[v] for v in component_of(readings[0], through) - {cause}]
            tables = [
                _unset(table, on_the_way) for table in (fitter.completed if has_gaps else [data])
            ]
        estimates = estimate(tables, x, y, others, budget)
        has_lines = all(graph.neighbours[cause] for graph in readings)
        found.append(
            PossibleEffect(estimates, adjusted, through, directions, has_lines, len(tables))
        )
    return found


def no_effect(data: Data, cause: int, outcome: int) -> PossibleEffect:
    zeros = np.zeros(len(contrasts(data, cause, outcome)))
    return PossibleEffect(Estimates(zeros, zeros, 1), (), frozenset(), (), False, 1)


def percentile_intervals(estimates: Sequence[Array]) -> Array:
    """A row for each contrast. Each resample has one vote, which its possible effects share."""
    weights = np.concatenate([np.full(len(own), 1 / len(own)) for own in estimates])
    pooled = np.concatenate(estimates)
    return np.quantile(pooled, [0.025, 0.975], axis=0, method="inverted_cdf", weights=weights).T


def _unset(table: Table, variables: Sequence[int]) -> Table:
    """The rows on which none of these was set from outside."""
    marks = [m for v in variables if (m := table.columns[v].set_rows) is not None]
    if not marks:
        return table
    if not len(rows := np.flatnonzero(~np.any(marks, axis=0))):
        raise InputError("in every row, the outcome or a variable on the way to it was set")
    return rows_of(table, rows)
