"""Which directions of a result's graph are stated, and on what grounds."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from exactpgm.budget import Budget
from exactpgm.engines.problem import Problem
from exactpgm.graphs.graph import ENDS, End, Graph, Pair
from exactpgm.graphs.structure import gathered, heads, with_arrows, with_ends
from exactpgm.knowledge.rules import ANY_EDGE, BACKWARD, FORWARD, SYMMETRIC
from exactpgm.models.narrowing import class_of_dags, narrowed
from exactpgm.models.pag import is_visible, partial_graph
from exactpgm.models.registry import model_named
from exactpgm.results.findings import FIRM, Direction, EdgeFinding, Lean
from exactpgm.results.learnt import Learnt

if TYPE_CHECKING:
    from exactpgm.inference.associations import Associations

R = TypeVar("R", bound=Learnt)


class Directions:
    """The class of a result's graph as the knowledge narrows it, and what is stated of that."""

    def __init__(self, result: Learnt, problem: Problem | None) -> None:
        assert result.graph
        graph, model = result.graph, model_named(result.model)
        self._model, self._class = model, result.equivalence_class
        self._shared = heads(self._class) if self._class else set()
        self._allowed = allowed = _allowed(graph, problem)
        unreversed = {pair for pair, states in allowed.items() if not states & BACKWARD}
        self._required = {pair for pair, states in allowed.items() if states == FORWARD}
        # Beside an arrow, the knowledge may leave a line, which has no head, or <->, which has one.
        given = (unreversed if "<->" in model.edges else self._required) & heads(graph)
        if model.is_ancestral:
            tails: dict[Pair, End] = {(b, a): "tail" for a, b in self._required}
            self._shown = partial_graph(graph, {**dict.fromkeys(given, "head"), **tails})
        else:
            self._shown = narrowed(graph, model.name, self._shared | given)
        self._dags = class_of_dags(graph, model.name, heads(self._shown) | unreversed)
        self._given = self._closed(unreversed & heads(self._shown))

    def unmeasured(self, result: R) -> R:
        """Without data, the class is all that there is to go by. With data, it is not enough."""
        has_data = result.run and result.run.data
        return self._stated(result, set() if has_data else heads(self._shown), {}, None)

    def measured(self, result: R, associations: "Associations", budget: Budget) -> R:
        if not self._shown.directed and heads(self._shown) <= self._given:
            return result
        from exactpgm.inference.support.measure import measured

        support, tails = measured(result, self._shown, self._given, associations, budget)
        firm = self._closed({pair for pair, own in support.items() if own >= FIRM} | self._given)
        support = {pair: max(own, FIRM * (pair in firm)) for pair, own in support.items()}
        return self._stated(result, firm, support, {p for p, own in tails.items() if own >= FIRM})

    def _closed(self, arrows: Set[Pair]) -> set[Pair]:
        """With the heads of the class whose reversal would close a cycle."""
        if "<->" in self._model.edges or not arrows:
            return set(arrows)
        before = gathered(Graph(self._shown.nodes, arrows))
        return {(a, b) for a, b in self._shown.directed if before[b] >> self._shown.index[a] & 1}

    def _stated(
        self, result: R, firm: Set[Pair], support: Mapping[Pair, float], tails: Set[Pair] | None
    ) -> R:
        """`tails` are the firm ones, if those were measured."""
        shown, firm = self._shown, firm | self._given
        if tails is None:
            tails = set() if result.run and result.run.data else set(shown.directed)
        if self._model.is_ancestral:
            marks: dict[Pair, End] = {(a, b): "circle" for a in shown.nodes for b in shown.ends[a]}
            marks.update({(b, a): "tail" for a, b in firm & (tails | self._required)})
            stated = with_ends(shown, {**marks, **dict.fromkeys(firm, "head")})
        else:
            stated = with_arrows(shown, firm)
        support = {**support, **dict.fromkeys(self._given, 1.0)}
        in_class, edges = heads(shown), []
        for a, mark, b in stated.edges():
            own = [pair for pair in ((a, b), (b, a)) if pair in firm]
            lean: Lean | None = None
            if not own:
                own = [pair for pair in ((a, b), (b, a)) if pair in in_class]
                lean = "->" if own == [(a, b)] else "<-" if own == [(b, a)] else None
            edges.append(
                EdgeFinding(
                    *(a, mark, b, self._direction(a, mark, b)),
                    lean=lean,
                    support=min((support[pair] for pair in own if pair in support), default=None),
                    unconfounded=((a, b) in tails and is_visible(stated, a, b))
                    if self._model.is_ancestral
                    else None,
                )
            )
        return replace(result, edges=tuple(edges), dag_class=self._dags)

    def _direction(self, a: str, mark: str, b: str) -> Direction:
        states = {"->": FORWARD, "o->": FORWARD | SYMMETRIC}.get(mark, SYMMETRIC)
        if self._allowed.get((a, b)) == states:
            return "knowledge"
        if mark in ("--", "o-o"):
            return "open"
        if self._model.is_ancestral and self._class:
            ends = zip(ENDS[mark], self._class.ends[a][b], strict=True)
            return "class" if all(own in ("circle", other) for own, other in ends) else "implied"
        own = {(a, b), (b, a)} if mark == "<->" else {(a, b)}
        return "class" if own <= self._shared else "implied"


def _allowed(graph: Graph, problem: Problem | None) -> dict[Pair, int]:
    """The kinds of edge that the knowledge leaves to each adjacent pair, in either order."""
    if problem is None or not problem.knowledge or problem.model == "undirected":
        return {}
    index, states = {name: v for v, name in enumerate(problem.names)}, problem.rules.states
    return {
        (a, b): int(states[index[a], index[b]]) & ANY_EDGE
        for a, others in graph.adjacent.items()
        for b in others
    }
