"""The graph that a user hands over: as it is held, as one member, or as the class of a result."""

import json
from typing import Any

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import heads
from exactpgm.io.files import extension, read_text
from exactpgm.io.graphs.exchange import Stored
from exactpgm.io.graphs.graph_files import read_interventions, read_saved
from exactpgm.io.sources import path_of
from exactpgm.models.equivalence import Targets, representative
from exactpgm.models.model import ModelName
from exactpgm.models.narrowing import class_of_dags, member_of, require_mag_of
from exactpgm.models.registry import ANCESTRAL_MODEL, DEFAULT_MODEL
from exactpgm.models.validity import require_valid
from exactpgm.prepare.reading import Reading
from exactpgm.results.findings import EdgeFinding, Lean
from exactpgm.results.learnt import Learnt
from exactpgm.results.strengths import Strengths


def held_graph(source: Any) -> Stored:
    """Just what a file, a Graph or its dictionary holds, with its model if that is known.

    That may be a class. Of a result it is the field `graph`.
    """
    saved = read_saved(path) if (path := path_of(source)) else source
    if isinstance(saved, tuple) and len(saved) == 2 and isinstance(saved[0], Graph):
        return saved
    held = getattr(saved, "graph", saved)
    if held is None and saved is not None:
        status = f" (its status is {saved.status})" if isinstance(saved, Learnt) else ""
        raise InputError(f"{path + ': ' if path else ''}the result has no graph{status}")
    return held if isinstance(held, Graph) else Graph.from_dict(held), getattr(saved, "model", None)


def given_graph(source: Any, wanted: ModelName | None = None) -> Stored:
    """One graph, for a question that all members of a class answer alike.

    A class is one of its own model, or else of the one that is `wanted`.
    """
    graph, model = held_graph(source)
    where, kind = path_of(source) or "the graph", model or wanted
    if graph.has_circles and model in (None, ANCESTRAL_MODEL):
        return require_mag_of(graph, where), ANCESTRAL_MODEL
    if kind is None or not graph.undirected:
        return graph, model
    member = member_of(graph, kind)
    if member is None and model in ("dag", "mvr"):
        raise InputError(
            f"{where}: its lines stand for unknown directions, but any choice of directions makes "
            "a cycle or a new collider; keep a chain graph as .json, .dot, .graphml or .csv"
        )
    return member or graph, model


def saved_graph(source: Any) -> Learnt | Stored:
    """A result or a bootstrap's consensus, either of which stands for a class; or else a graph."""
    if not (path := path_of(source)):
        fields, saved = vars(source) if isinstance(source, Strengths) else {}, source
    else:
        saved = read_saved(path)
        fields = json.loads(read_text(path)) if extension(path) == ".json" else {}
    if isinstance(saved, Learnt):
        return saved
    graph, model = saved if path else held_graph(source)
    if not fields.keys() >= {"resamples", "objective", "restrictions"}:
        return graph, model
    model = model or DEFAULT_MODEL
    require_valid(graph, model, path or "the consensus")
    described = {name: fields[name] for name in ("objective", "restrictions")}
    described["reading"] = fields.get("reading", {})
    described |= {"equivalence_class": representative(graph, model, targets_in(source))}
    if stated := fields.get("narrowed_class"):
        stated = stated if isinstance(stated, Graph) else Graph.from_dict(stated)
        dags = class_of_dags(graph, model, heads(stated))
        edges = _as_findings(stated, dags or described["equivalence_class"])
        described |= {
            "edges": edges,
            "rows": fields.get("rows"),
            "dag_class": dags,
        }
    return Learnt(model, engine="native", status="heuristic", graph=graph, **described)


def _as_findings(stated: Graph, whole: Graph) -> tuple[EdgeFinding, ...]:
    """An edge leans where the `whole` class has one head that is not stated."""
    firm, in_class, edges = heads(stated), heads(whole), []
    for a, mark, b in stated.edges():
        if (a, b) in firm:
            edges.append(EdgeFinding(a, mark, b, "class" if (a, b) in in_class else "knowledge"))
            continue
        forward, backward = (a, b) in in_class, (b, a) in in_class
        lean: Lean | None = None if forward == backward else "->" if forward else "<-"
        edges.append(EdgeFinding(a, mark, b, "open", lean=lean))
    return tuple(edges)


def targets_in(*sources: Any) -> Targets:
    """The experiments behind any of these graphs that is a result, or the file of one."""
    found = (
        read_interventions(path) if (path := path_of(each)) else getattr(each, "interventions", ())
        for each in sources
    )
    return tuple(target for own in found for target in own)


def reading_in(source: Any) -> Reading:
    """How the table was read from which a result or a consensus was learnt."""
    return getattr(saved_graph(source), "reading", {})
