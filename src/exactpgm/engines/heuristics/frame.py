"""What the three heuristics share: their inputs, the knowledge, limits and the final graph."""

from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn

import numpy as np

from exactpgm.budget import Budget
from exactpgm.engines.heuristics.draft import Draft, Pair
from exactpgm.engines.heuristics.oracle import DataOracle, Oracle, StatementOracle
from exactpgm.engines.heuristics.orientation import orient
from exactpgm.engines.problem import Outcome, Request, Solution, TestingProblem
from exactpgm.errors import InputError, KnowledgeError, LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import reachable
from exactpgm.knowledge.constraints import Edge, OnlyEdges, Tiers
from exactpgm.knowledge.rules import ANY_EDGE, BACKWARD, FORWARD, SYMMETRIC
from exactpgm.models.lwf import complex_arrows
from exactpgm.statements.statements import Statements

MAX_VARIABLES = 2000
# More would take too long to orient and check after a limit.
_MOST_UNFINISHED_EDGES = 10_000
_NAMED_IN_A_NOTE = 6


def run_heuristic(
    engine: str,
    search: Callable[[Draft, Oracle], None],
    problem: TestingProblem,
    request: Request,
    budget: Budget,
) -> Outcome:
    """Let `search` fill in a draft, and make a chain graph that obeys the knowledge of it."""
    _refuse_unsupported(engine, problem, request)
    names, source, options = problem.names, problem.source, request.options
    oracle = (
        StatementOracle(source, options, budget)
        if isinstance(source, Statements)
        else DataOracle(source, options, budget)
    )
    draft, notes = Draft(problem.rules), []
    try:
        search(draft, oracle)
    except LimitReached as limit:
        notes.append(f"{engine} did not finish, and the graph is what it had then: {limit}.")
        if (edges := sum(map(len, draft.adjacent.values())) // 2) > _MOST_UNFINISHED_EDGES:
            notes.append(f"Its {edges:,} edges were too many to be of use, and are left out.")
            draft = Draft(problem.rules)
    if dropped := _drop_disallowed(draft, names):
        listed = _listed(f"{names[x]} ~ {names[y]}" for x, y in dropped)
        notes.append(f"The tests found edges that the knowledge rules out: {listed}.")
    graph, repairs = _finish(draft, names)
    if repairs:
        notes.append(
            "The tests conflict with each other"
            f"{' or with the knowledge' if problem.knowledge else ''}, so directions were repaired "
            f"to give a chain graph: {_listed(repairs)}."
        )
    return Outcome(
        "heuristic",
        (Solution(graph, None),),
        restrictions={"max_given": oracle.largest_given} if oracle.was_limited else {},
        notes=tuple(notes),
        statistics={"tests": oracle.asked, "repairs": len(repairs)},
    )


def graph_of(names: Sequence[str], edges: Iterable[Pair], arrows: Iterable[Pair]) -> Graph:
    """A skeleton with these arrows, and lines elsewhere."""
    directed = set(arrows)
    lines = [(x, y) for x, y in edges if (x, y) not in directed and (y, x) not in directed]
    return Graph(names, *([(names[x], names[y]) for x, y in pairs] for pairs in (directed, lines)))


def indexed_complex_arrows(graph: Graph) -> set[Pair]:
    return {(graph.index[tail], graph.index[head]) for tail, head in complex_arrows(graph)}


def _refuse_unsupported(engine: str, problem: TestingProblem, request: Request) -> None:
    def refuse(what: str) -> NoReturn:
        raise InputError(f"--engine {engine} cannot honour {what}; use --engine native")

    names = problem.names
    if len(names) > MAX_VARIABLES:
        raise InputError(
            f"--engine {engine} reaches {MAX_VARIABLES:,} variables, and there are "
            f"{len(names):,}; leave columns out with --drop"
        )
    if request.top > 1 or request.all_optimal or request.start is not None:
        refuse("--top, --all-optimal or --start")
    if isinstance(problem.source, Statements) and problem.source.hard.any():
        refuse("hard statements")
    for constraint in problem.knowledge:
        if not isinstance(constraint, Edge | OnlyEdges | Tiers):
            refuse(constraint.cited())
    states = problem.rules.states
    for x, y in np.argwhere(states == 0):
        raise KnowledgeError(f"the knowledge on {names[x]!r} and {names[y]!r} contradicts itself")
    for x, y in np.argwhere(states & ANY_EDGE == FORWARD | BACKWARD):
        refuse(f"a ban on the line {names[x]} -- {names[y]} that leaves both arrows open")


def _drop_disallowed(draft: Draft, names: Sequence[str]) -> list[Pair]:
    """Remove forbidden edges, and those whose allowed directions would close a cycle."""
    dropped = [pair for pair in draft.edges() if draft.forbidden(*pair)]
    for pair in dropped:
        draft.part(*pair)
    states = draft.states
    steps = {
        x: {y for y in near if not states[x][y] & BACKWARD} for x, near in draft.adjacent.items()
    }
    onwards = {node: reachable([node], steps.__getitem__) for node in steps}
    on_cycles = [(x, y) for x, y in draft.edges() if x in onwards[y] and y in onwards[x]]
    taken: dict[int, set[int]] = {node: set() for node in steps}
    for x, y in sorted(on_cycles, key=lambda pair: not draft.required(*pair)):
        taken[x] |= steps[x] & {y}
        taken[y] |= steps[y] & {x}
        level = {
            v for v in reachable([x], taken.__getitem__) if x in reachable([v], taken.__getitem__)
        }
        if all(states[a][b] & SYMMETRIC for a in level for b in taken[a] & level):
            continue
        if draft.required(x, y):
            listed = ", ".join(repr(names[node]) for node in sorted(level))
            raise KnowledgeError(f"the edges that are required among {listed} form a cycle")
        taken[x].discard(y)
        taken[y].discard(x)
        draft.part(x, y)
        dropped.append((x, y))
    return dropped


def _finish(draft: Draft, names: Sequence[str]) -> tuple[Graph, list[str]]:
    """The chain graph, and how its complexes depart from the evidence."""
    edges = draft.edges()
    found = {
        (x, y): strength for (x, y), strength in draft.arrows.items() if y in draft.adjacent[x]
    }
    allowed = {(x, y): value for (x, y), value in found.items() if draft.states[x][y] & FORWARD}
    stronger = [(x, y) for (x, y), value in allowed.items() if value > allowed.get((y, x), 0)]
    pattern = indexed_complex_arrows(graph_of(names, edges, stronger))
    graph = graph_of(names, edges, orient(draft, {arrow: found[arrow] for arrow in pattern}))
    final = indexed_complex_arrows(graph)
    changes = {
        "chose": {(x, y) for x, y in final & pattern if (y, x) in found},
        "gave up": (pattern | found.keys() - allowed.keys()) - final,
        "added": final - pattern,
    }
    return graph, [
        f"{change} {names[x]} -> {names[y]}"
        for change, arrows in changes.items()
        for x, y in sorted(arrows)
    ]


def _listed(items: Iterable[str]) -> str:
    every = list(items)
    more = len(every) - _NAMED_IN_A_NOTE
    return ", ".join(every[:_NAMED_IN_A_NOTE]) + (f" and {more} more" if more > 0 else "")
