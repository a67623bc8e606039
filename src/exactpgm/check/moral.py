"""Separation by moralisation, where the engines follow routes.

All statements are decided at once: a Python integer holds one bit for each.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import ancestors, anterior, components
from exactpgm.models.model import ModelName
from exactpgm.statements.statements import Statements

# Nodes that are all joined in the moral graphs of the statements whose bits are set.
_Clique = tuple[Iterable[Hashable], int]


def separated_in(graph: Graph, model: ModelName, statements: Statements) -> NDArray[np.bool_]:
    """For each statement, whether the graph separates its x from its y given its set."""
    given_bytes = np.ascontiguousarray(statements.given, dtype="<u8").view(np.uint8)
    x, y, given = {}, {}, {}
    for place, name in enumerate(statements.names):
        x[name] = _packed(statements.x == place)
        y[name] = _packed(statements.y == place)
        given[name] = _packed(given_bytes[place // 8 :: 8] & (1 << place % 8))
    count = len(statements)
    connected = _connected(graph, model, x, y, given).to_bytes((count + 7) // 8, "little")
    bits = np.unpackbits(np.frombuffer(connected, np.uint8), count=count, bitorder="little")
    return np.logical_not(bits)


def separates(graph: Graph, model: ModelName, x: str, y: str, given: Iterable[str]) -> bool:
    """The same for one statement, on any number of nodes."""
    flags = ({v: int(v in chosen) for v in graph.nodes} for chosen in ({x}, {y}, set(given)))
    return not _connected(graph, model, *flags)


def _packed(flags: NDArray[Any]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _connected(
    graph: Graph,
    model: ModelName,
    x: Mapping[str, int],
    y: Mapping[str, int],
    given: Mapping[str, int],
) -> int:
    kept = dict.fromkeys(graph.nodes, 0)
    above, moralise = _RULES[model]
    for node in graph.nodes:
        mentioned = x[node] | y[node] | given[node]
        for earlier in above(graph, [node]) if mentioned else ():
            kept[earlier] |= mentioned
    cliques = [(tuple(members), present) for members, present in moralise(graph, kept)]

    reached: dict[Hashable, int] = {node: x[node] for node in graph.nodes}
    blocked: dict[Hashable, int] = {node: given[node] for node in graph.nodes}
    before = None
    while reached != before:
        before = dict(reached)
        for members, present in cliques:
            entered = 0
            for member in members:
                entered |= reached.get(member, 0)
            entered &= present
            for member in members:
                passing = entered ^ (entered & blocked.get(member, 0))
                reached[member] = reached.get(member, 0) | passing
        cliques.reverse()
    connected = 0
    for node in graph.nodes:
        connected |= reached[node] & y[node]
    return connected


def _lwf_cliques(graph: Graph, kept: Mapping[str, int]) -> Iterator[_Clique]:
    for a, _, b in graph.edges():
        yield (a, b), kept[b]
    for component in components(graph):
        yield {parent for node in component for parent in graph.parents[node]}, kept[component[0]]


def _amp_cliques(graph: Graph, kept: Mapping[str, int]) -> Iterator[_Clique]:
    for component in components(graph):
        met = 0
        for node in component:
            met |= kept[node]
        for node in component:
            yield {node, *graph.parents[node]}, kept[node]
            for neighbour in graph.neighbours[node]:
                yield (node, neighbour), met
                yield {neighbour, *graph.parents[node]}, kept[node]
                for pair in product(graph.parents[node], graph.parents[neighbour]):
                    yield pair, kept[node] & kept[neighbour]


def _mvr_cliques(graph: Graph, kept: Mapping[str, int]) -> Iterator[_Clique]:
    """Families linked by bidirected edges form one clique, here through hubs that never block."""
    for node in graph.nodes:
        yield {("hub", node), node, *graph.parents[node]}, kept[node]
    for a, b in graph.bidirected:
        yield (("hub", a), ("hub", b)), kept[a] & kept[b]


# For each model: the nodes that a statement keeps, and the cliques of their moral graph.
_RULES = {
    "lwf": (anterior, _lwf_cliques),
    "dag": (anterior, _lwf_cliques),
    "undirected": (anterior, _lwf_cliques),
    "amp": (ancestors, _amp_cliques),
    "mvr": (ancestors, _mvr_cliques),
    "mag": (ancestors, _mvr_cliques),
}
