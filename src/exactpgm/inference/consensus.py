"""One graph of the model that sums up many.

The commonest marks of the edges need not form a valid graph: they can close a cycle. So the
consensus starts from a graph that was learnt, and moves towards them by steps that each keep it
valid and within the knowledge.
"""

from collections.abc import Callable, Mapping, Sequence

from exactpgm.check.knowledge import broken
from exactpgm.graphs.graph import Graph, Pair, mirrored
from exactpgm.graphs.structure import marks_of
from exactpgm.knowledge.constraints import Knowledge
from exactpgm.models.equivalence import Targets, representative
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.models.validity import why_invalid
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

    def agreement(equivalence_class: Graph) -> tuple[int, float]:
        marks = marks_of(equivalence_class)
        shares = (edge.share(marks[pair]) for pair, edge in wanted.items() if pair in marks)
        return -len(marks.keys() ^ wanted.keys()), round(sum(shares), 9)

    graph = max(learnt, key=lambda graph: (agreement(learnt[graph]), graph.edges()))
    shown = learnt[graph]
    allowed_faults = set(broken(knowledge, graph, model))
    symbols = model_named(model).edges
    choices = [mark for mark in MARKS if mark in symbols or mirrored(mark) in symbols]
    weakest_first = [(edge.a, edge.b) for edge in reversed(edges) if edge.adjacent <= threshold]
    improved = True
    while improved:
        improved = False
        for pair in (*(p for p in weakest_first if p[1] in graph.adjacent[p[0]]), *wanted):
            mark = marks_of(shown).get(pair)
            edge = wanted.get(pair)
            if edge and mark and (is_hurried() or edge.share(mark) == max(map(edge.share, MARKS))):
                continue
            for new_mark in choices if edge else [None]:
                changed = _with_mark(graph, pair, new_mark)
                if (
                    why_invalid(changed, model)
                    or set(broken(knowledge, changed, model)) - allowed_faults
                ):
                    continue
                changed_class = representative(changed, model, targets)
                if agreement(changed_class) > agreement(shown):
                    graph, shown, improved = changed, changed_class, True
    return graph


def _with_mark(graph: Graph, pair: Pair, mark: str | None) -> Graph:
    marks = {**marks_of(graph), pair: mark}
    return Graph.from_edges(graph.nodes, ((a, m, b) for (a, b), m in marks.items() if m))
