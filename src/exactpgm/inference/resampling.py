"""Drawing a resample, and learning from it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exactpgm.api.conclusion import conclude
from exactpgm.api.result import Result
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.data.assembly import assemble
from exactpgm.data.table import Covariance, Data, Table
from exactpgm.engines.conflicts import explain
from exactpgm.engines.dispatch import solve
from exactpgm.engines.problem import Request
from exactpgm.errors import InputError, LimitReached
from exactpgm.knowledge.isolated import without_isolated
from exactpgm.parallel.jobs import Record


def resample(data: Data, number: int, budget: Budget) -> Data:
    """The resample of this number. It depends on nothing but the data, the seed and the number."""
    rng = np.random.default_rng([budget.seed, number])
    if isinstance(data, Covariance):
        return replace(data, matrix=_wishart(data.matrix, data.rows - 1, rng), notes=())
    if not data.columns:
        return data
    rows = rng.integers(data.rows, size=data.rows)
    columns = [column.take(rows) for column in data.columns]
    return assemble(
        "a resample", columns, budget, missing="testwise", declared=_with_spare_levels(data)
    )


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


@dataclass(frozen=True)
class ResampleSearch:
    """The job of learning from any resample, with the model and objective of the whole table."""

    task: Task
    user_rules: tuple[tuple[str, str], ...]

    def __call__(self, number: int, budget: Budget) -> Record:
        record: Record = {"number": number, "graph": None, "restrictions": {}, "reason": None}
        try:
            result = self._learn(number, budget)
        except InputError as error:
            return record | {"status": "refused", "reason": str(error)}
        except LimitReached as limit:
            return record | {"status": "unknown", "reason": str(limit)}
        return record | {
            "status": result.status,
            "graph": result.graph and result.graph.to_dict(),
            "restrictions": dict(result.restrictions),
            "reason": None if result.graph else "a limit was reached before any graph was found",
        }

    def _learn(self, number: int, budget: Budget) -> Result:
        task = self.task
        assert task.data is not None
        data = resample(task.data, number, budget)
        knowledge = without_isolated(task.knowledge, set(task.data.names) - set(data.names))
        problem = replace(task, evidence=data, knowledge=knowledge).problem(budget)
        # Ties are left unsettled: how many of them are found would depend on the machine's speed.
        request = Request(options=task.options, user_rules=self.user_rules)
        outcome = solve(problem, request, budget)
        if outcome.status == "infeasible":
            raise explain(problem, budget)
        blank = Result(task.model, task.objective, task.options.engine, "unknown")
        return conclude(blank, task.nodes, problem, request, outcome, budget)
