"""Markov equivalence of LWF chain graphs.

A complex is an induced subgraph a -> v1 - ... - vk <- b. Two graphs are equivalent exactly when
they share their skeleton and complexes (Frydenberg 1990).
"""

from collections.abc import Iterator

from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import anterior, reachable, with_arrows
from exactpgm.models.dag import extension
from exactpgm.names import in_order


def complexes(graph: Graph) -> list[tuple[str, ...]]:
    """Every complex, as the path from its first parent by name to its other parent."""

    def completions(path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        last = path[-1]
        for node in in_order(graph.parents[last] | graph.neighbours[last]):
            if node in path or not graph.adjacent[node].isdisjoint(path[:-1]):
                continue
            if node in graph.neighbours[last]:
                yield from completions((*path, node))
            elif graph.index[path[0]] < graph.index[node]:
                yield (*path, node)

    return [path for arrow in graph.directed for path in completions(arrow)]


def complex_arrows(graph: Graph) -> tuple[Pair, ...]:
    """The arrows that belong to a complex, found without listing the complexes."""

    def in_complex(tail: str, head: str) -> bool:
        near = graph.adjacent[tail] | {tail}
        section = reachable([head], lambda node: graph.neighbours[node] - near)
        return any(graph.parents[node] - near for node in section)

    return tuple(arrow for arrow in graph.directed if in_complex(*arrow))


def pattern(graph: Graph) -> Graph:
    """The skeleton with just the arrows of complexes. It need not be a chain graph."""
    return with_arrows(graph, complex_arrows(graph))


def largest_chain_graph(graph: Graph) -> Graph:
    """The equivalent graph that has only the arrows common to the whole class.

    Those are the arrows that cover an arrow of a complex (Volf and Studený 1999).
    """
    before = {node: anterior(graph, [node]) for node in graph.nodes}
    covered = complex_arrows(graph)
    return with_arrows(
        graph,
        (
            (u, v)
            for u, v in graph.directed
            if any(u in before[tail] and head in before[v] for tail, head in covered)
        ),
    )


def equivalent_dag(graph: Graph) -> Graph | None:
    """The first DAG with the same separations, or None if there is no such DAG."""
    dag = extension(pattern(graph))
    return dag if dag and complex_arrows(dag) == complex_arrows(graph) else None
