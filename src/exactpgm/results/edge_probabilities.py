"""What `probabilities` found, and its JSON form."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from exactpgm.graphs.graph import Graph, Pair
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.results.learnt import FORMAT_VERSION

# The picture has the edges that are more likely than not, and an arrow where one direction has
# this share of an edge's probability.
_CLEAR_DIRECTION = 0.95


class EdgeProbability(NamedTuple):
    """That a and b are adjacent, that a -> b, and that b -> a."""

    a: str
    b: str
    adjacent: float
    forward: float
    backward: float


@dataclass(frozen=True)
class EdgeProbabilities:
    """Every pair, the most probable first."""

    objective: str
    nodes: tuple[str, ...]
    edges: tuple[EdgeProbability, ...]
    restrictions: Restrictions
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def strengths(self) -> dict[Pair, float]:
        """The probability of each adjacency, under its pair in name order."""
        return {(edge.a, edge.b): edge.adjacent for edge in self.edges}

    @property
    def graph(self) -> Graph:
        """The edges that are more likely than not. A line's direction is in doubt."""
        arrows, lines = [], []
        for a, b, adjacent, forward, backward in self.edges:
            if adjacent > 0.5 and max(forward, backward) >= _CLEAR_DIRECTION * adjacent:
                arrows.append((a, b) if forward > backward else (b, a))
            elif adjacent > 0.5:
                lines.append((a, b))
        return Graph(self.nodes, arrows, lines)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "model": "dag",
            "objective": self.objective,
            "edges": [edge._asdict() for edge in self.edges],
            "graph": self.graph.to_dict(),
            "restrictions": dict(self.restrictions),
            "notes": list(self.notes),
        }
