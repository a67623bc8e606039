"""What `bootstrap` returns, and its JSON form."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from exactpgm.api.result import FORMAT_VERSION
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.inference.frequencies import EdgeFrequency
from exactpgm.io.files import FilePath, extension, write_file
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.models.model import ModelName


@dataclass(frozen=True)
class Bootstrap:
    """Edge frequencies and a consensus graph. docs/guide/bootstrap.md describes each field."""

    model: ModelName
    objective: str
    engine: str
    resamples: int
    finished: int
    learnt: int
    proved: int
    seed: int
    threshold: float
    edges: tuple[EdgeFrequency, ...]
    graph: Graph | None
    equivalence_class: Graph | None
    restrictions: Restrictions
    columns: Mapping[str, str]
    rows: int
    interrupted: bool = False
    notes: tuple[str, ...] = field(default=(), compare=False)
    seconds: float = field(default=0.0, compare=False)
    inputs: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def strengths(self) -> dict[Pair, float]:
        """The frequency of each adjacency, under its pair in name order."""
        return {(edge.a, edge.b): edge.adjacent for edge in self.edges}

    def to_dict(self) -> dict[str, Any]:
        saved = {name: value for name, value in vars(self).items() if name != "inputs"}
        graphs = {
            name: value.to_dict() for name, value in saved.items() if isinstance(value, Graph)
        }
        edges = [edge._asdict() for edge in self.edges]
        return {"format": FORMAT_VERSION, **saved, **graphs, "edges": edges}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2) + "\n"

    def save(self, path: FilePath) -> None:
        """Write everything (.json, .html), a picture of the consensus class, or its graph."""
        from exactpgm.api.outputs import PICTURES, check_output, write_graph

        check_output(path, None, self.inputs)
        kind = extension(path)
        if kind == ".json":
            write_file(path, self.to_json())
        elif self.graph is None or self.equivalence_class is None:
            raise InputError(f"cannot write {path}: no resample gave a graph")
        elif kind == ".html":
            from exactpgm.display.strength_report import format_strength_report

            write_file(path, format_strength_report(self))
        else:
            graph = self.equivalence_class if kind in PICTURES else self.graph
            write_graph(graph, self.model, path, self.strengths)

    def __str__(self) -> str:
        from exactpgm.display.strength_summary import summarise_strengths

        return summarise_strengths(self)

    def _repr_svg_(self) -> str | None:
        from importlib.util import find_spec

        if self.equivalence_class is None or find_spec("pygraphviz") is None:
            return None
        from exactpgm.display.drawing import of_graph
        from exactpgm.display.pictures import svg_element

        return svg_element(of_graph(self.equivalence_class, self.model, self.strengths))
