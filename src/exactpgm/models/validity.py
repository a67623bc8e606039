"""Which graphs belong to which model."""

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import arrow_on_cycle
from exactpgm.models.model import ModelName
from exactpgm.models.registry import DEFAULT_MODEL, MODELS, model_named


def why_invalid(graph: Graph, model: ModelName) -> str | None:
    """The reason that the graph does not belong to the model, or None if it does."""
    rules = model_named(model)
    return _foreign_edge(graph, model, rules.edges) or rules.why_invalid(graph)


def require_valid(graph: Graph, model: ModelName, where: str) -> None:
    """Refuse a graph that does not belong to the model."""
    if reason := why_invalid(graph, model):
        raise InputError(f"{where} is not a graph of the model {model}: {reason}")


def require_graph_or_class(graph: Graph, model: ModelName, where: str) -> None:
    """Refuse what can be neither a graph of the model nor the picture of a class."""
    reason = _foreign_edge(graph, model, model_named(model).class_edges)
    if not reason and (arrow := arrow_on_cycle(graph, symmetric_too=False)):
        reason = f"the arrow {arrow[0]} -> {arrow[1]} lies on a cycle"
    if reason:
        raise InputError(f"{where} is not a graph or a class of the model {model}: {reason}")


def model_for(graph: Graph) -> ModelName:
    """The first model that can show all the graph's kinds of edge."""
    symbols = {symbol for _, symbol, _ in graph.edges()}
    fitting = (model.name for model in MODELS.values() if symbols <= set(model.class_edges))
    return next(fitting, DEFAULT_MODEL)


def _foreign_edge(graph: Graph, model: ModelName, symbols: tuple[str, ...]) -> str | None:
    for a, symbol, b in graph.edges():
        if symbol not in symbols:
            return f"the model {model} has no edges like {a} {symbol} {b}"
    return None
