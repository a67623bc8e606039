"""What `learn` found, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from exactpgm.data.table import Data
from exactpgm.engines.problem import Problem
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.models.equivalence import Targets
from exactpgm.models.model import ModelName
from exactpgm.options import STATEMENT_OBJECTIVES, Options
from exactpgm.results.findings import Dependence, EdgeFinding, HiddenFactor

FORMAT_VERSION = 1
Status = Literal["optimal", "limit", "heuristic", "unknown"]


class RankedClass(NamedTuple):
    """One of several answers: a graph that obeys the knowledge, and its class."""

    value: float | None
    graph: Graph
    equivalence_class: Graph


class Sample(NamedTuple):
    """The best value and the bound, some seconds into a run."""

    seconds: float
    value: float | None
    bound: float | None


@dataclass(frozen=True)
class Run:
    """What a result was learnt from. It is not saved with the result."""

    source: str | None
    options: Options
    data: Data | None
    problem: Problem | None
    history: tuple[Sample, ...]


@dataclass(frozen=True)
class Learnt:
    """The best graph found, and what is proved about it. See docs/reference/results.md."""

    model: ModelName
    objective: str
    engine: str
    status: Status
    value: float | None = None
    bound: float | None = None
    unique: bool | None = None
    seconds: float = 0.0
    graph: Graph | None = None
    equivalence_class: Graph | None = None
    restrictions: Restrictions = field(default_factory=lambda: Restrictions())
    determined: Graph | None = None
    classes: tuple[RankedClass, ...] = ()
    classes_complete: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    rows: int | None = None
    interrupted: bool = False
    notes: tuple[str, ...] = ()
    statistics: Mapping[str, Any] = field(default_factory=dict)
    forms: Mapping[str, str] = field(default_factory=dict)
    interventions: Targets = ()
    edges: tuple[EdgeFinding, ...] = ()
    dag_class: Graph | None = None
    missed: tuple[Dependence, ...] = ()
    top_levels: Mapping[str, str] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)
    factors: tuple[HiddenFactor, ...] = ()
    run: Run | None = field(default=None, compare=False, repr=False)

    @property
    def minimised(self) -> bool:
        """Whether `value` is a cost, not a score."""
        return self.objective in STATEMENT_OBJECTIVES

    @property
    def narrowed_class(self) -> Graph | None:
        """The graph of `edges`: with just the directions that are given, or that are firm."""
        if self.graph and self.edges:
            return Graph.from_edges(self.graph.nodes, (edge[:3] for edge in self.edges))
        return self.equivalence_class or self.graph

    @property
    def has_support(self) -> bool:
        """Whether heads needed support. Without data, or in an older file, the class decides."""
        figures = (own for e in self.edges for own in (e.support, e.lean, e.unconfounded))
        return bool(self.rows) and any(own is not None for own in figures)

    @property
    def doubted(self) -> frozenset[Pair]:
        """The arrows of the class, or of its DAGs, that are neither given nor firm."""
        whole, stated = self.dag_class or self.equivalence_class, self.narrowed_class
        if not (self.has_support and whole and stated):
            return frozenset()
        leans = {edge.leaning for edge in self.edges if edge.leaning}
        return frozenset({*whole.directed, *leans} - set(stated.directed))

    @property
    def gap(self) -> float | None:
        """How much better than `value` a graph could still be."""
        return None if self.value is None or self.bound is None else abs(self.value - self.bound)

    def to_dict(self) -> dict[str, Any]:
        saved = {name: plain(value) for name, value in vars(self).items() if name != "run"}
        return {"format": FORMAT_VERSION, **saved}


def plain(value: Any) -> Any:
    """As JSON holds it: records and graphs become objects, and tuples lists."""
    if isinstance(value, Graph):
        return value.to_dict()
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value
