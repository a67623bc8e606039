"""One graph of the model that sums up many.

The commonest marks of the edges need not form a valid graph: they can close a cycle. So the
consensus starts from a graph that was learnt, and moves towards them by steps that each keep it
valid and within the knowledge.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product

from exactpgm.check.knowledge import broken
from exactpgm.graphs.graph import Graph, Pair, mirrored
from exactpgm.graphs.structure import heads, marks_of
from exactpgm.knowledge.constraints import Knowledge
from exactpgm.models.equivalence import Targets, representative
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.models.validity import why_invalid
from exactpgm.results.findings import FIRM
from exactpgm.results.strengths import MARKS, EdgeFrequency


def consensus(
    learnt: Mapping[Graph, Graph],
    edges: Sequence[EdgeFrequency],
    threshold: float,
    model: ModelName,
    knowledge: Knowledge,
    is_hurried: Callable[[], bool] = bool,
    targets: Targets = (),
) -> Graph:
    """A graph with the adjacencies above the threshold, as far as the knowledge allows.

    `learnt` maps each learnt graph to its class. Once `is_hurried`, marks are no longer refined.
    """
    wanted = {(edge.a, edge.b): edge for edge in edges if edge.adjacent > threshold}

    def agreement(graph: Graph, equivalence_class: Graph) -> tuple[float, ...]:
        """The class counts before the directions that only this member of it has."""
        marks = marks_of(equivalence_class)
        shares = (edge.share(marks[pair]) for pair, edge in wanted.items() if pair in marks)
        return (
            -len(marks.keys() ^ wanted.keys()),
            -len(contrary_arrows(equivalence_class, wanted.values())),
            round(sum(shares), 9),
            -round(sum(contrary_arrows(graph, wanted.values()).values()), 9),
        )

    graph = max(learnt, key=lambda graph: (agreement(graph, learnt[graph]), graph.edges()))
    shown = learnt[graph]
    standing = agreement(graph, shown)
    allowed_faults = set(broken(knowledge, graph, model))
    symbols = model_named(model).edges
    choices = [mark for mark in MARKS if mark in symbols or mirrored(mark) in symbols]
    weakest_first = [(edge.a, edge.b) for edge in reversed(edges) if edge.adjacent <= threshold]

    def changes() -> Iterator[dict[Pair, str | None]]:
        troubled = sorted({node for arrow in contrary_arrows(graph, edges) for node in arrow})
        for pair in (*(p for p in weakest_first if p[1] in graph.adjacent[p[0]]), *wanted):
            mark, edge = marks_of(shown).get(pair), wanted.get(pair)
            is_best = edge and mark and edge.share(mark) == max(map(edge.share, MARKS))
            if not (edge and mark and (is_hurried() or (is_best and {*pair}.isdisjoint(troubled)))):
                yield from ({pair: new_mark} for new_mark in (choices if edge else [None]))
        # One arrow often cannot turn alone, but all those at a node can.
        for node, mark in product(() if is_hurried() else troubled, ("->", "<-")):
            own = (pair for pair in marks_of(graph) if node in pair)
            yield {pair: mark if pair[0] == node else mirrored(mark) for pair in own}

    improved = True
    while improved:
        improved = False
        for change in changes():
            changed = _with_marks(graph, change)
            if (
                why_invalid(changed, model)
                or set(broken(knowledge, changed, model)) - allowed_faults
            ):
                continue
            changed_class = representative(changed, model, targets)
            if (new_standing := agreement(changed, changed_class)) > standing:
                graph, shown, standing, improved = changed, changed_class, new_standing, True
    return graph


def firm_part(
    graph: Graph, stated: Graph | None, edges: Iterable[EdgeFrequency], model: ModelName
) -> Graph:
    """The consensus with only the directions that the whole table's result has `stated` too.

    A frequency cannot make a direction firm: resamples share the table's chance cancellations.
    But it can put one in doubt.
    """
    is_open = "o-o" if model_named(model).is_ancestral else "--"
    agreed = heads(graph)
    for e in edges:
        against = {
            (e.a, e.b): e.backward + e.partly_backward,
            (e.b, e.a): e.forward + e.partly_forward,
        }
        agreed -= {head for head, share in against.items() if share > (1 - FIRM) * e.adjacent}
    marks = dict.fromkeys(marks_of(graph), is_open)
    for (a, b), mark in marks_of(stated).items() if stated else ():
        own = heads(Graph.from_edges((a, b), [(a, mark, b)]))
        is_arrow_of_both = mark not in ("->", "<-") or is_open == "--" or own <= {*graph.directed}
        if (a, b) in marks and own <= agreed and is_arrow_of_both:
            marks[a, b] = mark
    return _with_marks(graph, marks)


def contrary_arrows(graph: Graph, edges: Iterable[EdgeFrequency]) -> dict[Pair, float]:
    """The graph's arrows that were found more often the other way round, and by how much."""
    margins = {
        (e.a, e.b): e.backward + e.partly_backward - e.forward - e.partly_forward for e in edges
    }
    margins |= {(b, a): -margin for (a, b), margin in margins.items()}
    return {arrow: margins[arrow] for arrow in graph.directed if margins.get(arrow, 0) > 0}


def _with_marks(graph: Graph, change: Mapping[Pair, str | None]) -> Graph:
    marks = {**marks_of(graph), **change}
    return Graph.from_edges(graph.nodes, ((a, m, b) for (a, b), m in marks.items() if m))
