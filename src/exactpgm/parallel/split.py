"""One hard search, split over workers into parts that share the incumbent.

A part gets a slice of time. If that is not enough, the search over pairs hands on its open nodes.
Any other part is cut in two by an edge, and each half gets a longer slice.
docs/methods/bootstrap.md describes the method.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

from exactpgm.budget import Budget
from exactpgm.engines import dispatch
from exactpgm.engines.native import statement_parts
from exactpgm.engines.native.statement_core import Core, Settings
from exactpgm.engines.problem import Outcome, Problem, Request, ScoreProblem, StatementProblem
from exactpgm.engines.ranking import seconds_for_ties
from exactpgm.engines.relay import relay
from exactpgm.errors import InputError, LimitReached
from exactpgm.graphs.arrangements import Limits, pieces_within
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import Edge
from exactpgm.parallel.branching import Branch, ranked_branches
from exactpgm.parallel.choice import workers_for
from exactpgm.parallel.jobs import Record, Slice, for_workers
from exactpgm.parallel.journal import Journal
from exactpgm.parallel.search_tree import ROOT, Part, SearchTree
from exactpgm.parallel.workers import Workers, WorkersLost
from exactpgm.scores.table_score import TableScore

Splittable = StatementProblem | ScoreProblem

FIRST_SLICE_SECONDS = 2.0
# A slice ends this long before the run does, so that what it found still arrives.
_RETURN_SECONDS = 0.3
_PARTS_A_SLOT = 2
_SLICE_GROWTH = 3
# Open nodes get at least this many times as long as it took to set up their search.
_SLICE_FOR_SET_UP = 10
# The journal lists a part again after each of its slices.
_MOST_NODES_A_PART = 64


@dataclass(frozen=True)
class PartSearch:
    """The job of searching any part of a problem."""

    problem: Splittable
    request: Request
    by_nodes: bool

    def __call__(self, item: tuple[Part, float | None], budget: Budget) -> Record:
        return self._go_on(*item, budget) if self.by_nodes else self.search(*item, budget)[1]

    def _go_on(self, part: Part, cutoff: float | None, budget: Budget) -> Record:
        assert isinstance(self.problem, StatementProblem)
        started = time.monotonic()
        try:
            core = Core(self.problem, budget, Settings())
        except LimitReached as limit:
            state = "timed out" if budget.spent() else "given up"
            return _record(part, cutoff, started, state, Outcome("unknown", notes=(str(limit),)))
        lay_out, request = time.monotonic() - started, replace(self.request, cutoff=cutoff)
        outcome, left, set_up = statement_parts.go_on(
            core, request, part or [statement_parts.WHOLE]
        )
        set_up += lay_out
        record = _record(part, cutoff, started, "timed out" if left else "finished", outcome)
        return record | {"left": left, "set_up": set_up, "dropped_ties": not outcome.complete}

    def search(self, part: Part, cutoff: float | None, budget: Budget) -> tuple[Outcome, Record]:
        knowledge = (*self.problem.knowledge, *(Edge(*edge) for edge in part))
        request = replace(self.request, cutoff=cutoff, start=None if part else self.request.start)
        started, seconds = time.monotonic(), budget.seconds_left()
        try:
            outcome = dispatch.solve(replace(self.problem, knowledge=knowledge), request, budget)
        except LimitReached as limit:
            outcome = Outcome("unknown", notes=(str(limit),))
        # Together the parts cover every listed set, whatever each of them leaves out.
        limits = outcome.restrictions.copy()
        limits.pop("listed_parent_sets", None)
        outcome = replace(outcome, restrictions=limits)
        if outcome.status in ("optimal", "infeasible"):
            is_cut_short = budget.spent() and bool(outcome.solutions) and not outcome.complete
            state = "timed out" if is_cut_short else "finished"
        else:
            # An engine that stops with most of its time left lacks memory, not time.
            state = "given up" if budget.seconds_left() > seconds / 2 else "timed out"
        return outcome, _record(part, cutoff, started, state, outcome)


def _record(
    part: Part, cutoff: float | None, started: float, state: str, outcome: Outcome
) -> Record:
    return {
        "part": part,
        "cutoff": cutoff,
        "seconds": time.monotonic() - started,
        "state": state,
        "complete": outcome.complete,
        "bound": outcome.bound,
        "solutions": [(graph.to_dict(), value) for graph, value in outcome.solutions],
        "restrictions": dict(outcome.restrictions),
        "notes": outcome.notes,
    }


def solve(problem: Problem, request: Request, budget: Budget) -> Outcome:
    """Solve as `engines.dispatch.solve` does, on the workers that the options name."""
    assert isinstance(problem, Splittable)
    if request.user_rules:
        raise InputError("--scheduler and --resume cannot split a search that has --asp rules")
    with workers_for(request.options, budget) as workers:

        def split(problem: Splittable, request: Request, budget: Budget) -> Outcome:
            by_nodes = (
                isinstance(problem, StatementProblem)
                and request.options.engine == "native"
                and statement_parts.suits(problem, budget)
            )
            job = PartSearch(
                problem, replace(request, options=for_workers(request.options)), by_nodes
            )
            return _SplitSearch(job, Journal(job, request.options.resume), workers, budget).run()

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
    def __init__(self, job: PartSearch, journal: Journal, workers: Workers, budget: Budget) -> None:
        self._job, self._journal, self._workers, self._budget = job, journal, workers, budget
        self._tree = SearchTree(job.problem, job.request, FIRST_SLICE_SECONDS)
        self._branches: list[Branch] = []
        self._started = time.monotonic()
        self._proved_at: float | None = None

    def run(self) -> Outcome:
        tree, notes = self._tree, []
        for record in (earlier := self._journal.records()):
            tree.take_in(record)
        if earlier:
            notes.append(f"The search went on from the work kept in {self._journal.path}.")
        if whole := self._search_whole():
            self._journal.discard()
            return whole
        try:
            self._search_parts()
        except WorkersLost as loss:
            notes.append(str(loss))
        finally:
            self._workers.abandon()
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

    def _search_whole(self) -> Outcome | None:
        """Try the whole problem here, until it has a bound. An easy one needs nothing more."""
        budget, tree = self._budget, self._tree
        minimised = not isinstance(self._job.problem, ScoreProblem)
        while ROOT in tree.open and not budget.spent():
            deadline = min(budget.deadline, time.monotonic() + tree.open[ROOT].seconds)
            limited = Slice(deadline, budget.memory, budget.threads, budget.seed)
            limited.is_abandoned = budget.spent
            relay(limited, budget, bounds_hold=True, minimised=minimised)
            outcome, record = self._job.search(ROOT, None, limited)
            if record["state"] != "timed out":
                return outcome
            self._take_in(record)
        return None

    def _search_parts(self) -> None:
        budget, tree, workers = self._budget, self._tree, self._workers
        workers.share(self._job)
        while tree.open and not budget.spent() and not self._ties_had_their_share():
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
        if record["state"] == "timed out":
            record["successors"] = self._successors(record)
        self._journal.add(record)
        self._tree.take_in(record)
        best = self._tree.best()
        if best:
            self._budget.report(self._budget.progress.phase, best.value, graph=best.graph)

    def _successors(self, record: Record) -> list[tuple[Part, float]]:
        """Enough parts to keep every worker busy, each with its seconds."""
        part, tree = record["part"], self._tree
        wanted = _PARTS_A_SLOT * self._workers.slots() - len(tree.open) + 1
        longer = _SLICE_GROWTH * tree.open[part].seconds if part in tree.open else 0
        if record["bound"] is None:
            return [(part, longer)]
        if not self._job.by_nodes:
            return [(half, longer) for half in self._halves(record, wanted)]
        left = tuple(record.pop("left", [statement_parts.WHOLE]))
        seconds = max(FIRST_SLICE_SECONDS, _SLICE_FOR_SET_UP * record.get("set_up", 0))
        # While there are too few nodes to go round, they are dealt out again sooner.
        seconds /= _SLICE_GROWTH if len(tree.open) - 1 + len(left) < self._workers.slots() else 1
        count = min(max(wanted, math.ceil(len(left) / _MOST_NODES_A_PART)), len(left))
        return [(left[i::count], longer if left == part else seconds) for i in range(count)]

    def _halves(self, record: Record, wanted: int) -> Iterator[Part]:
        if not self._branches:
            graphs = (Graph.from_dict(graph) for graph, _ in record["solutions"])
            self._branches = ranked_branches(self._job.problem, next(graphs, None))
        used = {edge[:3] for edge in record["part"]}
        unused = (branch for branch in self._branches if branch not in used)
        edges = list(islice(unused, math.ceil(math.log2(max(2, wanted)))))
        for choices in product((True, False), repeat=len(edges)):
            pairs = zip(edges, choices, strict=True)
            yield (*record["part"], *((*edge, required) for edge, required in pairs))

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
