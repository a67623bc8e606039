"""How sure each edge is: learn from many resamples, and count."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from exactpgm.api.bootstrap_result import Bootstrap
from exactpgm.api.interface import log_note, takes
from exactpgm.api.learning import files_read
from exactpgm.api.pipeline import rules_of
from exactpgm.api.resample_search import ResampleSearch
from exactpgm.api.resampling import Resampling
from exactpgm.api.resources import budget_for, charged_to
from exactpgm.api.result import Result
from exactpgm.api.task import Task, read_evidence
from exactpgm.budget import Budget
from exactpgm.data.messages import listed
from exactpgm.errors import InputError, LimitReached, MemoryRefused
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import marks_of
from exactpgm.inference.consensus import consensus, contrary_arrows, firm_part
from exactpgm.inference.findings import described
from exactpgm.inference.frequencies import edge_frequencies
from exactpgm.knowledge.restrictions import tightest
from exactpgm.models.equivalence import representative
from exactpgm.option_values import SWITCH, declaration, option, real, whole
from exactpgm.options import Options, SearchOptions
from exactpgm.parallel.jobs import Record, for_workers
from exactpgm.prepare.choices import Choices
from exactpgm.results.learnt import Run
from exactpgm.scores.posterior.score import Posterior
from exactpgm.stage_log import StageLog

MAX_RESAMPLES = 1_000_000


# fmt: off
@declaration
class BootstrapOptions(SearchOptions):
    resamples: int = option("arguments", whole(1, MAX_RESAMPLES), 200, "how many to learn from")
    threshold: float = option("arguments",
        real("a number from 0 to below 1", lambda value: 0 <= value < 1, "P"), 0.5,
        "the consensus has the adjacencies above this frequency")
    afresh: bool = option("arguments", SWITCH, False,
        "learn each resample as learn would: choose its forms and curves, and try for a proof")
# fmt: on


@takes(BootstrapOptions)
def bootstrap(source: Any, options: BootstrapOptions) -> Bootstrap:
    """Learn a graph from each of many resamples of a table, and count the edges of their classes.

    The time limit applies to each resample. `scheduler` takes a Dask address or client, or any
    Executor.

    Parameters
    ----------
    source : path, data frame or array
        A table or a covariance matrix.

    Returns
    -------
    Bootstrap
        The frequencies, and a consensus graph. After Ctrl-C it counts what was finished.

    Examples
    --------
    >>> exactpgm.bootstrap(frame, resamples=5, model="dag", threads=1).strengths["a", "c"]
    1.0
    """
    with budget_for(options, math.inf) as budget:  # The time limit is for each resample.
        return Bootstrapping(source, options, budget, log_note).run()


class Bootstrapping:
    """One run. The input is read at once; `on_note` hears each note as soon as it is known."""

    def __init__(
        self,
        source: Any,
        given: BootstrapOptions,
        budget: Budget,
        on_note: Callable[[str], None] = lambda note: None,
    ) -> None:
        self._resamples, self._threshold = given.resamples, given.threshold
        self._afresh, options = given.afresh, Options.of(given)
        self._options, self._budget, self._on_note = options, budget, on_note
        self._inputs = tuple(files_read(source, options))
        self._notes: list[str] = []
        self.task = Task.of(read_evidence(source, options, budget), options)
        if self.task.data is None:
            raise InputError("bootstrap resamples data: it needs a table or a covariance matrix")
        self.task = replace(self.task, options=for_workers(options))
        self._note(*self.task.notes(budget))
        with charged_to(budget):
            self._restrictions, self._columns = self.task.restrictions(budget), self.task.columns()
            self._reading = self.task.reading

    def run(self) -> Bootstrap:
        started, options = time.monotonic(), self._options
        # Each resample has a score of its own, but as many factors as the whole table.
        settled = replace(self.task.options, factors=self._restrictions.get("hidden_factors", 0))
        job = ResampleSearch(replace(self.task, options=settled), rules_of(options))
        whole, choices = self._whole(job)
        self.task = job.task
        assert self.task.data is not None
        if not self._afresh:
            job = replace(job, task=replace(job.task, choices=choices), is_brief=True)
        resampling = Resampling(job, self._resamples, options, self._budget, self._note)
        summary = self._summary(resampling.run(self.task.data), whole)
        return replace(summary, seconds=time.monotonic() - started)

    def _whole(self, job: ResampleSearch) -> tuple[Result | None, Choices | None]:
        """The table's own result and choices. As in a resample, one thread gives one answer."""
        task, options = self.task, self._options
        assert task.data is not None
        budget = self._budget.share(most_seconds=options.seconds)
        budget.threads, budget.listeners, budget.log = 1, [], StageLog()
        self._budget.report("learning from the whole table")
        try:
            problem = task.problem(budget)
            result = job.learnt(task, problem, budget)
        except MemoryRefused:
            raise
        except LimitReached:
            return None, None
        forms, score = task.forms(budget), task.score(budget)
        run = Run(None, options, task.data, problem, ())
        result = described(replace(result, forms=forms, rows=task.data.rows, run=run), budget)
        choices = None
        if isinstance(score, Posterior) and result.graph:
            choices = Choices.of(score.encoding, forms, result.graph)
        return replace(result, run=None), choices

    def _summary(self, records: list[Record], whole: Result | None) -> Bootstrap:
        task = self.task
        assert task.data is not None
        graphs = Counter(Graph.from_dict(record["graph"]) for record in records if record["graph"])
        class_of = cache(lambda graph, targets: representative(graph, task.model, targets))
        learnt = {graph: class_of(graph, task.targets) for graph in graphs}
        # A resample can lack a small experiment, and then leaves more directions open.
        classes = (
            class_of(Graph.from_dict(r["graph"]), tuple(map(tuple, r.get("interventions", ()))))
            for r in records
            if r["graph"]
        )
        edges = edge_frequencies(Counter(classes))
        graph = None
        if graphs:
            graph = consensus(
                learnt,
                edges,
                self._threshold,
                task.model,
                task.knowledge,
                self._budget.spent,
                task.targets,
            )
            wanted = {(edge.a, edge.b) for edge in edges if edge.adjacent > self._threshold}
            if differing := len(wanted ^ marks_of(graph).keys()):
                self._note(
                    f"To obey the knowledge, the consensus departs from the threshold "
                    f"on {differing} of its pairs."
                )
            if contrary := [f"{a} -> {b}" for a, b in contrary_arrows(graph, edges)]:
                self._note(
                    f"To be one valid graph of its class, the consensus has {listed(contrary)}, "
                    "which the resamples had more often the other way round. Those are shown open."
                )
        return Bootstrap(
            task.model,
            task.objective,
            self._options.engine,
            resamples=self._resamples,
            finished=len(records),
            learnt=graphs.total(),
            proved=sum(record["status"] == "optimal" for record in records),
            seed=self._options.seed,
            threshold=self._threshold,
            edges=edges,
            graph=graph,
            equivalence_class=graph and class_of(graph, task.targets),
            narrowed_class=graph
            and firm_part(graph, whole.narrowed_class if whole else None, edges, task.model),
            restrictions=tightest([self._restrictions, *(r["restrictions"] for r in records)]),
            columns=self._columns,
            rows=task.data.rows,
            interrupted=self._budget.interrupted,
            interventions=task.targets,
            reading=self._reading,
            notes=tuple(self._notes),
            inputs=self._inputs,
        )

    def _note(self, *notes: str) -> None:
        for note in notes:
            self._notes.append(note)
            self._on_note(note)
