"""The key under a picture: where its entries go, and how Graphviz draws them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from exactpgm.display.drawing import Drawing, Stroke
from exactpgm.display.layout import graphviz, plain_label
from exactpgm.display.styles import DEFAULTS, GREY, INK, edge_style, group_fills

FONT_SIZE, ROW, SAMPLE, _BETWEEN = 9, 14, 26, 10
_TEXT = {"shape": "box", "style": "", "color": "none", "fontsize": FONT_SIZE, "margin": "0.06,0"}


class Entry(NamedTuple):
    """Text of some width, after an edge, a node's colour or nothing. It starts at (x, y)."""

    x: float
    y: float
    sample: Stroke | str | None
    text: str
    width: float


def entries(drawing: Drawing, page: Any) -> Iterator[Entry]:
    """Looks, colours, groups and captions each start a line, and wrap at the picture's edge."""
    left, y, right, _ = map(float, page.graph_attr["bb"].split(","))
    looks = len(drawing.key)
    has_boxes = any(own.name.startswith("cluster") for own in page.subgraphs())
    boxes = ["A shaded box holds nodes that are not ordered."] * has_boxes
    parts: list[list[Any]] = [
        drawing.samples[:looks],
        drawing.samples[looks:],
        [(fill, name) for name, fill in group_fills(drawing).items()],
        [(None, caption) for caption in (*drawing.captions, *boxes)],
    ]
    widths = _widths([text for part in parts for _, text in part])
    y -= ROW / 3
    for part in parts:
        x = math.inf
        for sample, text in part:
            whole = widths[text] + SAMPLE * (sample is not None)
            if x + whole > right:
                x, y = left, y - ROW
            yield Entry(x, y, sample, text, widths[text])
            x += whole + _BETWEEN


def add_key(page: Any, drawing: Drawing) -> None:
    """Put the key under a graph that is laid out."""
    for number, (x, y, sample, text, width) in enumerate(list(entries(drawing, page))):
        start, name = f"start{number}", f"key{number}"
        page.add_node(
            name,
            label=plain_label(text),
            pos=f"{x + (SAMPLE if sample else -4) + width / 2},{y}",
            fontcolor=INK if sample else GREY,
            width=width / 72,
            height=ROW / 72,
            **_TEXT,
        )
        if isinstance(sample, Stroke):
            page.add_node(start, pos=f"{x},{y}", shape="point", style="invis", width=0, height=0)
            page.add_edge(start, name, **edge_style(sample))
        elif sample:
            size = {"width": 0.22, "height": 0.14, "fixedsize": "true"}
            page.add_node(start, label="", pos=f"{x + SAMPLE - 9},{y}", fillcolor=sample, **size)
    page.graph_attr.update(bb="", overlap="true", splines="line")


def _widths(texts: list[str]) -> dict[str, float]:
    """In points, as the fonts at hand set them."""
    sheet = graphviz().AGraph()
    sheet.node_attr.update({**DEFAULTS["node"], **_TEXT, "width": 0})
    for place, text in enumerate(texts):
        sheet.add_node(place, label=plain_label(text))
    sheet.layout("dot")
    return {text: 72 * float(sheet.get_node(n).attr["width"]) for n, text in enumerate(texts)}
