"""Whether a graph obeys the knowledge, read from the constraints as the user gave them."""

from exactpgm.check.moral import separates
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import ancestors, anterior
from exactpgm.knowledge.constraints import (
    Ancestor,
    AtMost,
    Constraint,
    Edge,
    Knowledge,
    NoImmorality,
    OnlyEdges,
    Separation,
    Tiers,
)
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named


def broken(knowledge: Knowledge, graph: Graph, model: ModelName) -> list[Constraint]:
    """The constraints that the graph does not obey."""
    spellings = {spelling for edge in graph.edges() for spelling in _spellings(*edge)}

    def holds(constraint: Constraint) -> bool:
        match constraint:
            case Edge(a, kind, b, required):
                return ((a, kind, b) in spellings) == required
            case OnlyEdges(allowed):
                listed: set[tuple[str, str, str]] = set(allowed)
                return all(_spellings(*edge) & listed for edge in graph.edges())
            case Tiers(tiers):
                rank = {name: place for place, tier in enumerate(tiers) for name in tier}
                return all(
                    rank[a] == rank[b]
                    or (mark == "->" and rank[a] < rank[b])
                    or (mark == "<->" and model_named(model).is_ancestral)
                    for a, mark, b in graph.edges()
                    if a in rank and b in rank
                )
            case AtMost(limit, relatives, node):
                nodes = graph.nodes if node is None else [node]
                return all(len(getattr(graph, relatives)[each]) <= limit for each in nodes)
            case Ancestor(a, b, required):
                above = anterior if "--" in model_named(model).edges else ancestors
                return (a in above(graph, [b])) == required
            case NoImmorality(a, child, b):
                return not {a, b} <= graph.parents[child] or b in graph.adjacent[a]
            case Separation(x, y, given, independent):
                return separates(graph, model, x, y, given) == independent
        raise TypeError(f"not a constraint: {constraint!r}")

    return [constraint for constraint in knowledge if not holds(constraint)]


def _spellings(a: str, mark: str, b: str) -> set[tuple[str, str, str]]:
    ways = {(a, mark, b), (a, "~", b), (b, "~", a)}
    return ways if mark == "->" else {*ways, (b, mark, a)}
