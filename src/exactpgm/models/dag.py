"""Directed acyclic graphs, or Bayesian networks."""

from heapq import heappop, heappush

from exactpgm.graphs.graph import Graph
from exactpgm.models.model import Model
from exactpgm.models.mvr import essential_graph
from exactpgm.models.steps import by_section
from exactpgm.models.triplexes import triplex_arrows


def cpdag(dag: Graph) -> Graph:
    """The skeleton with the arrows that all equivalent DAGs share."""
    # On a DAG, the rules for MVR graphs are Meek's.
    return essential_graph(dag)


def extension(graph: Graph) -> Graph | None:
    """Direct the lines with no cycle and no new immorality, or return None (Dor and Tarsi 1992).

    Where there is a choice, arrows point to the later name.
    """
    near = {node: set(others) for node, others in graph.adjacent.items()}
    lines = {node: set(others) for node, others in graph.neighbours.items()}
    children = {node: len(others) for node, others in graph.children.items()}
    arrows = list(graph.directed)
    ready: list[int] = []
    waiting = set(graph.nodes)

    # A node that can be last stays so while others are taken off.
    def offer(node: str) -> None:
        if node not in waiting or children[node]:
            return
        if all(len(near[node] & near[other]) == len(near[node]) - 1 for other in lines[node]):
            waiting.remove(node)
            heappush(ready, -graph.index[node])

    for node in graph.nodes:
        offer(node)
    while ready:
        last = graph.nodes[-heappop(ready)]
        arrows += [(other, last) for other in lines[last]]
        for other in near[last]:
            near[other].remove(last)
            lines[other].discard(last)
            children[other] -= other in graph.parents[last]
        for other in near[last]:
            offer(other)
    return None if waiting else Graph(graph.nodes, arrows)


DAG = Model(
    name="dag",
    has_fit=True,
    title="Bayesian network",
    edges=("->",),
    class_edges=("->", "--"),
    steps=by_section,
    class_features=triplex_arrows,
    representative=cpdag,
    separator=lambda graph, a, symbol, b: graph.parents[b],
    line_meaning="direction not determined",
    special_case_of="lwf",
)
