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
from exactpgm.data.standardising import DETERMINED
from exactpgm.data.table import Column, Covariance, Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block

if TYPE_CHECKING:
    from exactpgm.scores.bge import Bge
    from exactpgm.scores.dirichlet import Dirichlet
    from exactpgm.scores.likelihood import Likelihood

_Matrix = NDArray[np.float64]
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
    price = 1.0 if source.name == "aic" else source.penalty * math.log(source.data.rows) / 2
    columns = {v: data.columns[v] for v in variables} if isinstance(data, Table) else {}
    codes = {v: column.values for v, column in columns.items() if column.kind == "discrete"}
    levels = {v: len(columns[v].levels) for v in codes}
    if len(codes) == len(variables):
        return counts.likelihood(codes, piece, budget) - price * counts.dimension(piece, levels)
    if len(piece.nodes) > 1:
        if codes:
            names = ", ".join(repr(data.names[v]) for v in sorted(variables))
            raise InputError(
                f"the graph needs a joint fit of {names}, and that is made only among variables "
                "of one kind, all discrete or all continuous"
            )
        dimension = 2.0 * len(piece.nodes) + len(piece.edges())
        return _block_likelihood(data, piece, budget) - price * dimension
    if piece.nodes[0] in codes:
        return -math.inf
    if isinstance(data, Covariance):
        return _covariance_likelihood(data, variables) - price * (len(variables) + 1)
    measures = [columns[v] for v in variables if v not in codes]
    dimension = math.prod(map(float, levels.values())) * (len(measures) + 1)
    cells = counts.cells_of(list(codes.values()), data.rows)
    return _regression_likelihood(measures, cells) - price * dimension


def bge(source: "Bge", piece: Block, kept: Kept, _: Budget) -> float:
    data, family = _kept_part(source.data, piece, kept), _family(source.name, piece)
    rows, moments = data.rows, data.covariance(family)
    spreads = np.sqrt(moments.diagonal())
    if isinstance(data, Table):
        spreads[[not np.ptp(data.columns[v].values) for v in family]] = math.inf
    scatter = (rows - 1) * moments / np.outer(spreads, spreads)
    return bge_marginal(scatter, rows) - bge_marginal(scatter[:-1, :-1], rows)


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


def _block_likelihood(data: Data, block: Block, budget: Budget) -> float:
    variables, given = np.array([*block.parents, *block.nodes]), len(block.parents)
    moments = data.covariance(variables.tolist()) * (1 - 1 / data.rows)
    spreads = np.sqrt(moments.diagonal())
    sample, joined = moments / np.outer(spreads, spreads), np.zeros(moments.shape, bool)
    for clique in (block.parents, *block.cliques):
        inside = np.isin(variables, clique)
        joined[np.ix_(inside, inside)] = True
    if (fitted := least_log_determinant(sample, joined, budget)) == -math.inf:
        return fitted
    left = fitted - np.linalg.slogdet(sample[:given, :given])[1]
    alone = sum(_normal_likelihood(spread**2, data.rows) for spread in spreads[given:])
    return float(alone - data.rows / 2 * left)


def bge_marginal(scatter: _Matrix, rows: int) -> float:
    """The log marginal likelihood of variables with these centred sums of products."""
    size = len(scatter)
    freedom = size + 2
    gammas = sum(
        math.lgamma((rows + freedom - i) / 2) - math.lgamma((freedom - i) / 2) for i in range(size)
    )
    log_determinant = float(np.linalg.slogdet(scatter + np.eye(size) / 2)[1])
    constants = math.log(rows + 1) + rows * math.log(math.pi) + freedom * math.log(2)
    return gammas - size / 2 * constants - (rows + freedom) / 2 * log_determinant


def _regression_likelihood(family: Sequence[Column], cells: NDArray[np.int64]) -> float:
    """One regression of the last column on the others in each cell."""
    values = np.column_stack([column.values for column in family])
    if not np.ptp(values, axis=0).all():
        return -math.inf
    spreads = values.std(axis=0)
    ordered = ((values - values.mean(axis=0)) / spreads)[np.argsort(cells, kind="stable")]
    total = -len(values) * math.log(spreads[-1])
    for block in np.split(ordered, np.bincount(cells).cumsum()[:-1]):
        if len(block) <= len(family):
            return -math.inf
        root = np.asarray(np.linalg.qr(block - block.mean(axis=0), mode="r")) / math.sqrt(
            len(block)
        )
        if _has_determined(root):
            return -math.inf
        total += _normal_likelihood(root[-1, -1] ** 2, len(block))
    return total


def _covariance_likelihood(data: Covariance, family: Sequence[int]) -> float:
    moments = data.covariance(family)
    try:
        root = np.linalg.cholesky(moments).T
    except np.linalg.LinAlgError:
        return -math.inf
    if data.rows <= len(family) or _has_determined(root / np.sqrt(moments.diagonal())):
        return -math.inf
    return _normal_likelihood(root[-1, -1] ** 2 * (data.rows - 1) / data.rows, data.rows)


def _has_determined(root: _Matrix) -> bool:
    """Whether all the others determine some variable, given a triangular root of the covariance."""
    if abs(root.diagonal()).min() ** 2 < DETERMINED:
        return True
    return bool((np.linalg.inv(root) ** 2).sum(axis=1).max() > 1 / DETERMINED)


def _normal_likelihood(variance: float, rows: int) -> float:
    return -rows / 2 * (math.log(2 * math.pi * variance) + 1)
