"""Separation, decided by searching for an open route.

A breadth-first search over (node, state) finds a shortest open route if there is any.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import pairwise

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, mirrored
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.models.steps import FINAL_STATES
from exactpgm.names import in_order, require_known

_Visit = tuple[str, str]


def open_route(
    graph: Graph, model: ModelName, x: str, y: str, given: Iterable[str] = ()
) -> tuple[str, ...] | None:
    """A shortest route from x to y that is open given the set, or None if they are separated."""
    observed = frozenset(given)
    for name in (x, y, *in_order(observed)):
        require_known(name, graph.index, "separation")
    if x == y or {x, y} & observed:
        raise InputError("separation: the two variables must differ, and neither can be given")
    steps = model_named(model).steps
    bits = defaultdict(int, dict.fromkeys(observed, 1))
    came_from: dict[_Visit, _Visit | None] = {(x, "tail"): None}
    queue = deque(came_from)
    while queue:
        visit = queue.popleft()
        if visit[0] == y and visit[1] in FINAL_STATES:
            return _route_to(visit, came_from)
        for node, state, allowed in steps(graph, *visit, bits):
            if allowed & 1 and (node, state) not in came_from:
                came_from[node, state] = visit
                queue.append((node, state))
    return None


def separated(graph: Graph, model: ModelName, x: str, y: str, given: Iterable[str] = ()) -> bool:
    """Whether no route from x to y is open given the set."""
    return open_route(graph, model, x, y, given) is None


def spell_route(graph: Graph, route: Sequence[str]) -> str:
    """A route with its edges, as in "a -> b -- c <- d"."""
    marks = {(a, b): mark for a, mark, b in graph.edges()}
    marks |= {(b, a): mirrored(mark) for (a, b), mark in marks.items()}
    return route[0] + "".join(f" {marks[a, b]} {b}" for a, b in pairwise(route))


def _route_to(last: _Visit, came_from: dict[_Visit, _Visit | None]) -> tuple[str, ...]:
    route = []
    visit: _Visit | None = last
    while visit:
        route.append(visit[0])
        visit = came_from[visit]
    return tuple(reversed(route))
