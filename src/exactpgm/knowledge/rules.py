"""Knowledge by variable index, in the form that engines search with."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import (
    Ancestor,
    AtMost,
    Edge,
    EdgeKind,
    Knowledge,
    NoImmorality,
    OnlyEdges,
    Separation,
    Tiers,
)
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named

# The states of an ordered pair (i, j). SYMMETRIC is the model's line or bidirected edge.
ABSENT, FORWARD, BACKWARD, SYMMETRIC = 1, 2, 4, 8
ANY_EDGE = FORWARD | BACKWARD | SYMMETRIC


@dataclass(frozen=True, eq=False)
class Rules:
    """All that the model and the knowledge ask of a graph, apart from being acyclic.

    `states[i, j]` is the bit set of states left to the pair, and mirrors `states[j, i]`. It may be
    empty. The tuples hold (a, b, required), (a, child, b) and (x, y, given, independent).
    """

    states: NDArray[np.uint8]
    max_parents: NDArray[np.int32]
    max_neighbours: NDArray[np.int32]
    ancestry: tuple[tuple[int, int, bool], ...]
    no_immoralities: tuple[tuple[int, int, int], ...]
    separations: tuple[tuple[int, int, tuple[int, ...], bool], ...]

    @property
    def is_local(self) -> bool:
        """Whether a DAG obeys the rules if each of its families does."""
        either_way = self.states & (ABSENT | FORWARD | BACKWARD) == FORWARD | BACKWARD
        return not (self.ancestry or self.no_immoralities or self.separations or either_way.any())


def compile_rules(knowledge: Knowledge, names: Sequence[str], model: ModelName) -> Rules:
    """Index knowledge that mentions only `names`."""
    index = {name: place for place, name in enumerate(names)}
    size = len(names)
    edges = 0
    for symbol in model_named(model).edges:
        edges |= FORWARD | BACKWARD if symbol == "->" else SYMMETRIC
    states = np.full((size, size), ABSENT | edges, dtype=np.uint8)
    np.fill_diagonal(states, ABSENT)
    limits = {kind: np.full(size, size - 1, dtype=np.int32) for kind in ("parents", "neighbours")}
    ancestry, no_immoralities, separations = [], [], []

    def keep(a: str, others: int | NDArray[np.intp], allowed: int) -> None:
        states[index[a], others] &= allowed
        states[others, index[a]] &= _mirrored(allowed)

    for constraint in knowledge:
        match constraint:
            case Edge(a, kind, b, required):
                named = _states_of(kind, model)
                keep(a, index[b], named if required else (ABSENT | ANY_EDGE) ^ named)
            case OnlyEdges(listed):
                allowed = np.full_like(states, ABSENT)
                for a, kind, b in listed:
                    allowed[index[a], index[b]] |= _states_of(kind, model)
                    allowed[index[b], index[a]] |= _mirrored(_states_of(kind, model))
                states &= allowed
            case Tiers(tiers):
                for earlier, later in combinations(tiers, 2):
                    heads = np.array([index[b] for b in later], np.intp)
                    for a in earlier:
                        keep(
                            a, heads, ABSENT | FORWARD | SYMMETRIC * model_named(model).is_ancestral
                        )
            case AtMost(limit, relatives, node):
                nodes = slice(None) if node is None else index[node]
                limits[relatives][nodes] = np.minimum(limits[relatives][nodes], min(limit, size))
            case Ancestor(a, b, required):
                ancestry.append((index[a], index[b], required))
            case NoImmorality(a, child, b):
                no_immoralities.append((index[a], index[child], index[b]))
            case Separation(x, y, given, independent):
                first, second = sorted((index[x], index[y]))
                separations.append((first, second, tuple(index[z] for z in given), independent))
    return Rules(
        states,
        limits["parents"],
        limits["neighbours"],
        tuple(ancestry),
        tuple(no_immoralities),
        tuple(separations),
    )


def coded(graph: Graph) -> list[int]:
    """As the compiled searches take a graph: each edge as its two nodes and its state."""
    index, states = graph.index, {"->": FORWARD, "--": SYMMETRIC, "<->": SYMMETRIC}
    return [x for a, mark, b in graph.edges() for x in (index[a], index[b], states[mark])]


def decoded(names: Sequence[str], edges: Sequence[int], symmetric: str = "<->") -> Graph:
    marks = {FORWARD: "->", BACKWARD: "<-", SYMMETRIC: symmetric}
    triples = zip(edges[::3], edges[1::3], edges[2::3], strict=True)
    return Graph.from_edges(names, [(names[a], marks[state], names[b]) for a, b, state in triples])


def _states_of(kind: EdgeKind, model: ModelName) -> int:
    symmetric = model_named(model).symmetric
    return {"->": FORWARD, symmetric: SYMMETRIC, "~": ANY_EDGE}.get(kind, 0)


def _mirrored(states: int) -> int:
    return states & (ABSENT | SYMMETRIC) | (states & FORWARD) << 1 | (states & BACKWARD) >> 1
