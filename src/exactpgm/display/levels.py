"""The components of a drawing, and the rows that the nodes of each take."""

from collections.abc import Mapping

from exactpgm.display.drawing import Drawing

_MOST_ROOTS_TRIED = 40


def components(drawing: Drawing) -> list[tuple[str, ...]]:
    """Sets of nodes that reach each other along arrows and symmetric edges, ancestors first."""
    index = {node: place for place, node in enumerate(drawing.nodes)}
    reached_from = [1 << place for place in index.values()]
    for a, b, look, _ in drawing.strokes:
        reached_from[index[b]] |= 1 << index[a]
        if look in ("line", "bidirected"):
            reached_from[index[a]] |= 1 << index[b]
    for via in index.values():
        for place, sources in enumerate(reached_from):
            if sources >> via & 1:
                reached_from[place] |= reached_from[via]
    members: dict[int, list[str]] = {}
    for node, sources in zip(drawing.nodes, reached_from, strict=True):
        members.setdefault(sources, []).append(node)
    return [tuple(members[sources]) for sources in sorted(members, key=int.bit_count)]


def rows_within(component: tuple[str, ...], drawing: Drawing) -> dict[str, int]:
    """The row of each node, counted from the top of its component."""
    if len(component) <= 2:
        return dict.fromkeys(component, 0)
    adjacent: dict[str, list[str]] = {node: [] for node in component}
    for a, b, _, _ in drawing.strokes:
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
