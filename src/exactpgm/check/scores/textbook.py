"""BIC, AIC, BDeu, K2 and BGe from their definitions. docs/methods/scores.md gives the formulas.

They work from the rows, where the compiled scorer works from sums of products.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.check.scores import counts
from exactpgm.check.scores.covariances import least_log_determinant
from exactpgm.data.table import Column, Covariance, Data, Table
from exactpgm.errors import CheckError, InputError
from exactpgm.graphs.blocks import Block
from exactpgm.regression.least_squares import DETERMINED

if TYPE_CHECKING:
    from exactpgm.scores.bge import Bge
    from exactpgm.scores.dirichlet import Dirichlet
    from exactpgm.scores.likelihood import Likelihood

_Matrix = NDArray[np.float64]
# A matrix may have eigenvalues a little below 0, which its root lacks.
_ROOT_ERROR = 1e-8
# Marks the rows on which a family is scored, if those are not all.
Kept = NDArray[np.bool_] | None


def discrete_of(data: Data) -> set[int]:
    columns = data.columns if isinstance(data, Table) else ()
    return {v for v, column in enumerate(columns) if column.kind == "discrete"}


def _kept_part(data: Data, piece: Block, kept: Kept) -> Data:
    """Only the piece's own columns are cut down."""
    if kept is None or not isinstance(data, Table):
        return data
    columns = list(data.columns)
    for v in (*piece.nodes, *piece.parents):
        columns[v] = replace(columns[v], values=columns[v].values[kept])
    return Table(tuple(columns), int(kept.sum()))


def penalised(source: "Likelihood", piece: Block, kept: Kept, budget: Budget) -> float:
    data, variables = _kept_part(source.data, piece, kept), [*piece.parents, *piece.nodes]
    penalty = 1.0 if source.name == "aic" else source.penalty * math.log(source.data.rows) / 2
    columns = {v: data.columns[v] for v in variables} if isinstance(data, Table) else {}
    codes = {v: column.values for v, column in columns.items() if column.kind == "discrete"}
    levels = {v: len(columns[v].levels) for v in codes}
    if len(codes) == len(variables):
        return counts.likelihood(codes, piece, budget) - penalty * counts.dimension(piece, levels)
    if len(piece.nodes) > 1:
        if codes:
            names = ", ".join(repr(data.names[v]) for v in sorted(variables))
            raise InputError(
                f"the graph needs a joint fit of {names}, and that is made only among variables "
                "of one kind, all discrete or all continuous"
            )
        dimension = 2.0 * len(piece.nodes) + len(piece.edges())
        return _block_likelihood(source, data, piece, budget) - penalty * dimension
    if piece.nodes[0] in codes:
        return -math.inf
    if isinstance(data, Covariance):
        return _covariance_likelihood(source, variables) - penalty * (len(variables) + 1)
    measures = [columns[v] for v in variables if v not in codes]
    dimension = math.prod(map(float, levels.values())) * (len(measures) + 1)
    cells = counts.cells_of(list(codes.values()), data.rows)
    return _regression_likelihood(measures, cells) - penalty * dimension


def bge(source: "Bge", piece: Block, kept: Kept, _: Budget) -> float:
    data, family = _kept_part(source.data, piece, kept), _family(source.name, piece)
    scaled = _standard_root(source, data, family) * math.sqrt(data.rows - 1)
    return bge_marginal(scaled, data.rows) - bge_marginal(scaled[:, :-1], data.rows)


def dirichlet(source: "Dirichlet", piece: Block, kept: Kept, _: Budget) -> float:
    data = _kept_part(source.data, piece, kept)

    def log_rising(columns: Sequence[Column], prior: float) -> float:
        cells = counts.cells_of([column.values for column in columns], data.rows)
        sizes, repeats = np.unique(np.bincount(cells), return_counts=True)
        products = np.log(prior + np.arange(sizes[-1], dtype=np.longdouble)).cumsum()
        return float(products[sizes - 1] @ repeats)

    assert isinstance(data, Table)
    family = [data.columns[v] for v in _family(source.name, piece)]
    configurations = math.prod(float(len(column.levels)) for column in family)
    prior = 1.0 if source.name == "k2" else source.ess / configurations
    if prior == 0:
        return -math.inf
    return log_rising(family, prior) - log_rising(family[:-1], prior * len(family[-1].levels))


def _family(name: str, piece: Block) -> list[int]:
    if len(piece.nodes) > 1:
        raise InputError(f"{name} scores only graphs that are equivalent to a DAG")
    return [*piece.parents, *piece.nodes]


def _standardised(column: Column) -> tuple[_Matrix, float]:
    """With the log of the standard deviation. Scaling by a power of 2 first is exact."""
    if column.values.min() == column.values.max():
        return np.zeros(len(column.values)), -math.inf
    power = math.frexp(max(column.values.max(), -column.values.min()))[1]
    values = np.ldexp(column.values, -power)
    values -= values.mean()
    spread = float(values.std())
    return (values - values.mean()) / spread, math.log(spread) + power * math.log(2)


def _log_spread(data: Data, v: int) -> float:
    if isinstance(data, Table):
        return _standardised(data.columns[v])[1]
    return math.log(data.matrix[v, v] * (1 - 1 / data.rows)) / 2


def _standard_root(source: "Likelihood | Bge", data: Data, variables: Sequence[int]) -> _Matrix:
    """A triangle whose sums of products are the correlations."""
    if isinstance(data, Table):
        values = np.column_stack([_standardised(data.columns[v])[0] for v in variables])
        return np.asarray(np.linalg.qr(values / math.sqrt(data.rows), mode="r"))
    # The last digit of a nearly singular matrix moves its score, so all graphs go by one root.
    root, moments = source.root[:, variables], data.covariance(variables)
    spreads = np.sqrt(moments.diagonal())
    if np.abs(root.T @ root - moments / spreads / spreads[:, None]).max() > _ROOT_ERROR:
        raise CheckError("the score's square root is not that of the covariance matrix")
    return np.asarray(np.linalg.qr(root, mode="r"))


def _block_likelihood(source: "Likelihood", data: Data, block: Block, budget: Budget) -> float:
    variables = [*block.parents, *block.nodes]
    root = _standard_root(source, data, variables)
    cliques = [[variables.index(v) for v in own] for own in (block.parents, *block.cliques)]
    if (fitted := least_log_determinant(root, cliques, budget)) == -math.inf:
        return fitted
    left = fitted / 2 - np.log(np.abs(root.diagonal()[: len(block.parents)])).sum()
    alone = sum(_normal_likelihood(_log_spread(data, v), data.rows) for v in block.nodes)
    return float(alone - data.rows * left)


def bge_marginal(centred: _Matrix, rows: int) -> float:
    """The log marginal likelihood of variables with the same sums of products as `centred`."""
    size: int = centred.shape[1]
    freedom = size + 2
    gammas = sum(
        math.lgamma((rows + freedom - i) / 2) - math.lgamma((freedom - i) / 2) for i in range(size)
    )
    root = np.asarray(np.linalg.qr(np.vstack([centred, np.eye(size) / math.sqrt(2)]), mode="r"))
    log_determinant = 2 * float(np.log(np.abs(root.diagonal())).sum())
    constants = math.log(rows + 1) + rows * math.log(math.pi) + freedom * math.log(2)
    return gammas - size / 2 * constants - (rows + freedom) / 2 * log_determinant


def _regression_likelihood(family: Sequence[Column], cells: NDArray[np.int64]) -> float:
    """One regression of the last column on the others in each cell."""
    values, spreads = zip(*map(_standardised, family), strict=True)
    if -math.inf in spreads:
        return -math.inf
    ordered = np.column_stack(values)[np.argsort(cells, kind="stable")]
    total: float = -len(ordered) * spreads[-1]
    for block in np.split(ordered, np.bincount(cells).cumsum()[:-1]):
        if len(block) <= len(family):
            return -math.inf
        root = np.asarray(np.linalg.qr(block - block.mean(axis=0), mode="r")) / math.sqrt(
            len(block)
        )
        if _has_determined(root):
            return -math.inf
        total += _normal_likelihood(math.log(abs(root[-1, -1])), len(block))
    return total


def _covariance_likelihood(source: "Likelihood", family: Sequence[int]) -> float:
    data = source.data
    root = _standard_root(source, data, family)
    if data.rows <= len(family) or _has_determined(root):
        return -math.inf
    return _normal_likelihood(
        math.log(abs(root[-1, -1])) + _log_spread(data, family[-1]), data.rows
    )


def _has_determined(root: _Matrix) -> bool:
    """Whether all the others determine some variable, given a triangular root of the covariance."""
    if abs(root.diagonal()).min() ** 2 < DETERMINED:
        return True
    return bool((np.linalg.inv(root) ** 2).sum(axis=1).max() > 1 / DETERMINED)


def _normal_likelihood(log_spread: float, rows: int) -> float:
    return -rows / 2 * (math.log(2 * math.pi) + 2 * log_spread + 1)
