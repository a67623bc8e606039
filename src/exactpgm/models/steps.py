"""How an open route can go on from a node. This is the whole definition of separation.

A route may repeat nodes. Whether it can go on depends only on a state, which says a little about
how it got there. It starts in the state "tail", and may end in any but "collider".

Each rule serves many statements at once. `given[node]` has a bit set for each statement whose
conditioning set holds the node, and a step comes with the bits of the statements that allow it.
"""

from collections.abc import Callable, Iterator, Mapping

from exactpgm.graphs.graph import Graph

Step = tuple[str, str, int]
Steps = Callable[[Graph, str, str, Mapping[str, int]], Iterator[Step]]
FINAL_STATES = ("tail", "head", "line")


def by_section(graph: Graph, node: str, state: str, given: Mapping[str, int]) -> Iterator[Step]:
    """A run of lines began at a "tail" or a "head"; a "collider" has also met the set."""
    for other, (here, there) in graph.ends[node].items():
        if here == "head":
            if state != "head":
                yield other, "tail", ~given[other]
        elif there == "head":
            if state != "collider":
                yield other, "head", ~given[other]
                yield other, "collider", given[other]
        else:
            yield other, state, ~given[other]
            if state != "tail":
                yield other, "collider", given[other]


def by_edge(graph: Graph, node: str, arrival: str, given: Mapping[str, int]) -> Iterator[Step]:
    """The state is the last edge's mark at the node, where a line's end differs from a tail."""
    for other, marks in graph.ends[node].items():
        here, there = ("line", "line") if marks == ("tail", "tail") else marks
        is_collider = "head" in (arrival, here) and "tail" not in (arrival, here)
        yield other, there, given[node] if is_collider else ~given[node]
