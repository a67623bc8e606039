"""Rules on pairs that are enough to make a rule on ancestry hold, near a graph that breaks it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import ancestors, reachable, shortest_path
from exactpgm.knowledge.rules import BACKWARD, FORWARD

States = NDArray[np.uint8]


def remedies(states: States, graph: Graph, a: int, b: int, required: bool) -> Iterator[States]:
    """Narrower states, under each of which the rule holds. None if the graph obeys it."""
    above = ancestors(graph, [graph.nodes[b]])
    if (graph.nodes[a] in above) == required:
        return

    def onwards(v: int) -> list[int]:
        near = sorted(graph.index[node] for node in graph.adjacent[graph.nodes[v]])
        return [u for u in near if states[v, u] & FORWARD]

    if required:
        for path in dict.fromkeys([(a, b), shortest_path(a, b, onwards)]):
            if path:
                narrowed = states.copy()
                for tail, head in pairwise(path):
                    narrowed[tail, head] &= FORWARD
                    narrowed[head, tail] &= BACKWARD
                yield narrowed
        return
    below = reachable([graph.nodes[a]], graph.children.__getitem__)
    # No arrow may leave a set that holds a and not b. What lies between them may be on either side.
    for inside in below - above | {graph.nodes[a]}, below - {graph.nodes[b]}:
        is_inside = np.array([node in inside for node in graph.nodes])
        narrowed = states.copy()
        narrowed[np.ix_(is_inside, ~is_inside)] &= ~np.uint8(FORWARD)
        narrowed[np.ix_(~is_inside, is_inside)] &= ~np.uint8(BACKWARD)
        yield narrowed
