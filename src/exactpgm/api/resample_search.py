"""What a worker does for the bootstrap."""

import time
from dataclasses import dataclass, replace

from exactpgm.api.pipeline import UserRules, request_for, solved
from exactpgm.api.result import Result
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.engines.problem import Problem
from exactpgm.engines.scores.effort import RESAMPLED
from exactpgm.errors import InputError, LimitReached, MemoryRefused
from exactpgm.inference.resampling import resample
from exactpgm.knowledge.isolated import without_isolated
from exactpgm.parallel.jobs import Record


@dataclass(frozen=True)
class ResampleSearch:
    """The job of learning from any resample, with the model and objective of the whole table.

    A search that `is_brief` tries only for a quick proof. It does not begin at the whole table's
    graph, whose edges it would then keep too often.
    """

    task: Task
    user_rules: UserRules
    is_brief: bool = False

    def __call__(self, number: int, budget: Budget) -> Record:
        record: Record = {"number": number, "graph": None, "restrictions": {}, "reason": None}
        try:
            result = self._learn(number, budget)
        except InputError as error:
            return record | {"status": "refused", "reason": str(error)}
        except LimitReached as limit:
            lacks_memory = isinstance(limit, MemoryRefused)
            return record | {
                "status": "unknown",
                "reason": str(limit),
                "lacks_memory": lacks_memory,
            }
        return record | {
            "status": result.status,
            "graph": result.graph and result.graph.to_dict(),
            "restrictions": dict(result.restrictions),
            "interventions": [list(target) for target in result.interventions],
            "reason": None if result.graph else "a limit was reached before any graph was found",
        }

    def _learn(self, number: int, budget: Budget) -> Result:
        task = self.task
        assert task.data is not None
        data = resample(task.data, number, budget)
        knowledge = without_isolated(task.knowledge, set(task.data.names) - set(data.names))
        task = replace(task, evidence=data, knowledge=knowledge)
        return self.learnt(task, task.problem(budget), budget)

    def learnt(self, task: Task, problem: Problem, budget: Budget) -> Result:
        # Ties are left unsettled: how many of them are found would depend on the machine's speed.
        request = request_for(task, problem, self.user_rules, settle_ties=False)
        if self.is_brief:
            request = replace(request, effort=RESAMPLED)
        blank = Result(
            task.model, task.objective, task.options.engine, "unknown", interventions=task.targets
        )
        return solved(task, problem, request, budget, blank, time.monotonic())
