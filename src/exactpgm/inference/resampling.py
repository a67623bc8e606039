"""Drawing a resample."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.assembly import assemble
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.table import Covariance, Data, Design, Table
from exactpgm.prepare.designs import table_of


def resample(data: Data, number: int, budget: Budget) -> Data:
    """The resample of this number. It depends on nothing but the data, the seed and the number."""
    rng = np.random.default_rng([budget.seed, number])
    if isinstance(data, Covariance):
        return replace(data, matrix=_wishart(data.matrix, data.rows - 1, rng), notes=())
    if not data.columns:
        return data
    budget.require_memory(bytes_to_resample(data), "drawing a resample", MEMORY_ADVICE)
    if data.design:
        return table_of("a resample", _redrawn(data.design, rng), "testwise", budget)
    if data.sampling.clusters is None:
        rows, clusters = rng.integers(data.rows, size=data.rows), None
    else:
        rows, clusters = _whole_groups(data.sampling.clusters, rng)
    columns, declared = [column.take(rows) for column in data.columns], _with_spare_levels(data)
    sampling = data.sampling.take(rows)._replace(clusters=clusters)
    return assemble(
        "a resample", columns, budget, missing="testwise", declared=declared, sampling=sampling
    )


def bytes_to_resample(data: Data) -> int:
    """As drawn, sorted and standardised, with seven numbers a row for the sort: by measurement."""
    if isinstance(data, Covariance):
        return 0
    return 3 * sum(column.values.nbytes for column in data.columns) + 56 * data.rows


def _with_spare_levels(table: Table) -> set[str]:
    """The columns whose levels were declared, and are not all seen."""
    return {
        column.name
        for column in table.columns
        if column.levels
        and not np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:].all()
    }


def _wishart(covariance: Any, freedom: int, rng: np.random.Generator) -> Any:
    """The covariance of a new Gaussian sample, by Bartlett's decomposition."""
    size = len(covariance)
    scale = np.sqrt(np.diag(covariance))
    variances, directions = np.linalg.eigh(covariance / np.outer(scale, scale))
    root = scale[:, None] * (directions * np.sqrt(variances.clip(0))) @ directions.T
    rank = min(size, freedom)
    triangle = np.tril(rng.standard_normal((size, rank)), -1)
    np.fill_diagonal(triangle, np.sqrt(rng.chisquare(freedom - np.arange(rank))))
    factor = root @ triangle
    return factor @ factor.T / freedom


def _redrawn(design: Design, rng: np.random.Generator) -> Design:
    """A resample of whole subjects, or of blocks of a series, whose ends are joined in a ring."""
    size, subjects = len(design.columns[0].values), design.subjects
    static = design.static and _redrawn(design.static, deepcopy(rng))
    if subjects is None:
        length = round(size ** (1 / 3)) + design.lags if design.timing else 1
        starts = rng.integers(size, size=-(-size // length))
        rows = (starts[:, None] + np.arange(length)).ravel()[:size] % size
    else:
        rows, subjects = _whole_groups(subjects, rng)
    columns, timing = tuple(c.take(rows) for c in design.columns), design.timing
    return Design(
        columns, subjects, design.lags, timing=timing and timing.take(rows), static=static
    )


def _whole_groups(
    groups: NDArray[np.intp], rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows of groups that are drawn with replacement, and the draw that each is from."""
    members = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])
    drawn = [members[group] for group in rng.integers(len(members), size=len(members))]
    return np.concatenate(drawn), np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
