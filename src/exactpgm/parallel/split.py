"""One hard search, split over workers into parts that share the incumbent.

A part gets a slice of time, and gives way to new parts if that is not enough.
docs/methods/bootstrap.md describes the method.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

from exactpgm.budget import Budget
from exactpgm.engines.problem import Outcome, Problem, Request, ScoreProblem
from exactpgm.engines.ranking import seconds_for_ties
from exactpgm.engines.relay import relay
from exactpgm.errors import InputError
from exactpgm.graphs.arrangements import Limits, pieces_within
from exactpgm.parallel.choice import workers_for
from exactpgm.parallel.jobs import Record, Slice, for_workers
from exactpgm.parallel.journal import Journal
from exactpgm.parallel.parts import (
    FIRST_SLICE_SECONDS,
    SLICE_GROWTH,
    EdgeParts,
    Splittable,
    Successors,
    parts_for,
    search_part,
)
from exactpgm.parallel.search_tree import ROOT, SearchTree
from exactpgm.parallel.workers import Workers, WorkersLost
from exactpgm.scores.table_score import TableScore

# A slice ends this long before the run does, so that what it found still arrives.
_RETURN_SECONDS = 0.3


def solve(problem: Problem, request: Request, budget: Budget) -> Outcome:
    """Solve as `engines.dispatch.solve` does, on the workers that the options name."""
    assert isinstance(problem, Splittable)
    if request.user_rules:
        raise InputError("--scheduler and --resume cannot split a search that has --asp rules")
    with workers_for(request.options, budget) as workers:

        def split(problem: Splittable, request: Request, budget: Budget) -> Outcome:
            return _SplitSearch(problem, request, workers, budget).run()

        if isinstance(problem, ScoreProblem) and problem.model == "dag":
            from exactpgm.engines.network_sources import search_parent_sets

            # The parent sets are scored once, here, and only the search over them is split.
            return search_parent_sets(problem, request, budget, split)
        outcome = split(problem, request, budget)
    if isinstance(problem, ScoreProblem) and not _covers(outcome, problem):
        return replace(outcome, status="limit", complete=False)
    return outcome


def _covers(outcome: Outcome, problem: ScoreProblem) -> bool:
    """Each part sets its own default limits, and the proof holds only within the tightest."""
    source, own, size = problem.source, outcome.restrictions, len(problem.names)
    if problem.model != "lwf" or not isinstance(source, TableScore):
        return True
    parents = own.get("max_parents", size)
    limits = Limits(own.get("max_block", size), parents, own.get("max_block_parents", parents))
    return all(
        pieces_within(graph, limits, source.counted, source.closed) is not None
        for graph, _ in outcome.solutions
    )


class _SplitSearch:
    def __init__(
        self, problem: Splittable, request: Request, workers: Workers, budget: Budget
    ) -> None:
        options = request.options
        self._job = job = parts_for(problem, replace(request, options=for_workers(options)), budget)
        self._journal, self._workers, self._budget = Journal(job, options.resume), workers, budget
        self._tree = SearchTree(job.problem, job.request, FIRST_SLICE_SECONDS)
        # Parts that repeat work can lose to one search, and here this machine is free to run it.
        self._races = isinstance(job, EdgeParts) and options.scheduler is not None
        self._started = time.monotonic()
        self._proved_at: float | None = None

    def run(self) -> Outcome:
        tree, notes = self._tree, []
        for record in (earlier := self._journal.records()):
            tree.take_in(record)
        if earlier:
            notes.append(f"The search went on from the work kept in {self._journal.path}.")
        if whole := self._try_whole() or self._search_parts_and_whole(notes):
            self._journal.discard()
            return whole
        outcome = tree.outcome()
        if not tree.open or self._ties_had_their_share():
            self._journal.discard()
        elif not self._journal.failure:
            notes.append("Finished parts are kept: the same command goes on from them.")
        return replace(
            outcome,
            notes=(*outcome.notes, *notes, *filter(None, [self._journal.failure])),
            seconds_on_ties=time.monotonic() - (self._proved_at or time.monotonic()),
        )

    def _try_whole(self) -> Outcome | None:
        """Try the whole problem here, until it has a bound. An easy one needs nothing more."""
        budget, tree = self._budget, self._tree
        minimised = not isinstance(self._job.problem, ScoreProblem)
        while ROOT in tree.open and not budget.spent():
            limited = self._slice(tree.open[ROOT].seconds, budget.spent)
            relay(limited, budget, bounds_hold=True, minimised=minimised)
            outcome, record = self._search_whole(limited)
            if record["state"] != "timed out":
                return outcome
            self._take_in(record)
        return None

    def _search_whole(self, budget: Budget) -> tuple[Outcome, Record]:
        return search_part(self._job.problem, self._job.request, ROOT, None, budget)

    def _slice(self, seconds: float, is_abandoned: Callable[[], bool]) -> Slice:
        budget = self._budget
        deadline = min(budget.deadline, time.monotonic() + seconds)
        return Slice(
            deadline, budget.memory, budget.threads, budget.seed, is_abandoned=is_abandoned
        )

    def _search_parts_and_whole(self, notes: list[str]) -> Outcome | None:
        """The outcome of the whole, if it was searched here and ended first."""
        ended, budget = Event(), self._budget
        with ThreadPoolExecutor(1) as here:
            rest = self._slice(budget.seconds_left(), ended.is_set)
            whole = here.submit(self._search_whole, rest) if self._races else None

            def has_won() -> bool:
                return bool(whole and whole.done() and whole.result()[1]["state"] == "finished")

            try:
                self._search_parts(has_won)
            except WorkersLost as loss:
                notes.append(str(loss))
            finally:
                ended.set()
                self._workers.abandon()
        if not whole:
            return None
        outcome, record = whole.result()
        if has_won():
            return outcome
        self._take_in(record)
        return None

    def _search_parts(self, is_needless: Callable[[], bool]) -> None:
        budget, tree, workers = self._budget, self._tree, self._workers
        workers.share(self._job)
        while tree.open and not (budget.spent() or is_needless() or self._ties_had_their_share()):
            busy = {part for part, _ in workers.running()}
            if (free := workers.slots() - len(busy)) > 0:
                # The weakest bounds come first, since they hold the whole bound down.
                waiting = sorted(tree.open.keys() - busy, key=lambda p: (tree.open[p], p))
                left = budget.seconds_left() - _RETURN_SECONDS
                for part in waiting[:free] if left > _RETURN_SECONDS else ():
                    workers.submit((part, tree.cutoff()), min(tree.open[part].seconds, left))
            for record in workers.finished():
                self._take_in(record)
            self._report()

    def _take_in(self, record: Record) -> None:
        if record["state"] == "timed out" and record["part"] in self._tree.open:
            record["successors"] = self._successors(record)
        self._journal.add(record)
        self._tree.take_in(record)
        best = self._tree.best()
        if best:
            self._budget.report(self._budget.progress.phase, best.value, graph=best.graph)

    def _successors(self, record: Record) -> Successors:
        part, waiting = record["part"], self._tree.open
        longer = SLICE_GROWTH * waiting[part].seconds
        if record["bound"] is None:
            return [(part, longer)]
        return self._job.successors(record, longer, len(waiting) - 1, self._workers.slots())

    def _report(self) -> None:
        tree = self._tree
        phase = f"searching {len(tree.open)} open parts ({tree.parts_finished} finished)"
        self._budget.report(
            phase if self._workers.slots() else "waiting for workers", bound=tree.bound()
        )

    def _ties_had_their_share(self) -> bool:
        """Once the optimum is proved, open parts matter only for other classes that are wanted."""
        request, now = self._job.request, time.monotonic()
        if not self._tree.is_proved() or request.top > 1 or request.all_optimal:
            return False
        self._proved_at = self._proved_at or now
        share = seconds_for_ties(self._proved_at - self._started)
        return not request.settle_ties or now > self._proved_at + share
