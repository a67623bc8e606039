"""The main job: input, evidence, engine, check, result."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from exactpgm.api.conclusion import conclude, ranked
from exactpgm.api.resources import budget_for
from exactpgm.api.result import Result, Run, Sample
from exactpgm.api.settings import MOST_VARIABLES_FOR_WEIGHT, choose
from exactpgm.api.task import Task, given_graph
from exactpgm.budget import Budget, Progress
from exactpgm.check import value_of
from exactpgm.check.value import why_infeasible
from exactpgm.engines.dispatch import emit, load, solve
from exactpgm.engines.problem import Outcome, Problem, Request, StatementProblem, TestingProblem
from exactpgm.errors import InputError, LimitReached
from exactpgm.io.files import check_writable, extension, read_text, write_file
from exactpgm.io.sources import path_of, read_input
from exactpgm.options import STATEMENT_OBJECTIVES, Options

_SECONDS_BETWEEN_CHECKPOINTS = 2.0


def learn(source: Any, **options: Any) -> Result:
    """Find the best graph for a table, a file of local scores or a file of statements.

    `source` is a path, a data frame or an array. The keywords are the command's options, with
    underscores. At a limit or Ctrl-C the result holds the best graph so far. Bad input raises
    `InputError`. Notes, such as on columns that are left out, go to the logger "exactpgm".
    """
    settings = Options.from_keywords(options)
    with budget_for(settings) as budget:
        return Learning(source, settings, budget, on_note=log_note).run()


def log_note(note: str) -> None:
    logging.getLogger("exactpgm").warning("note: %s", note)


def files_read(source: Any, options: Options) -> list[str]:
    """The files that a run reads, and that no output may replace."""
    candidates = (source, options.start, options.resume, *options.knowledge, *options.asp)
    return [path for path in map(path_of, candidates) if path]


class Learning:
    """One run.

    `on_note` hears each note as soon as it is known. `on_task` may refuse the run once the input is
    read. `on_checkpoint` is given the best result so far, now and then during a long search.
    """

    def __init__(
        self,
        source: Any,
        options: Options,
        budget: Budget,
        *,
        on_note: Callable[[str], None] = lambda note: None,
        on_task: Callable[[Task], None] = lambda task: None,
        on_checkpoint: Callable[[Result], None] | None = None,
    ) -> None:
        self._source, self._options, self._budget = source, options, budget
        self._on_note, self._on_task, self._on_checkpoint = on_note, on_task, on_checkpoint
        self._result = Result(*choose(options, None), options.engine, "unknown")
        self._task: Task | None = None
        self._problem: Problem | None = None
        self._history: list[Sample] = []
        self._started = time.monotonic()
        self._next_checkpoint = self._started + _SECONDS_BETWEEN_CHECKPOINTS
        self._saved = Progress()

    def run(self) -> Result:
        if self._options.emit:
            check_writable(self._options.emit, files_read(self._source, self._options))
        self._budget.listeners.append(self._observe)
        try:
            self._search(self._prepare())
        except (LimitReached, MemoryError) as limit:
            note = str(limit) if isinstance(limit, LimitReached) else "memory ran out"
            self._update(replace(self._so_far(), notes=(*self._result.notes, note)))
        finally:
            self._budget.listeners.remove(self._observe)
        result = self._result
        if result.graph:
            self._history.append(Sample(result.seconds, result.value, result.bound))
        return self._with_run(replace(result, interrupted=self._budget.interrupted))

    def _prepare(self) -> Task:
        evidence = read_input(self._source, self._options, self._budget)
        started = time.monotonic()
        self._task = task = Task.of(evidence, self._options)
        preparing = time.monotonic() - started
        # Loading the engine is start-up, which `seconds` leaves out.
        load(self._options.engine, task.model, task.objective in STATEMENT_OBJECTIVES)
        self._started = time.monotonic() - preparing
        self._update(
            replace(
                self._result,
                model=task.model,
                objective=task.objective,
                columns=task.columns(),
                rows=task.data.rows if task.data else None,
                notes=task.notes(),
            )
        )
        self._on_task(task)
        self._update(replace(self._result, restrictions=task.restrictions(self._budget)))
        return task

    def _search(self, task: Task) -> None:
        budget = self._budget
        self._problem = problem = task.problem(budget)
        request = _request(task, problem)
        if path := self._options.emit:
            write_file(path, emit(problem, request, budget, extension(path)))
        if request.start and not request.user_rules:
            budget.report("starting", graph=request.start)
        outcome = _solver(self._options)(problem, request, budget)
        seconds = self._elapsed() - outcome.seconds_on_ties
        if outcome.status == "infeasible":
            from exactpgm.engines.conflicts import explain

            raise explain(problem, budget, self._options.max_block, outcome.restrictions.items())
        blank = replace(self._result, seconds=seconds)
        result = conclude(blank, task.nodes, problem, request, outcome, budget)
        if isinstance(problem, TestingProblem):
            result = _with_value(result, task, budget)
        self._update(result)
        if result.status == "unknown":
            self._update(self._so_far())

    def _observe(self, progress: Progress) -> None:
        standing = (progress.value, progress.bound)
        if standing != (self._history[-1][1:] if self._history else (None, None)):
            self._history.append(Sample(self._elapsed(), *standing))
        now = time.monotonic()
        is_due = now >= self._next_checkpoint and progress.graph != self._saved.graph
        if self._on_checkpoint and is_due and not self._budget.spent():
            self._saved = progress
            self._on_checkpoint(self._with_run(self._so_far()))
            # However slow the writing is, it takes no more than a twentieth of the time.
            pause = max(_SECONDS_BETWEEN_CHECKPOINTS, 20 * (time.monotonic() - now))
            self._next_checkpoint = now + pause

    def _so_far(self) -> Result:
        """The last graph that the engine reported. Its bound may rest on limits not yet named."""
        progress = self._budget.progress
        result = replace(self._result, seconds=self._elapsed())
        if not (self._task and self._problem and progress.graph):
            return result
        value = (
            None
            if isinstance(self._problem, TestingProblem)
            else value_of(self._problem, progress.graph)
        )
        if value is None:
            return result
        best = ranked(self._problem, progress.graph, value, self._task.nodes)
        return replace(result, status="limit", **best._asdict())

    def _update(self, result: Result) -> None:
        for note in result.notes[len(self._result.notes) :]:
            self._on_note(note)
        self._result = result

    def _with_run(self, result: Result) -> Result:
        data = self._task.data if self._task else None
        run = Run(path_of(self._source), self._options, data, self._problem, tuple(self._history))
        return replace(result, run=run)

    def _elapsed(self) -> float:
        return time.monotonic() - self._started


def _solver(options: Options) -> Callable[[Problem, Request, Budget], Outcome]:
    if options.scheduler is None and not options.resume:
        return solve
    from exactpgm.parallel import split

    return split.solve


def _request(task: Task, problem: Problem) -> Request:
    options, start = task.options, None
    if options.start is not None and not isinstance(problem, TestingProblem):
        start = task.searched_part(given_graph(options.start)[0], "the start graph")
        if reason := why_infeasible(problem, start):
            raise InputError(f"the start graph cannot be used: {reason}")
    return Request(
        top=options.top,
        all_optimal=options.all_optimal,
        settle_ties=isinstance(problem, StatementProblem),
        start=start,
        options=options,
        user_rules=tuple((path, read_text(path)) for path in options.asp),
    )


def _with_value(result: Result, task: Task, budget: Budget) -> Result:
    """A heuristic's result with the objective's value, where the statements are few enough."""
    if result.graph and (not task.data or len(task.data.names) <= MOST_VARIABLES_FOR_WEIGHT):
        with suppress(InputError, LimitReached):
            graph = result.graph.with_nodes(task.evidence.names)
            return replace(result, value=value_of(task.optimisation(budget), graph))
    return result
