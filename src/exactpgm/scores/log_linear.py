"""Maximum likelihood for a block of discrete variables, by iterative proportional fitting.

Cells under an empty margin are left out at the start. In a sparse table the maximum can still lie
on the boundary, which proportional fitting approaches too slowly. Newton's method then takes
over: each of its steps shrinks the vanishing cells by a constant factor.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block
from exactpgm.regression.newton import Height, climb

_Vector = NDArray[np.float64]
_Indices = NDArray[np.int64]
MOST_CELLS = 2 * 10**7
_MOST_SWEEPS = 300
# Margins are fitted to this share of their counts, or else the log-likelihood to this amount.
_MARGIN_PRECISION, _LIKELIHOOD_PRECISION = 1e-11, 1e-8
# No cell has so many rows, and its square is still finite.
_LARGEST_LOG = 50


class LogLinearBlock(NamedTuple):
    """Given the parents, the nodes' probability is proportional to exp of the potentials' sum.

    Each clique has a potential, with an axis for each member.
    """

    log_likelihood: float
    potentials: list[_Vector]


class _Margin(NamedTuple):
    """The cells of a margin that occur: their numbers, their counts, and the one for each cell."""

    numbers: _Indices
    counts: _Vector
    of_cell: _Indices


def log_linear_dimension(table: Table, block: Block) -> float:
    """Each complete set that holds a node has the product of its members' levels less one."""
    order = [*block.nodes, *block.parents]
    near = {v: {u for clique in block.cliques if v in clique for u in clique} for v in order}

    def starting_at(place: int, candidates: list[int]) -> float:
        first = candidates[place]
        later = [u for u in candidates[place + 1 :] if u in near[first]]
        extensions = sum(starting_at(each, later) for each in range(len(later)))
        return (len(table.columns[first].levels) - 1.0) * (1 + extensions)

    return sum(starting_at(place, order) for place in range(len(block.nodes)))


def cell_numbers(columns: Iterable[NDArray[np.int32]], rows: int) -> _Indices:
    """Each row's configuration of these codes, numbered from 0 among those that occur."""
    cells, span = np.zeros(rows, np.int64), 1
    for codes in columns:
        levels = int(codes.max()) + 1
        cells, span = cells * levels + codes, span * levels
        if span > rows:
            cells = np.unique(cells, return_inverse=True)[1]
            span = int(cells.max()) + 1
    numbers: _Indices = (np.bincount(cells) > 0).cumsum() - 1
    return numbers[cells]


def shape_of(table: Table, variables: Sequence[int]) -> tuple[int, ...]:
    """The shape of these variables' table, which must be small enough to hold."""
    shape = tuple(len(table.columns[v].levels) for v in variables)
    if math.prod(shape) > MOST_CELLS:
        raise _too_large(table, variables)
    return shape


def fit_log_linear(table: Table, block: Block, budget: Budget) -> LogLinearBlock:
    shapes = [shape_of(table, clique) for clique in block.cliques]
    strata = cell_numbers([table.columns[u].values for u in block.parents], table.rows)
    seen = [
        np.ravel_multi_index([table.columns[v].values for v in clique], shape)
        for clique, shape in zip(block.cliques, shapes, strict=True)
    ]
    cell_strata, cells = _support(table, block, strata, seen, budget)
    margins = [_margin(*pair) for pair in zip([strata, *seen], [cell_strata, *cells], strict=True)]
    logs = [np.zeros(len(margin.counts)) for margin in margins]
    if not _fit_proportionally(margins, logs, budget) and not _fit_by_newton(margins, logs, budget):
        names = ", ".join(repr(table.names[v]) for v in block.nodes)
        raise InputError(f"the table of {names} is too sparse for its fit to converge")

    given, *of_cliques = margins
    logs[0] -= np.log(np.bincount(given.of_cell, _expected(margins, logs)))
    potentials = [np.full(shape, -math.inf) for shape in shapes]
    for potential, margin, values in zip(potentials, of_cliques, logs[1:], strict=True):
        potential.flat[margin.numbers] = values
    log_likelihood = sum(m.counts @ values for m, values in zip(margins, logs, strict=True))
    return LogLinearBlock(float(log_likelihood), potentials)


def _too_large(table: Table, variables: Sequence[int]) -> InputError:
    names = ", ".join(repr(table.names[v]) for v in variables)
    return InputError(f"the graph needs a table of over {MOST_CELLS:,} cells for {names}")


def _support(
    table: Table, block: Block, strata: _Indices, seen: Sequence[_Indices], budget: Budget
) -> tuple[_Indices, list[_Indices]]:
    """The cells under no empty margin: each one's stratum, and its number in each clique."""
    kept, examples = np.unique(strata, return_index=True)
    codes = {u: table.columns[u].values[examples] for u in block.parents}

    def numbers(clique: Sequence[int]) -> _Indices:
        return np.ravel_multi_index([codes[v] for v in clique], shape_of(table, clique))

    for node in block.nodes:
        budget.check()
        levels = np.arange(len(table.columns[node].levels), dtype=np.int32)
        size = len(kept) * len(levels)
        if size > MOST_CELLS:
            raise _too_large(table, [*block.nodes, *block.parents])
        each = 8 * (len(block.nodes) + len(block.parents) + 3 * len(block.cliques))
        budget.require_memory(size * each, "fitting this graph", "use fewer lines")
        codes = {v: np.repeat(values, len(levels)) for v, values in codes.items()}
        codes[node] = np.tile(levels, len(kept))
        possible = np.ones(size, dtype=bool)
        for clique, occurring in zip(block.cliques, seen, strict=True):
            if node in clique and codes.keys() >= set(clique):
                possible &= np.isin(numbers(clique), occurring)
        kept = np.repeat(kept, len(levels))[possible]
        codes = {v: values[possible] for v, values in codes.items()}
    return kept, [numbers(clique) for clique in block.cliques]


def _margin(of_rows: _Indices, of_cells: _Indices) -> _Margin:
    numbers, counts = np.unique(of_rows, return_counts=True)
    return _Margin(numbers, counts.astype(float), np.searchsorted(numbers, of_cells))


def _expected(margins: Sequence[_Margin], logs: Sequence[_Vector]) -> _Vector:
    return np.exp(sum(values[m.of_cell] for m, values in zip(margins, logs, strict=True)))


def _fit_proportionally(margins: Sequence[_Margin], logs: list[_Vector], budget: Budget) -> bool:
    expected = _expected(margins, logs)
    for _ in range(_MOST_SWEEPS):
        error = 0.0
        for margin, values in zip(margins, logs, strict=True):
            budget.check()
            ratios = margin.counts / np.bincount(margin.of_cell, expected)
            expected *= ratios[margin.of_cell]
            values += np.log(ratios)
            error = max(error, abs(ratios - 1).max())
        if error < _MARGIN_PRECISION:
            return True
    return False


def _fit_by_newton(margins: Sequence[_Margin], logs: list[_Vector], budget: Budget) -> bool:
    from scipy.sparse import csr_array

    starts = np.cumsum([0, *map(len, logs)])
    budget.require_memory(32 * int(starts[-1]) ** 2, "fitting a sparse table", "use fewer edges")
    entries = np.column_stack([m.of_cell for m in margins]) + starts[:-1]
    row_starts = np.arange(0, entries.size + 1, len(margins))
    design = csr_array((np.ones(entries.size), entries.ravel(), row_starts))
    counts = np.concatenate([margin.counts for margin in margins])

    def height_at(point: _Vector) -> Height | None:
        budget.check()
        if (of_cells := design @ point).max() > _LARGEST_LOG:
            return None
        expected = np.exp(of_cells)
        curvature = (design.T @ (design * expected[:, None])).toarray()
        return Height(counts @ point - expected.sum(), counts - design.T @ expected, curvature)

    summit = climb(height_at, np.concatenate(logs), precision=_LIKELIHOOD_PRECISION)
    logs[:] = np.split(summit.parameters, starts[1:-1])
    return summit.is_reached
