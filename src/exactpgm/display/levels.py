"""The components of a drawing, and the rows on which their nodes go.

Every arrow between two components points down, from below the whole of one to above the whole of
the other. Graphviz orders the rows and routes the edges.
"""

from collections.abc import Mapping

from exactpgm.display.drawing import Drawing

LONGEST_FLAT_PATH = 3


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


def rows(drawing: Drawing, groups: list[tuple[str, ...]]) -> dict[str, int]:
    """The row of each node, from the top. `groups` are the drawing's components, in order."""
    within = [_rows_within(group, drawing) for group in groups]
    heights = [max(own.values()) + 1 for own in within]
    group_of = {node: number for number, group in enumerate(groups) for node in group}
    above: list[list[int]] = [[] for _ in groups]
    below: list[list[int]] = [[] for _ in groups]
    for a, b, _, _ in drawing.strokes:
        if group_of[a] != group_of[b]:
            above[group_of[b]].append(group_of[a])
            below[group_of[a]].append(group_of[b])
    tops: list[int] = []
    for parents in above:
        tops.append(max((tops[parent] + heights[parent] for parent in parents), default=0))
    # A component with more arrows out than in sinks towards its children, to shorten them.
    for number in reversed(range(len(groups))):
        if len(below[number]) > len(above[number]):
            tops[number] = min(tops[child] for child in below[number]) - heights[number]
    return {v: top + row for top, own in zip(tops, within, strict=True) for v, row in own.items()}


def _rows_within(component: tuple[str, ...], drawing: Drawing) -> dict[str, int]:
    """The row of each node, counted from the top of its component."""
    adjacent: dict[str, list[str]] = {node: [] for node in component}
    for a, b, _, _ in drawing.strokes if len(component) > 1 else ():
        if a in adjacent and b in adjacent:
            adjacent[a].append(b)
            adjacent[b].append(a)
    edges = sum(map(len, adjacent.values())) // 2
    if edges < len(component) <= LONGEST_FLAT_PATH:
        return dict.fromkeys(component, 0)

    def untidiness(row: Mapping[str, int]) -> tuple[int, int]:
        level_edges = sum(row[a] == row[b] for a in adjacent for b in adjacent[a])
        return level_edges, max(row.values())

    return min((_distances(root, adjacent) for root in component), key=untidiness)


def _distances(root: str, adjacent: Mapping[str, list[str]]) -> dict[str, int]:
    distances, queue = {root: 0}, [root]
    for node in queue:
        for other in adjacent[node]:
            if other not in distances:
                distances[other] = distances[node] + 1
                queue.append(other)
    return distances
