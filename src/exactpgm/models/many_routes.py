"""Separation for many statements at once, on any number of nodes.

This is the search of `separation`, with a bit for each statement in place of a flag: an integer
holds the statements for which an open route reaches a node in a given state.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.graphs.graph import Graph, Model

# The next node and state, and the statements that allow the step.
_Step = tuple[str, str, int]


def connected(
    graph: Graph, model: Model, x: NDArray[Any], y: NDArray[Any], given: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Whether each x is connected to its y. They index the nodes; `given` has a column a node."""
    observed = {node: _as_bits(given[:, place]) for node, place in graph.index.items()}
    steps = _steps_by_edge if model in ("amp", "mvr") else _steps_by_section
    reached = defaultdict(int, {(v, "tail"): _as_bits(x == i) for v, i in graph.index.items()})
    queue, queued = deque(reached), set(reached)
    while queue:
        visit = queue.popleft()
        queued.remove(visit)
        for node, state, allowed in steps(graph, model, *visit, observed):
            if fresh := reached[visit] & allowed & ~reached[node, state]:
                reached[node, state] |= fresh
                if (node, state) not in queued:
                    queued.add((node, state))
                    queue.append((node, state))
    found = 0
    for node, place in graph.index.items():
        arrived = reached[node, "tail"] | reached[node, "head"] | reached[node, "line"]
        found |= arrived & _as_bits(y == place)
    packed = np.frombuffer(found.to_bytes((len(x) + 7) // 8, "little"), dtype=np.uint8)
    return np.unpackbits(packed, count=len(x), bitorder="little").astype(bool)


def _as_bits(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _steps_by_section(
    graph: Graph, _: Model, node: str, state: str, observed: Mapping[str, int]
) -> Iterator[_Step]:
    if state != "head":
        yield from ((parent, "tail", ~observed[parent]) for parent in graph.parents[node])
    if state != "collider":
        for child in graph.children[node]:
            yield child, "head", ~observed[child]
            yield child, "collider", observed[child]
    for neighbour in graph.neighbours[node]:
        yield neighbour, state, ~observed[neighbour]
        if state != "tail":
            yield neighbour, "collider", observed[neighbour]


def _steps_by_edge(
    graph: Graph, model: Model, node: str, arrival: str, observed: Mapping[str, int]
) -> Iterator[_Step]:
    symmetric = "head" if model == "mvr" else "line"
    for others, here, there in (
        (graph.parents[node], "head", "tail"),
        (graph.children[node], "tail", "head"),
        (graph.neighbours[node], symmetric, symmetric),
    ):
        is_collider = "head" in (arrival, here) and "tail" not in (arrival, here)
        allowed = observed[node] if is_collider else ~observed[node]
        yield from ((other, there, allowed) for other in others)
