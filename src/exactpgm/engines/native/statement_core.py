"""One statement problem inside the compiled search, and the calls that work on it."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _chain
from exactpgm.budget import Budget
from exactpgm.engines.problem import Request, Solution, StatementProblem
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.rules import coded, decoded
from exactpgm.models.registry import model_named
from exactpgm.statements.statements import MAX_VARIABLES

Edges = list[int]
Ranked = list[tuple[int, Edges]]
# A bound, and hexadecimal digits for what is left open of each pair.
OpenNode = tuple[int, str]

_NO_CUTOFF = 1 << 55
_BYTES_A_SLOT = 9
_BYTES_A_FACE = 250
_MOST_BYTES_FOR_TABLES = 1 << 30
_MORE_BYTES_A_THREAD = 128 << 20


@dataclass(frozen=True)
class Settings:
    """Choices that change the speed and never the optimum."""

    method: _chain.Method = _chain.Method.either
    local_search: bool = True
    few_members: bool = True
    separators: bool = True
    faces: bool = True
    probing: bool = True


class Found(NamedTuple):
    """Classes with their costs, best first. `bound` holds for the rest; None if none is wanted."""

    ranked: Ranked
    bound: int | None


class Core:
    """Raises LimitReached if the budget does not suffice to lay out the statements."""

    def __init__(self, problem: StatementProblem, budget: Budget, settings: Settings) -> None:
        self.problem, self.budget, self.nodes = problem, budget, 0
        self.method = self._asked = settings.method
        size, rules = len(problem.names), problem.rules
        if size > MAX_VARIABLES:
            raise InputError(f"statements can cover {MAX_VARIABLES} variables, not {size}")
        budget.report("indexing the statements")
        arrays = _arrays(problem)
        lanes = _chain.index_statements(size, arrays, self._poll())
        budget.check()
        self.slots = lanes.slots
        needed = lanes.slots * (_BYTES_A_SLOT + budget.threads)
        budget.require_memory(needed, "the search", "use a smaller --max-given, or --drop columns")
        for_faces = (lanes.most_faces * _BYTES_A_FACE + lanes.slots * _BYTES_A_SLOT) * (
            budget.threads + 1
        )
        faces = settings.faces and needed + for_faces <= budget.memory
        self._spare = budget.memory - needed - faces * for_faces
        self._compiled = _chain.make_problem(
            lanes,
            arrays,
            _chain.Model[model_named(problem.model).special_case_of or problem.model],
            rules,
            problem.edge_cost,
            _chain.Techniques(settings.few_members, settings.separators, faces, settings.probing),
            self._poll(),
        )
        self.favours_growth = self._compiled.favours_growth
        budget.check()

    def improve(self, wanted: _chain.Wanted, start: Graph | None, descents: int) -> Ranked:
        """Local search on one thread, so that the seed alone decides what it finds."""
        starts = [] if start is None else [coded(start)]
        poll = self._poll("looking for a good graph")
        return _chain.improve(self._compiled, wanted, starts, descents, self.budget.seed, poll)

    def prove(self, wanted: _chain.Wanted, known: Ranked, work: float = math.inf) -> Found:
        poll = self._poll("proving the optimum")
        found = self._search(self._asked, wanted, known, poll, work=work)
        ranked, bound, self.nodes, self.method = found
        return Found(ranked, bound)

    def settle(self, wanted: _chain.Wanted, known: Ranked, seconds: float) -> Found:
        """A search after the proof, by the method that completed it."""
        return Found(*self._search(self.method, wanted, known, self._poll(seconds=seconds))[:2])

    def first_found(self, cost: int) -> Ranked:
        """The graph of this optimal cost that one thread meets first, given nothing else."""
        wanted = _chain.Wanted(cutoff=cost, floor=cost)
        return self._search(self._asked, wanted, [], self._poll(), threads=1)[0]

    def go_on(
        self, wanted: _chain.Wanted, nodes: Sequence[OpenNode]
    ) -> tuple[Ranked, list[OpenNode], int]:
        """The search over pairs below these nodes: also those left open, and its work to set up."""
        resources, work = self._resources(None), self.budget.work
        return _chain.go_on(self._compiled, wanted, nodes, resources, work, self._poll())

    def solutions(self, ranked: Ranked) -> tuple[Solution, ...]:
        """For each class, a member that depends on nothing but the class and the rules."""
        moment = time.monotonic() + 0.2

        def overdue(*_: object) -> bool:
            return self.budget.spent() and time.monotonic() > moment

        members = _chain.canonical_members(self._compiled, ranked, overdue)
        in_units = self.problem.statements.in_user_units
        return tuple(Solution(self.graph(edges), in_units(cost)) for cost, edges in members)

    def certify(self, target: int, most_characters: int, seconds: float) -> tuple[str, int] | None:
        """Steps that show a bound, which is `target` unless a graph costs less."""
        return _chain.certify(self._compiled, target, most_characters, self._poll(seconds=seconds))

    def graph(self, edges: Edges) -> Graph:
        return decoded(self.problem.names, edges, model_named(self.problem.model).symmetric)

    def _search(
        self,
        method: _chain.Method,
        wanted: _chain.Wanted,
        known: Ranked,
        poll: Callable[..., bool],
        threads: int | None = None,
        work: float = math.inf,
    ) -> tuple[Ranked, int | None, int, _chain.Method]:
        resources = self._resources(threads, work)
        return _chain.search(self._compiled, method, wanted, known, resources, poll)

    def _resources(self, threads: int | None, work: float = math.inf) -> _chain.Resources:
        threads = threads or self.budget.threads
        memory = min(self._spare, _MOST_BYTES_FOR_TABLES + (threads - 1) * _MORE_BYTES_A_THREAD)
        return _chain.Resources(threads, self.budget.seed, memory, work)

    def _poll(self, phase: str | None = None, seconds: float = math.inf) -> Callable[..., bool]:
        deadline = time.monotonic() + seconds

        def in_units(cost: float | None) -> float | None:
            return None if cost is None else self.problem.statements.in_user_units(int(cost))

        def poll(_: str, cost: float | None, bound: float | None, edges: Edges | None) -> bool:
            if phase:
                graph = None if edges is None else self.graph(edges)
                self.budget.report(phase, in_units(cost), in_units(bound), graph)
            return self.budget.spent() or time.monotonic() > deadline

        return poll


def cutoff_of(problem: StatementProblem, request: Request) -> int:
    if request.cutoff is None:
        return _NO_CUTOFF
    statements = problem.statements
    nearest = round(max(-1, min(request.cutoff * int(10**statements.decimals), _NO_CUTOFF)))
    return nearest - (statements.in_user_units(nearest) > request.cutoff)


def _arrays(problem: StatementProblem) -> tuple[NDArray[Any], ...]:
    """The statements, followed by the knowledge's separations as hard ones."""
    stated = problem.statements
    fields = ("x", "y", "given", "independent", "weight", "hard")
    columns = tuple(getattr(stated, name) for name in fields)
    known = [
        (x, y, sum(1 << z for z in set(given)), independent, 0, True)
        for x, y, given, independent in problem.rules.separations
    ]
    if not known:
        return columns
    return tuple(
        np.concatenate([column, np.array(more, dtype=column.dtype)])
        for column, more in zip(columns, zip(*known, strict=True), strict=True)
    )
