"""The main job: input, evidence, engine, check, result."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from exactpgm.api.conclusion import ranked
from exactpgm.api.interface import log_note, takes
from exactpgm.api.pipeline import request_for, rules_of, solved
from exactpgm.api.resources import budget_for, charged_to
from exactpgm.api.result import Result
from exactpgm.api.settings import MOST_VARIABLES_FOR_WEIGHT, choose
from exactpgm.api.task import Task, read_evidence
from exactpgm.budget import Budget, Progress
from exactpgm.check import value_of
from exactpgm.check.limits import beyond_limits
from exactpgm.engines.dispatch import load
from exactpgm.engines.problem import Problem, ScoreProblem, StatementProblem, TestingProblem
from exactpgm.errors import InputError, LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.inference.findings import described, with_directions
from exactpgm.io.files import check_writable
from exactpgm.io.sources import path_of
from exactpgm.models.registry import model_named
from exactpgm.options import STATEMENT_OBJECTIVES, Options
from exactpgm.results.learnt import Run, Sample
from exactpgm.scores.registry import DEFAULT_SCORE

_SECONDS_BETWEEN_CHECKPOINTS = 2.0


@takes(Options)
def learn(source: Any, options: Options) -> Result:
    """Find the best graph, and prove that it is the best.

    Parameters
    ----------
    source : path, data frame or array
        A table or a covariance matrix, or a file of local scores or of statements.

    Returns
    -------
    Result
        At a limit or Ctrl-C it holds the best graph so far. Its `notes`, such as on columns that
        are left out, also go to the logger "exactpgm".

    Raises
    ------
    InputError
        If the data or an option cannot be used; `KnowledgeError` if no graph obeys the knowledge.

    Examples
    --------
    >>> result = exactpgm.learn(frame, model="dag", forbid="a~b", time_limit=60)
    >>> result.status, result.graph.directed
    ('optimal', (('a', 'c'), ('b', 'c'), ('c', 'd')))
    """
    with budget_for(options) as budget:
        return Learning(source, options, budget, on_note=log_note).run()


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
        taken, begun = files_read(self._source, self._options), time.monotonic()
        for path in filter(None, (self._options.emit, self._options.certificate)):
            check_writable(path, taken)
            taken.append(path)
        self._budget.listeners.append(self._observe)
        try:
            with charged_to(self._budget):
                task = self._prepare()
            budget = self._for_search(task)
            self._problem = problem = task.problem(budget)
            request = request_for(task, problem, rules_of(self._options), settle_ties=True)
            found = solved(task, problem, request, budget, self._result, self._started)
            self._complete(task, problem, found, budget)
            if self._options.certificate:
                self._certify(task, problem)
        except (LimitReached, MemoryError) as limit:
            note = str(limit) if isinstance(limit, LimitReached) else "memory ran out"
            self._update(replace(self._so_far(), notes=(*self._result.notes, note)))
        finally:
            self._budget.listeners.remove(self._observe)
        result = self._result
        if result.graph:
            self._history.append(Sample(result.seconds, result.value, result.bound))
        self._update(described(self._with_run(result), self._budget))
        if self._task and self._task.data and result.objective == DEFAULT_SCORE.name:
            from exactpgm.api.factor_findings import with_factors
            from exactpgm.api.hidden_cause_hint import with_hint

            seconds = time.monotonic() - begun
            self._update(with_hint(self._result, seconds, self._budget))
            # The two hints share one part of the run's time.
            rest = max(0, seconds - 4 * (time.monotonic() - begun - seconds))
            self._update(with_factors(self._result, rest, self._budget))
        return replace(self._result, interrupted=self._budget.interrupted)

    def _prepare(self) -> Task:
        evidence = read_evidence(self._source, self._options, self._budget, may_be_wide=True)
        # A column that is left out explains why knowledge cannot name it.
        self._update(replace(self._result, notes=getattr(evidence, "notes", ())))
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
                reading=task.reading,
                interventions=task.targets,
            )
        )
        self._update(replace(self._result, notes=task.notes(self._budget)))
        self._on_task(task)
        self._update(replace(self._result, restrictions=task.restrictions(self._budget)))
        forms = task.forms(self._budget)
        self._update(replace(self._result, columns=task.columns(), forms=forms))
        return task

    def _for_search(self, task: Task) -> Budget:
        """Half of the time is kept for a certificate."""
        if not self._options.certificate:
            return self._budget
        from exactpgm.api.certifying import require_certifiable

        require_certifiable(task)
        return self._budget.share(0.5, passes="everything")

    def _complete(self, task: Task, problem: Problem, result: Result, budget: Budget) -> None:
        if isinstance(problem, TestingProblem):
            result = _with_value(result, task, budget)
        self._update(result)
        is_ancestral = model_named(task.model).is_ancestral
        if isinstance(problem, StatementProblem) and is_ancestral and not self._options.asp:
            from exactpgm.api.hidden_causes import with_best_dag

            self._update(with_best_dag(result, problem, task.data is not None, budget))
        if result.status == "unknown":
            self._update(self._so_far())

    def _certify(self, task: Task, problem: Problem) -> None:
        from exactpgm.api.certifying import write_certificate

        result = self._result
        notes = write_certificate(path_of(self._source), task, problem, result, self._budget)
        self._update(replace(result, notes=(*result.notes, *notes)))

    def _observe(self, progress: Progress) -> None:
        standing = (progress.value, progress.bound)
        if standing != (self._history[-1][1:] if self._history else (None, None)):
            self._history.append(Sample(self._elapsed(), *standing))
        now = time.monotonic()
        is_due = now >= self._next_checkpoint and progress.graph != self._saved.graph
        if self._on_checkpoint and is_due and not self._budget.spent():
            self._saved = progress
            self._on_checkpoint(with_directions(self._with_run(self._so_far())))
            # However slow the writing is, it takes no more than a twentieth of the time.
            pause = max(_SECONDS_BETWEEN_CHECKPOINTS, 20 * (time.monotonic() - now))
            self._next_checkpoint = now + pause

    def _so_far(self) -> Result:
        """The last graph that the engine reported, with no claim of a bound."""
        progress = self._budget.progress
        result = replace(self._result, seconds=self._elapsed())
        if not (self._task and self._problem and progress.graph):
            return result
        value = (
            None
            if isinstance(self._problem, TestingProblem)
            else value_of(self._problem, progress.graph)
        )
        if value is None or not self._is_within_limits(progress.graph):
            return result
        best = ranked(self._problem, progress.graph, value, self._task.nodes)
        return replace(result, status="limit", **best._asdict())

    def _is_within_limits(self, graph: Graph) -> bool:
        """A start graph is reported before any engine has held it to the limits on blocks."""
        if isinstance(self._problem, ScoreProblem) and model_named(self._problem.model).has_blocks:
            most_nodes = self._options.max_block or len(graph.nodes)
            return not beyond_limits(graph, {**self._result.restrictions, "max_block": most_nodes})
        return True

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


def _with_value(result: Result, task: Task, budget: Budget) -> Result:
    """A heuristic's result with the objective's value, where the statements are few enough."""
    if result.graph and (not task.data or len(task.data.names) <= MOST_VARIABLES_FOR_WEIGHT):
        with suppress(InputError, LimitReached):
            graph = result.graph.with_nodes(task.evidence.names)
            return replace(result, value=value_of(task.optimisation(budget), graph))
    return result
