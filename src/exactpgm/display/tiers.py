"""Within a tier's row: the order of the nodes, and arcs for the edges between them.

Graphviz orders a row without regard to those edges, and routes them on top of each other.
"""

import cmath
import math
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import Any

ROW_GAP = 0.85
# A longer row is left as Graphviz orders it.
MOST_ORDERED = 16
_LEVEL_WEIGHT, _PASSES, _GAP = 3, 20, 36


def rearrange(page: Any, pairs: Sequence[tuple[str, str]]) -> None:
    """Centre and order the rows of a page that is laid out. Its edges are left to be routed."""
    by_height: dict[str, list[Any]] = {}
    for node in sorted(page.nodes(), key=lambda node: float(node.attr["pos"].split(",")[0])):
        by_height.setdefault(node.attr["pos"].split(",")[1], []).append(node)
    rows = _ordered(list(by_height.values()), pairs)
    widest = max(map(len, rows))
    for number, (y, row) in enumerate(zip(by_height, rows, strict=True)):
        # In a column of lone nodes, the edges that pass one would lie on top of each other.
        is_stacked = len(row) == 1 and any(len(near) == 1 for near in _beside(rows, number))
        shift = _GAP * (widest - 1) / 1.6 * (-1) ** number * is_stacked
        gap = _GAP * min(widest / len(row), 3) ** 1.5
        widths = [72 * float(node.attr["width"]) + gap for node in row]
        for node, width, end in zip(row, widths, accumulate(widths), strict=True):
            node.attr["pos"] = f"{end - width / 2 - sum(widths) / 2 + shift},{y}"
    for edge in page.edges():
        edge.attr["pos"] = ""


def _beside(rows: list[list[Any]], number: int) -> list[list[Any]]:
    return [rows[near] for near in (number - 1, number + 1) if 0 <= near < len(rows)]


def _ordered(rows: list[list[Any]], pairs: Sequence[tuple[str, str]]) -> list[list[Any]]:
    """Nodes change places for as long as that shortens the edges, above all those in one row."""
    row_of = {node: number for number, row in enumerate(rows) for node in row}
    x = {node: place - len(row) / 2 for row in rows for place, node in enumerate(row)}
    pulls: dict[str, list[tuple[str, int]]] = {node: [] for node in x}
    for a, b in pairs:
        weight = _LEVEL_WEIGHT if row_of[a] == row_of[b] else 1
        pulls[a].append((b, weight))
        pulls[b].append((a, weight))

    def length(*nodes: str) -> float:
        return sum(weight * abs(x[v] - x[other]) for v in nodes for other, weight in pulls[v])

    short = [row for row in rows if len(row) <= MOST_ORDERED]
    for _ in range(_PASSES):
        start = dict(x)
        for a, b in (pair for row in short for pair in combinations(row, 2)):
            before = length(a, b)
            x[a], x[b] = x[b], x[a]
            if length(a, b) >= before:
                x[a], x[b] = x[b], x[a]
        if x == start:
            break
    return [sorted(row, key=x.__getitem__) for row in rows]


def add_arcs(page: Any, edges: Sequence[tuple[str, str, dict[str, object]]]) -> None:
    """Add these edges, each within one row of a page that is laid out, on the clearer side."""
    nodes = {str(node): node.attr for node in page.nodes()}
    at = {name: complex(*map(float, own["pos"].split(","))) for name, own in nodes.items()}
    lowest = min(point.imag for point in at.values())
    widest = max((abs(at[a] - at[b]) for a, b, _ in edges), default=0)
    drawn: list[tuple[float, int, float, float]] = []
    for a, b, style in sorted(edges, key=lambda edge: abs(at[edge[0]] - at[edge[1]])):
        y, (left, right) = at[a].imag, sorted((at[a].real, at[b].real))
        if not any(p.imag == y and left < p.real < right for p in at.values()):
            side = 0
        else:
            near = [
                (s, lo, hi) for own, s, lo, hi in drawn if own == y and lo < right and left < hi
            ]
            # An arc within another costs less than one that crosses it. The key lies below.
            costs = {
                side: sum(1 if left <= lo and hi <= right else 3 for s, lo, hi in near if s == side)
                for side in ((-1, 1) if y > lowest else (1,))
            }
            side = min(costs, key=costs.__getitem__)
            drawn.append((y, side, left, right))
        share = (right - left) / widest
        angle, lift = side * (0.45 + 0.7 * share), side * 72 * ROW_GAP * (0.2 + 0.65 * share)
        start = _on_rim(nodes[a], at[a], at[b], angle)
        end = _on_rim(nodes[b], at[b], at[a], angle)
        third = (end - start).real / 4
        points = [start, start + complex(third, lift), end + complex(-third, lift), end]
        page.add_edge(a, b, pos=_spline(points, style), **style)


def _on_rim(node: Any, centre: complex, towards: complex, angle: float) -> complex:
    way = cmath.rect(36, angle)
    across = math.copysign(way.real * float(node["width"]), (towards - centre).real)
    return centre + complex(across, way.imag * float(node["height"]))


def _spline(points: list[complex], style: dict[str, object]) -> str:
    """Graphviz wants a curve that stops short of each arrowhead, and the tips apart."""
    head = 10 * float(str(style.get("arrowsize", 0.7))) + float(str(style["penwidth"]))
    tips = []
    for name, tip, inner, kinds in (("s", 0, 1, ("both",)), ("e", 3, 2, ("both", "forward"))):
        if style["dir"] in kinds:
            tips.append(f"{name},{points[tip].real:.1f},{points[tip].imag:.1f}")
            back = cmath.rect(head, cmath.phase(points[inner] - points[tip]))
            points[tip] += back
            points[inner] += back / 2
    return " ".join([*tips, *(f"{point.real:.1f},{point.imag:.1f}" for point in points)])
