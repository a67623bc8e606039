"""Separation, decided by searching for an open route.

A route may repeat nodes. Whether it can go on from a node depends only on a little about how it
got there, so a breadth-first search over (node, state) finds a shortest open route if there is any.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, Model
from exactpgm.names import in_order, require_known

_Visit = tuple[str, str]


def open_route(
    graph: Graph, model: Model, x: str, y: str, given: Iterable[str] = ()
) -> tuple[str, ...] | None:
    """A shortest route from x to y that is open given the set, or None if they are separated.

    >>> graph = Graph("abcd", directed=[("a", "b"), ("d", "c")], undirected=[("b", "c")])
    >>> open_route(graph, "lwf", "a", "d"), open_route(graph, "lwf", "a", "d", ["b"])
    (None, ('a', 'b', 'c', 'd'))
    """
    observed = frozenset(given)
    for name in (x, y, *in_order(observed)):
        require_known(name, graph.index, "separation")
    if x == y or {x, y} & observed:
        raise InputError("separation: the two variables must differ, and neither can be given")
    steps = _steps_by_edge if model in ("amp", "mvr") else _steps_by_section
    came_from: dict[_Visit, _Visit | None] = {(x, "tail"): None}
    queue = deque(came_from)
    while queue:
        visit = queue.popleft()
        if visit[0] == y and visit[1] != "collider":
            return _route_to(visit, came_from)
        for following in steps(graph, model, visit, observed):
            if following not in came_from:
                came_from[following] = visit
                queue.append(following)
    return None


def separated(graph: Graph, model: Model, x: str, y: str, given: Iterable[str] = ()) -> bool:
    """Whether no route from x to y is open given the set."""
    return open_route(graph, model, x, y, given) is None


def spell_route(graph: Graph, route: Sequence[str]) -> str:
    """A route with its edges, as in "a -> b -- c <- d"."""
    marks = {(a, b): mark for a, mark, b in graph.edges()}
    marks |= {(b, a): "<-" if mark == "->" else mark for (a, b), mark in marks.items()}
    return route[0] + "".join(f" {marks[a, b]} {b}" for a, b in pairwise(route))


def _steps_by_section(
    graph: Graph, _: Model, visit: _Visit, given: Collection[str]
) -> Iterator[_Visit]:
    """LWF. A run of lines began at a "tail" or a "head"; a "collider" has also met the set."""
    node, state = visit
    for other in in_order(graph.adjacent[node]):
        if other in graph.parents[node]:
            if state != "head" and other not in given:
                yield other, "tail"
        elif other in graph.children[node]:
            if state != "collider":
                yield other, "collider" if other in given else "head"
        elif other not in given:
            yield other, state
        elif state != "tail":
            yield other, "collider"


def _steps_by_edge(
    graph: Graph, model: Model, visit: _Visit, given: Collection[str]
) -> Iterator[_Visit]:
    """AMP and MVR. The state is the mark that the last edge has at the node."""
    node, arrival = visit
    symmetric = "head" if model == "mvr" else "line"
    for other in in_order(graph.adjacent[node]):
        if other in graph.neighbours[node]:
            here, there = symmetric, symmetric
        else:
            here, there = ("head", "tail") if other in graph.parents[node] else ("tail", "head")
        is_collider = "head" in (arrival, here) and "tail" not in (arrival, here)
        if is_collider == (node in given):
            yield other, there


def _route_to(last: _Visit, came_from: dict[_Visit, _Visit | None]) -> tuple[str, ...]:
    route = []
    visit: _Visit | None = last
    while visit:
        route.append(visit[0])
        visit = came_from[visit]
    return tuple(reversed(route))
