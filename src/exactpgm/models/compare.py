"""How far a learnt graph is from a reference, by edges and by the dependences that each shows."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import heads, skeleton
from exactpgm.models.dag import extension
from exactpgm.models.equivalence import Targets, representative
from exactpgm.models.many_routes import connected
from exactpgm.models.model import ModelName
from exactpgm.models.narrowing import class_of_dags
from exactpgm.models.registry import model_named
from exactpgm.models.validity import require_valid, why_invalid
from exactpgm.names import in_order

MOST_NODES_FOR_EXACT_RATES = 14
SAMPLED_STATEMENTS = 100_000


class Agreement(NamedTuple):
    """How many features both graphs have, and each alone. A share of nothing is None."""

    shared: int
    extra: int
    missing: int
    precision: float | None
    recall: float | None


class Rates(NamedTuple):
    """The shares of the reference's dependences, and of its independences, that are connected in
    the learnt graph. They are `estimated` if `statements` counts a sample.
    """

    true_positive_rate: float | None
    false_positive_rate: float | None
    dependences: int
    statements: int
    estimated: bool


@dataclass(frozen=True)
class Comparison:
    """`distance` counts the pairs of nodes on which the classes' representatives differ."""

    distance: int
    adjacencies: Agreement
    arrows: Agreement
    rates: Rates

    def to_dict(self) -> dict[str, Any]:
        return {
            "distance": self.distance,
            "adjacencies": self.adjacencies._asdict(),
            "arrows": self.arrows._asdict(),
            **self.rates._asdict(),
        }

    def __str__(self) -> str:
        return _describe(self)


def compare(
    reference: Graph,
    learnt: Graph,
    model: ModelName = "lwf",
    learnt_model: ModelName | None = None,
    seed: int = 0,
    targets: Targets = (),
) -> Comparison:
    """Compare two classes. `learnt_model` is needed only if it differs from the reference's."""
    if unshared := set(reference.nodes) ^ set(learnt.nodes):
        listed = ", ".join(map(repr, in_order(unshared)[:10]))
        raise InputError(f"the graphs must have the same nodes, but only one has {listed}")
    learnt_model = learnt_model or model
    require_valid(reference, model, "the reference graph")
    require_valid(learnt, learnt_model, "the learnt graph")
    first = representative(*_drawn_as(reference, model, learnt_model), targets)
    second = representative(*_drawn_as(learnt, learnt_model, model), targets)
    differing = {frozenset((a, b)) for a, _, b in set(first.edges()) ^ set(second.edges())}
    return Comparison(
        len(differing),
        _agreement(set(skeleton(first)), set(skeleton(second))),
        _agreement(heads(first), heads(second)),
        DependenceRates(reference, model, seed).of(learnt, learnt_model),
    )


class DependenceRates:
    """Rates any number of graphs against one reference."""

    def __init__(self, reference: Graph, model: ModelName, seed: int = 0) -> None:
        size = len(reference.nodes)
        self._estimated = size > MOST_NODES_FOR_EXACT_RATES
        self._triples = _some_triples(size, seed) if self._estimated else _all_triples(size)
        self._truth = connected(reference, model, *self._triples)

    def of(self, learnt: Graph, model: ModelName) -> Rates:
        found = connected(learnt, model, *self._triples)
        total, dependences = len(found), int(self._truth.sum())
        return Rates(
            _share(int((found & self._truth).sum()), dependences),
            _share(int((found & ~self._truth).sum()), total - dependences),
            dependences,
            total,
            self._estimated,
        )


_Triples = tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]


def _all_triples(size: int) -> _Triples:
    sets = (np.arange(1 << size)[:, None] >> np.arange(size) & 1).astype(bool)
    x, y = np.triu_indices(size, 1)
    chosen, pair = np.nonzero(~sets[:, x] & ~sets[:, y])
    return x[pair], y[pair], sets[chosen]


def _some_triples(size: int, seed: int) -> _Triples:
    """A uniform sample: any pair, and each other node in the set with chance one half."""
    rng = np.random.default_rng(seed)
    x = rng.integers(size, size=SAMPLED_STATEMENTS)
    y = (x + rng.integers(1, size, size=SAMPLED_STATEMENTS)) % size
    given = rng.integers(2, size=(size, SAMPLED_STATEMENTS), dtype=bool).T
    rows = np.arange(SAMPLED_STATEMENTS)
    given[rows, x] = given[rows, y] = False
    return x, y, given


def _drawn_as(graph: Graph, own: ModelName, other: ModelName) -> tuple[Graph, ModelName]:
    """A DAG or an undirected graph is also a chain graph, and many chain graphs are equivalent to
    a MAG. Drawing a class in the other graph's way keeps equal classes at distance 0.
    """
    if other == "mag":
        dags = class_of_dags(graph, own) if graph.undirected else None
        member = (dags and extension(dags)) or graph
        return (graph, own) if why_invalid(member, other) else (member, other)
    if own == other or not model_named(own).special_case_of:
        return graph, own
    common = model_named(other).special_case_of or other
    return graph, own if why_invalid(graph, common) else common


def _agreement(true: Set[object], found: Set[object]) -> Agreement:
    shared = len(true & found)
    shares = _share(shared, len(found)), _share(shared, len(true))
    return Agreement(shared, len(found) - shared, len(true) - shared, *shares)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _describe(comparison: Comparison) -> str:
    rates = comparison.rates
    basis = "a sample of" if rates.estimated else "all"
    same = " (the same class)" if comparison.distance == 0 else ""
    return (
        f"Distance     {comparison.distance}{same}\n"
        f"Adjacencies  {_describe_agreement(comparison.adjacencies)}\n"
        f"Arrows       {_describe_agreement(comparison.arrows)}\n"
        f"Dependences  true positive rate {_figure(rates.true_positive_rate)}, "
        f"false positive rate {_figure(rates.false_positive_rate)} "
        f"(over {basis} {rates.statements:,} statements)"
    )


def _describe_agreement(counts: Agreement) -> str:
    return (
        f"precision {_figure(counts.precision)}, recall {_figure(counts.recall)} "
        f"({counts.shared} shared, {counts.extra} extra, {counts.missing} missing)"
    )


def _figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
