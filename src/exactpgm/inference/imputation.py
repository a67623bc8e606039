"""Multiple imputation from the graph's own model, which is fitted along the way.

This is data augmentation (Tanner and Wong 1987), with a fit to a resample standing in for a draw
of the parameters. It is sound when values are missing at random.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.graphs.blocks import Block
from exactpgm.inference.factors.choice import refit, unset_rows
from exactpgm.inference.factors.factor import (
    Array,
    Categorical,
    Factor,
    Values,
    rows_of,
    values_of,
)
from exactpgm.regression.supports import Support

_CANDIDATES = 8
# The start is forgotten when this share of its error is left.
_FORGOTTEN = 0.002
# With so many rows, and under this share incomplete, the fit to the others is as good as known.
MANY_ROWS, _LITTLE = 30_000, 0.1


class MissingValues:
    """The rows that each incomplete column lacks."""

    def __init__(self, data: Data) -> None:
        found = (
            np.flatnonzero(c.missing) for c in (data.columns if isinstance(data, Table) else ())
        )
        self.by_column = {v: rows for v, rows in enumerate(found) if len(rows)}

    def touch(self, block: Block) -> bool:
        return not self.by_column.keys().isdisjoint((*block.nodes, *block.parents))

    def rows_of(self, variables: Iterable[int]) -> NDArray[np.intp]:
        each = (self.by_column[v] for v in variables if v in self.by_column)
        return reduce(np.union1d, each, np.empty(0, np.intp))


def roughly_filled(table: Table, missing: MissingValues, rng: np.random.Generator) -> Table:
    """With random values of each column for the missing ones. A complete table stays as it is."""
    if not missing.by_column:
        return table
    values = values_of(table)
    for v, lacking in missing.by_column.items():
        values[v] = values[v].copy()
        # The place of each chosen value among those that are there, and then among all the rows.
        chosen = rng.integers(table.rows - len(lacking), size=len(lacking))
        chosen += np.searchsorted(lacking - np.arange(len(lacking)), chosen, "right")
        values[v][lacking] = values[v][chosen]
    return _with_values(table, values)


def completed_tables(
    table: Table,
    missing: MissingValues,
    start: Table,
    factors: Sequence[Factor],
    rng: np.random.Generator,
    budget: Budget,
    is_straight: bool,
) -> list[Table]:
    """The more is missing from any one clique, the more tables, and the more sweeps for each.

    The `factors` are those that hold an incomplete column. Unless they are only straight ones,
    values are of a kind that their column has, and a large table that lacks little gets one copy.
    """
    budget.report("filling in missing values")
    cliques = (clique for factor in factors for clique in factor.block.cliques)
    share = min(0.9, max(len(missing.rows_of(clique)) for clique in cliques) / table.rows)
    settling = max(2, math.ceil(math.log(_FORGOTTEN) / math.log(share)))
    wanted, between = int(np.clip(50 * share, 5, 20)), 1 + int(3 * share)
    is_ample = not is_straight and table.rows >= MANY_ROWS and share < _LITTLE
    wanted = 1 if is_ample else wanted
    supports = {
        v: Support.of(column.values)
        for v in missing.by_column
        if not (is_straight or (column := table.columns[v]).levels)
    }
    size = 16 * wanted * table.rows * len(missing.by_column if is_ample else table.columns)
    budget.require_memory(size, "filling in missing values", "use --missing rows")
    tables, current = list[Table](), start
    for sweep in range(-settling, wanted * between):
        if not is_ample:
            resample = rows_of(current, rng.integers(table.rows, size=table.rows))
            factors = [refit(factor, resample, budget) for factor in factors]
        values = values_of(current)
        for v, lacking in missing.by_column.items():
            if current is start or tables:  # Those tables are kept.
                values[v] = values[v].copy()
            drawn = _redrawn(v, lacking, table, values, factors, rng)
            if own := supports.get(v):
                drawn = own.rounded(
                    drawn.clip(own.least if own.least >= 0 else None, own.bounds[1])
                )
            values[v][lacking] = drawn
        current = _with_values(table, values)
        if sweep >= 0 and sweep % between == 0:
            tables.append(current)
    return tables


def stacked(tables: Sequence[Table]) -> Table:
    """All their rows, as one table."""
    if len(tables) == 1:
        return tables[0]
    first = tables[0]
    repeated = rows_of(first, np.tile(np.arange(first.rows), len(tables)))
    places = range(len(first.columns))
    values = {v: np.concatenate([table.columns[v].values for table in tables]) for v in places}
    return _with_values(repeated, values)


def pooled_error(estimates: Array, errors: Array) -> Array:
    """Rubin's rule, for results that have a row for each completed table."""
    between = estimates.var(axis=0, ddof=1) if len(estimates) > 1 else 0
    return np.asarray(np.sqrt((errors**2).mean(axis=0) + (1 + 1 / len(estimates)) * between))


def _redrawn(
    v: int,
    lacking: NDArray[np.intp],
    table: Table,
    values: Values,
    factors: Sequence[Factor],
    rng: np.random.Generator,
) -> Array:
    """One of the present value and some drawn from its own factor, by how they suit its children.

    That leaves the variable's distribution given all the others as it is.
    """
    children = [factor for factor in factors if v in factor.block.parents]
    own = next(factor for factor in factors if v in factor.block.nodes)
    rows = np.tile(lacking, _CANDIDATES if children else 1)
    tried = {u: values[u][rows] for factor in (own, *children) for u in factor.variables}
    tried[v] = own.conditional(v, tried, len(rows)).draw(rng)
    if not children:
        return tried[v]
    tried[v][: len(lacking)] = values[v][lacking]
    logs = np.zeros(len(rows))
    for child in children:
        logs += np.where(
            unset_rows(table, child.block)[rows], child.log_density(tried, len(rows)), 0
        )
    chosen = Categorical.proportional_to(logs.reshape(_CANDIDATES, -1)).draw(rng)
    return np.asarray(tried[v][chosen * len(lacking) + np.arange(len(lacking))])


def _with_values(table: Table, values: Values) -> Table:
    columns = (replace(column, values=values[v]) for v, column in enumerate(table.columns))
    return replace(table, columns=tuple(columns))
