"""Keeping the nodes of a large picture apart. Graphviz's own ways take minutes."""

import math
from collections.abc import Iterator
from itertools import count, product
from typing import Any

_CELLS_A_NODE, _MARGIN = 3, 12


def spread(page: Any) -> None:
    """Enlarge a page that is laid out, and move each node to a free cell near it."""
    nodes = page.nodes()
    points = [complex(*map(float, node.attr["pos"].split(","))) for node in nodes]
    centre = sum(points) / len(points)
    width, height = (
        72 * max(float(node.attr[side]) for node in nodes) + _MARGIN for side in ("width", "height")
    )
    # The inner half of the nodes gets its share of the cells, whatever lies far out.
    radius = sorted(abs(point - centre) for point in points)[len(points) // 2]
    scale = math.sqrt(_CELLS_A_NODE * len(points) / 2 * width * height / math.pi) / max(radius, 1)
    taken: set[tuple[int, int]] = set()
    for node, point in zip(nodes, points, strict=True):
        wanted = (point - centre) * scale
        near = _around(round(wanted.real / width), round(wanted.imag / height))
        column, row = next(cell for cell in near if cell not in taken)
        taken.add((column, row))
        node.attr["pos"] = f"{(column + row % 2 / 2) * width},{row * height}"
    for edge in page.edges():
        edge.attr["pos"] = ""
    page.graph_attr["bb"] = ""
    page.layout("nop")


def _around(column: int, row: int) -> Iterator[tuple[int, int]]:
    for reach in count():
        for across, up in product(range(-reach, reach + 1), repeat=2):
            if reach in (abs(across), abs(up)):
                yield column + across, row + up
