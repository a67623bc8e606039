"""How often each edge occurs among equivalence classes."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import marks_of
from exactpgm.results.strengths import MARKS, EdgeFrequency


def edge_frequencies(classes: Mapping[Graph, int]) -> tuple[EdgeFrequency, ...]:
    """The pairs that are ever adjacent, most often first, from representatives and their counts."""
    total = sum(classes.values())
    counts: dict[Pair, Counter[str]] = defaultdict(Counter)
    index: Mapping[str, int] = {}
    for graph, count in classes.items():
        index = graph.index
        for pair, mark in marks_of(graph).items():
            counts[pair][mark] += count
    edges = (
        EdgeFrequency(*pair, seen.total() / total, *(seen[mark] / total for mark in MARKS))
        for pair, seen in counts.items()
    )
    return tuple(sorted(edges, key=lambda edge: (-edge.adjacent, index[edge.a], index[edge.b])))
