"""The checker's likelihoods of discrete variables. `codes[v]` holds each row's level of v."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block

Codes = Mapping[int, NDArray[Any]]

_MOST_CELLS = 2 * 10**7
_MOST_STEPS, _MOST_DIRECTIONS = 300, 2000
_PRECISION = 1e-9


def cells_of(columns: Sequence[NDArray[Any]], rows: int) -> NDArray[np.int64]:
    """Each row's configuration, numbered from 0 among those that occur."""
    cells = np.zeros(rows, np.int64)
    for column in columns:
        cells = cells * (column.max() + 1) + column
        if cells.max() < rows:
            cells = (np.cumsum(np.bincount(cells) > 0) - 1)[cells]
        else:
            cells = np.unique(cells, return_inverse=True)[1]
    return cells


def entropy_term(columns: Sequence[NDArray[Any]], rows: int) -> float:
    """The most log-likelihood that a full table of the columns can have."""
    counts = np.bincount(cells_of(columns, rows))
    return float(counts @ np.log(counts / rows))


def dimension(block: Block, levels: Mapping[int, int]) -> float:
    """Each complete set that holds a node has the product of its members' levels less one."""
    if len(block.nodes) == 1:
        return (levels[block.nodes[0]] - 1) * math.prod(float(levels[u]) for u in block.parents)
    complete = {
        part
        for clique in block.cliques
        for size in range(len(clique))
        for part in combinations(clique, size + 1)
        if not set(part).isdisjoint(block.nodes)
    }
    return sum(math.prod(levels[v] - 1.0 for v in part) for part in complete)


def likelihood(codes: Codes, block: Block, budget: Budget) -> float:
    """The most log-likelihood that the nodes can have, given the parents."""
    rows = len(codes[block.nodes[0]])
    given = [codes[u] for u in block.parents]
    if len(block.nodes) == 1:
        return entropy_term([*given, codes[block.nodes[0]]], rows) - entropy_term(given, rows)
    strata = cells_of(given, rows)
    grid = _possible_cells(codes, block, np.unique(strata, return_index=True)[1], budget)
    # One numbering serves the rows and the cells, which follow them.
    both = {v: np.concatenate([codes[v], own]) for v, own in grid.items()}
    size = len(both[block.nodes[0]])
    margins = [cells_of([both[v] for v in own], size) for own in (block.parents, *block.cliques)]
    starts = np.cumsum([0, *(own.max() + 1 for own in margins)])
    entries = np.array(margins) + starts[:-1, None]
    counts = np.bincount(entries[:, :rows].ravel()).astype(float)
    fitted = _poisson_maximum(entries[:, rows:], counts, budget)
    return fitted - entropy_term(given, rows) - rows * math.log(rows) + rows


def _possible_cells(codes: Codes, block: Block, examples: NDArray[Any], budget: Budget) -> Codes:
    """For each configuration of the parents, those of the nodes that no empty margin rules out."""
    grid = {u: codes[u][examples] for u in block.parents}
    size, rows = len(examples), len(codes[block.nodes[0]])
    for node in block.nodes:
        budget.check()
        levels = np.unique(codes[node])
        if size * len(levels) > _MOST_CELLS:
            raise InputError(f"the graph needs a table of over {_MOST_CELLS:,} cells")
        grid = {v: own.repeat(len(levels)) for v, own in grid.items()} | {
            node: np.tile(levels, size)
        }
        for clique in block.cliques:
            if node in clique and grid.keys() >= set(clique):
                both = [np.concatenate([codes[v], grid[v]]) for v in clique]
                cells = cells_of(both, len(both[0]))
                occurs = np.isin(cells[rows:], cells[:rows])
                grid = {v: own[occurs] for v, own in grid.items()}
        size = len(grid[node])
    return grid


def _poisson_maximum(
    entries: NDArray[np.int64], counts: NDArray[np.float64], budget: Budget
) -> float:
    """The maximum of counts . w - sum of exp(w[entries] summed), by Newton's method.

    Each step comes from conjugate gradients, so no matrix is formed.
    """

    def by_margin(of_cells: NDArray[np.float64]) -> NDArray[np.float64]:
        sums = np.bincount(entries.ravel(), np.tile(of_cells, len(entries)), len(counts))
        return np.asarray(sums, float)

    weights, expected = np.zeros(len(counts)), np.ones(entries.shape[1])
    for margin in [*entries] * 3:
        ratios = counts / np.bincount(margin, expected, len(counts)).clip(1e-300)
        weights[np.unique(margin)] += np.log(ratios[np.unique(margin)])
        expected *= ratios[margin]
    for _ in range(_MOST_STEPS):
        gradient = residual = counts - by_margin(expected)
        step, direction = np.zeros(len(counts)), residual / counts
        first = size = float(residual @ direction)
        for _ in range(_MOST_DIRECTIONS):
            budget.check()
            if size <= max(1e-6 * first, _PRECISION**2):
                break
            pushed = (
                by_margin(expected * direction[entries].sum(axis=0)) + 1e-13 * counts * direction
            )
            length = size / float(direction @ pushed)
            step, residual = step + length * direction, residual - length * pushed
            before, size = size, float(residual @ (residual / counts))
            direction = residual / counts + size / before * direction
        if gradient @ step < _PRECISION:
            return float(counts @ weights - expected.sum())
        change = step[entries].sum(axis=0)
        length = min(1.0, 20 / max(change.max(), 1))
        while expected @ (np.expm1(length * change) - length * change) > length * gradient @ step:
            length /= 2
        weights += length * step
        expected *= np.exp(length * change)
    raise InputError("the graph's table is too sparse for its fit to converge")
