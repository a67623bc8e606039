"""Markov equivalence of DAGs."""

from exactpgm.graphs.graph import Graph
from exactpgm.models.mvr import essential_graph


def cpdag(dag: Graph) -> Graph:
    """The skeleton with the arrows that all equivalent DAGs share."""
    # On a DAG, the rules for MVR graphs are Meek's.
    return essential_graph(dag)


def extension(graph: Graph) -> Graph | None:
    """Direct the lines with no cycle and no new immorality, or return None (Dor and Tarsi 1992).

    Where there is a choice, arrows point to the later name.
    """
    left = set(graph.nodes)
    arrows = list(graph.directed)

    def can_be_last(node: str) -> bool:
        near = graph.adjacent[node] & left
        return not graph.children[node] & left and all(
            near - {other} <= graph.adjacent[other] for other in graph.neighbours[node] & left
        )

    while left:
        last = next((v for v in reversed(graph.nodes) if v in left and can_be_last(v)), None)
        if last is None:
            return None
        left.remove(last)
        arrows += [(other, last) for other in graph.neighbours[last] & left]
    return Graph(graph.nodes, arrows)


def first_member(dag: Graph) -> Graph:
    """One DAG of the class, the same whichever member is given."""
    member = extension(cpdag(dag))
    assert member is not None
    return member
