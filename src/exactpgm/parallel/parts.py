"""The two ways to cut a search into parts. Each is the job that searches any of its parts."""

import math
import time
from dataclasses import dataclass, field, replace
from itertools import islice, product

from exactpgm.budget import Budget
from exactpgm.engines import dispatch
from exactpgm.engines.native import statement_parts
from exactpgm.engines.native.statement_core import Core, Settings
from exactpgm.engines.problem import Outcome, Request, ScoreProblem, StatementProblem
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import Edge
from exactpgm.parallel.branching import Branch, ranked_branches
from exactpgm.parallel.jobs import Record
from exactpgm.parallel.search_tree import Part

Splittable = StatementProblem | ScoreProblem
# New parts, each with the seconds of its slice.
Successors = list[tuple[Part, float]]

FIRST_SLICE_SECONDS = 2.0
SLICE_GROWTH = 3
_PARTS_A_SLOT = 2
# Open nodes get at least this many times as long as it took to set up their search.
_SLICE_FOR_SET_UP = 10
# The journal lists a part again after each of its slices.
_MOST_NODES_A_PART = 64


@dataclass(frozen=True)
class EdgeParts:
    """A part requires or forbids some edges. Its halves repeat its work, in longer slices."""

    problem: Splittable
    request: Request
    _branches: list[Branch] = field(default_factory=list, init=False, compare=False)

    def __call__(self, item: tuple[Part, float | None], budget: Budget) -> Record:
        return search_part(self.problem, self.request, *item, budget)[1]

    def successors(self, record: Record, longer: float, others: int, slots: int) -> Successors:
        """Enough to keep the `slots` busy, beside so many other open parts."""
        if not self._branches:
            graphs = (Graph.from_dict(graph) for graph, _ in record["solutions"])
            self._branches.extend(ranked_branches(self.problem, next(graphs, None)))
        used = {edge[:3] for edge in record["part"]}
        unused = (branch for branch in self._branches if branch not in used)
        edges = islice(unused, math.ceil(math.log2(max(2, _PARTS_A_SLOT * slots - others))))
        sides = [[(*edge, True), (*edge, False)] for edge in edges]
        return [((*record["part"], *chosen), longer) for chosen in product(*sides)]


@dataclass(frozen=True)
class NodeParts:
    """A part is some open nodes of the search over pairs, and hands on those that it leaves."""

    problem: StatementProblem
    request: Request

    def __call__(self, item: tuple[Part, float | None], budget: Budget) -> Record:
        (part, cutoff), started = item, time.monotonic()
        try:
            core = Core(self.problem, budget, Settings())
        except LimitReached as limit:
            state = "timed out" if budget.spent() else "given up"
            return _record(part, cutoff, started, state, Outcome("unknown", notes=(str(limit),)))
        lay_out, request = time.monotonic() - started, replace(self.request, cutoff=cutoff)
        nodes = part or [statement_parts.WHOLE]
        outcome, left, set_up = statement_parts.go_on(core, request, nodes)
        record = _record(part, cutoff, started, "timed out" if left else "finished", outcome)
        more = {"left": left, "set_up": lay_out + set_up, "dropped_ties": not outcome.complete}
        return record | more

    def successors(self, record: Record, longer: float, others: int, slots: int) -> Successors:
        left = tuple(record.pop("left", [statement_parts.WHOLE]))
        seconds = max(FIRST_SLICE_SECONDS, _SLICE_FOR_SET_UP * record.get("set_up", 0))
        # While there are too few nodes to go round, they are dealt out again sooner.
        seconds /= SLICE_GROWTH if others + len(left) < slots else 1
        wanted = max(_PARTS_A_SLOT * slots - others, math.ceil(len(left) / _MOST_NODES_A_PART))
        count = min(wanted, len(left))
        seconds = longer if left == record["part"] else seconds
        return [(left[i::count], seconds) for i in range(count)]


def parts_for(problem: Splittable, request: Request, budget: Budget) -> EdgeParts | NodeParts:
    is_native = request.options.engine == "native"
    if (
        is_native
        and isinstance(problem, StatementProblem)
        and statement_parts.suits(problem, budget)
    ):
        return NodeParts(problem, request)
    return EdgeParts(problem, request)


def search_part(
    problem: Splittable, request: Request, edges: Part, cutoff: float | None, budget: Budget
) -> tuple[Outcome, Record]:
    """With no edges, the part is the whole problem."""
    knowledge = (*problem.knowledge, *(Edge(*edge) for edge in edges))
    request = replace(request, cutoff=cutoff, start=None if edges else request.start)
    started, seconds = time.monotonic(), budget.seconds_left()
    try:
        outcome = dispatch.solve(replace(problem, knowledge=knowledge), request, budget)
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
    return outcome, _record(edges, cutoff, started, state, outcome)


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
