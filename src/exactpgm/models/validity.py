"""Which graphs belong to which model."""

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, Model
from exactpgm.graphs.structure import anterior

EDGES_OF: dict[Model, tuple[str, ...]] = {
    "lwf": ("->", "--"),
    "amp": ("->", "--"),
    "mvr": ("->", "<->"),
    "dag": ("->",),
    "undirected": ("--",),
}


def why_invalid(graph: Graph, model: Model) -> str | None:
    """The reason that the graph does not belong to the model, or None if it does."""
    for a, mark, b in graph.edges():
        if mark not in EDGES_OF[model]:
            return f"the model {model} has no edges like {a} {mark} {b}"
    for tail in graph.nodes:
        if graph.children[tail] and (heads := graph.children[tail] & anterior(graph, [tail])):
            return f"the arrow {tail} -> {min(heads)} lies on a cycle"
    return None


def require_valid(graph: Graph, model: Model, where: str) -> None:
    """Refuse a graph that does not belong to the model."""
    if reason := why_invalid(graph, model):
        raise InputError(f"{where} is not a graph of the model {model}: {reason}")
