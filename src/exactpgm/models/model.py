"""What a model is: which graphs belong to it, what they separate, and which are equivalent."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import arrow_on_cycle
from exactpgm.models.steps import Steps

# The names in the registry, spelt out for editors and type checkers.
ModelName = Literal["lwf", "amp", "mvr", "dag", "undirected", "mag"]


def why_no_chain_graph(graph: Graph) -> str | None:
    arrow = arrow_on_cycle(graph)
    return arrow and f"the arrow {arrow[0]} -> {arrow[1]} lies on a cycle"


@dataclass(frozen=True, kw_only=True)
class Model:
    name: ModelName
    title: str
    # The symbols of a graph's edges, and of those of a class's representative.
    edges: tuple[str, ...]
    class_edges: tuple[str, ...]
    # Why a graph with those edges still does not belong.
    why_invalid: Callable[[Graph], str | None] = why_no_chain_graph
    steps: Steps
    # With the skeleton, these tuples of nodes tell one class from another.
    class_features: Callable[[Graph], Iterable[tuple[str, ...]]]
    representative: Callable[[Graph], Graph]
    # Given (a, symbol, b): nodes that, but for a and b, separate the two if that edge is absent.
    separator: Callable[[Graph, str, str, str], Iterable[str]]
    # What a line in a representative says.
    line_meaning: str
    # The model that holds all these graphs, with the same separations and more kinds of edge.
    special_case_of: ModelName | None = None
    # Whether a bidirected edge may join nodes of different tiers, and a class has circles.
    is_ancestral: bool = False
    # Whether its graphs factorise into blocks that say what setting a variable does.
    has_fit: bool = False

    @property
    def has_blocks(self) -> bool:
        """Whether it has arrows and symmetric edges, so a search by score limits its blocks."""
        return len(self.edges) > 1

    @property
    def symmetric(self) -> str:
        """The symbol of the symmetric edge, which the engines know by one state."""
        return "<->" if "<->" in self.edges else "--"
