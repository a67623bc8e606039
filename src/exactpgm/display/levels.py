"""The components of a drawing, and the rows that the nodes of each take."""

from collections.abc import Mapping

from exactpgm.display.drawing import Drawing
from exactpgm.graphs.structure import strong_components
from exactpgm.names import in_order

_MOST_ROOTS_TRIED = 40


def components(drawing: Drawing) -> list[tuple[str, ...]]:
    """Sets of nodes that reach each other along arrows and symmetric edges, ancestors first."""
    onward: dict[str, list[str]] = {node: [] for node in drawing.nodes}
    back: dict[str, list[str]] = {node: [] for node in drawing.nodes}
    for a, b, look, *_ in drawing.strokes:
        for tail, head in [(a, b), (b, a)] if look in ("line", "bidirected") else [(a, b)]:
            onward[tail].append(head)
            back[head].append(tail)
    pieces = strong_components(drawing.nodes[::-1], onward.__getitem__, back.__getitem__)
    return [in_order(piece) for piece in pieces]


def rows_within(component: tuple[str, ...], drawing: Drawing) -> dict[str, int]:
    """The row of each node, counted from the top of its component."""
    if len(component) <= 2:
        return dict.fromkeys(component, 0)
    adjacent: dict[str, list[str]] = {node: [] for node in component}
    for a, b, *_ in drawing.strokes:
        if a in adjacent and b in adjacent:
            adjacent[a].append(b)
            adjacent[b].append(a)

    def untidiness(row: Mapping[str, int]) -> tuple[int, int]:
        level_edges = sum(row[a] == row[b] for a in adjacent for b in adjacent[a])
        return level_edges, max(row.values())

    roots = component[:_MOST_ROOTS_TRIED]
    return min((_distances(root, adjacent) for root in roots), key=untidiness)


def _distances(root: str, adjacent: Mapping[str, list[str]]) -> dict[str, int]:
    distances, queue = {root: 0}, [root]
    for node in queue:
        for other in adjacent[node]:
            if other not in distances:
                distances[other] = distances[node] + 1
                queue.append(other)
    return distances
