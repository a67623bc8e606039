"""From a problem to a checked result: the part that `learn` and each resample share."""

import time
from dataclasses import replace

import numpy as np

from exactpgm.api.conclusion import conclude
from exactpgm.api.given_graphs import given_graph
from exactpgm.api.nodes import searched_part
from exactpgm.api.result import Result
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.check.value import why_infeasible
from exactpgm.engines.dispatch import Solve, emit, solver_for
from exactpgm.engines.problem import Outcome, Problem, Request, StatementProblem, TestingProblem
from exactpgm.engines.scores.effort import COUNTED, TIMED
from exactpgm.errors import InputError, KnowledgeError
from exactpgm.io.files import extension, read_text, write_file
from exactpgm.knowledge.rules import FORWARD, Rules
from exactpgm.options import Options
from exactpgm.scores.table_score import TableScore

UserRules = tuple[tuple[str, str], ...]


def solved(
    task: Task, problem: Problem, request: Request, budget: Budget, blank: Result, started: float
) -> Result:
    """Search, check the answer, and fill in `blank`. The run began at the time `started`."""
    options = task.options
    if (source := task.score(budget)) and task.knowledge:
        _require_fit(source, problem.rules)
    if path := options.emit:
        write_file(path, emit(problem, request, budget, extension(path)))
    if request.start and not request.user_rules:
        budget.report("starting", graph=request.start)
    outcome = _solver(problem, request)(problem, request, budget)
    seconds = time.monotonic() - started - outcome.seconds_on_ties
    _log(outcome, budget)
    if outcome.status == "infeasible":
        from exactpgm.engines.conflicts import explain

        raise explain(problem, budget, options.max_block, outcome.restrictions.items())
    return conclude(replace(blank, seconds=seconds), task.nodes, problem, request, outcome, budget)


def _log(outcome: Outcome, budget: Budget) -> None:
    budget.log.end_phase()
    found = {"value": outcome.best and outcome.best.value, "bound": outcome.bound}
    counts = {"nodes": outcome.statistics.get("nodes")}
    budget.log.write(
        "result", {"status": outcome.status, **outcome.restrictions, **found, **counts}
    )


def rules_of(options: Options) -> UserRules:
    return tuple((path, read_text(path)) for path in options.asp)


def _is_resumable(options: Options) -> bool:
    return options.scheduler is not None or bool(options.resume)


def _solver(problem: Problem, request: Request) -> Solve:
    if not _is_resumable(request.options):
        return solver_for(problem, request)
    from exactpgm.parallel import split

    return split.solve


def request_for(task: Task, problem: Problem, rules: UserRules, settle_ties: bool) -> Request:
    options, start = task.options, None
    if options.start is not None and not isinstance(problem, TestingProblem):
        given, _ = given_graph(options.start, task.model)
        start = searched_part(given, task.evidence, task.model, "the start graph")
        if reason := why_infeasible(problem, start):
            raise InputError(f"the start graph cannot be used: {reason}")
    return Request(
        top=options.top,
        all_optimal=options.all_optimal,
        settle_ties=settle_ties and isinstance(problem, StatementProblem),
        start=start,
        options=options,
        user_rules=rules,
        effort=TIMED if options.time_limit or _is_resumable(options) else COUNTED,
    )


def _require_fit(source: TableScore, rules: Rules) -> None:
    """Refuse knowledge that needs an arrow which the score cannot fit."""
    needed = rules.states == FORWARD
    for parent, child in np.argwhere(needed).tolist():
        if reason := source.why_unfit(parent, child):
            raise KnowledgeError(
                f"the knowledge needs the arrow {source.names[parent]!r} -> "
                f"{source.names[child]!r}, and {source.name} cannot fit it: {reason}; use "
                "--objective posterior, which can"
            )
