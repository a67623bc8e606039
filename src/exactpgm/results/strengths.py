"""What `bootstrap` found, and its JSON form."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from exactpgm.graphs.graph import Graph, Pair
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.models.equivalence import Targets
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.results.learnt import FORMAT_VERSION, plain

# The field of EdgeFrequency for each way that a can be joined to b.
MARKS = {"->": "forward", "<-": "backward", "--": "undirected", "<->": "bidirected"}
CIRCLE_MARKS = {"o->": "partly_forward", "<-o": "partly_backward", "o-o": "nondirected"}
MARKS |= CIRCLE_MARKS


class EdgeFrequency(NamedTuple):
    """The shares of classes in which a and b are adjacent, and joined in each way."""

    a: str
    b: str
    adjacent: float
    forward: float
    backward: float
    undirected: float
    bidirected: float
    partly_forward: float = 0
    partly_backward: float = 0
    nondirected: float = 0

    def share(self, mark: str) -> float:
        return float(getattr(self, MARKS[mark]))


@dataclass(frozen=True)
class Strengths:
    """Edge frequencies and a consensus graph. See docs/reference/bootstrap.md."""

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
    narrowed_class: Graph | None = None
    interrupted: bool = False
    interventions: Targets = ()
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    seconds: float = field(default=0.0, compare=False)
    inputs: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def strengths(self) -> dict[Pair, float]:
        """The frequency of each adjacency, under its pair in name order."""
        return {(edge.a, edge.b): edge.adjacent for edge in self.edges}

    def to_dict(self) -> dict[str, Any]:
        saved = {name: plain(value) for name, value in vars(self).items() if name != "inputs"}
        unused = () if model_named(self.model).is_ancestral else CIRCLE_MARKS.values()
        edges = [{k: v for k, v in e._asdict().items() if k not in unused} for e in self.edges]
        return {"format": FORMAT_VERSION, **saved, "edges": edges}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2) + "\n"
