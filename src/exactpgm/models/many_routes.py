"""Separation for many statements at once, on any number of nodes.

This is the search of `separation`, with a bit for each statement in place of a flag: an integer
holds the statements for which an open route reaches a node in a given state.
"""

from collections import defaultdict, deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.graphs.graph import Graph
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.models.steps import FINAL_STATES


def connected(
    graph: Graph, model: ModelName, x: NDArray[Any], y: NDArray[Any], given: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Whether each x is connected to its y. They index the nodes; `given` has a column a node."""
    observed = {node: _as_bits(given[:, place]) for node, place in graph.index.items()}
    steps = model_named(model).steps
    reached = defaultdict(int, {(v, "tail"): _as_bits(x == i) for v, i in graph.index.items()})
    queue, queued = deque(reached), set(reached)
    while queue:
        visit = queue.popleft()
        queued.remove(visit)
        for node, state, allowed in steps(graph, *visit, observed):
            if fresh := reached[visit] & allowed & ~reached[node, state]:
                reached[node, state] |= fresh
                if (node, state) not in queued:
                    queued.add((node, state))
                    queue.append((node, state))
    found = 0
    for node, place in graph.index.items():
        ends_here = _as_bits(y == place)
        for state in FINAL_STATES:
            found |= reached[node, state] & ends_here
    packed = np.frombuffer(found.to_bytes((len(x) + 7) // 8, "little"), dtype=np.uint8)
    return np.unpackbits(packed, count=len(x), bitorder="little").astype(bool)


def _as_bits(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
