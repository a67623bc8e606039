"""Placing a drawing on the page, with the Graphviz that pygraphviz carries.

Graphviz does not keep clusters in order, so it is asked twice: for the rows of whole components,
and then for the rest, with every node held on its row.
"""

import math
import os
from functools import cache
from types import ModuleType
from typing import Any

from exactpgm.display.drawing import Drawing, Stroke
from exactpgm.display.levels import components, rows_within
from exactpgm.display.styles import DEFAULTS, GREY, INK, edge_style, label
from exactpgm.errors import import_extra

# Graphviz's time grows with the rows that all edges span together. Above the first number curves
# and a thorough ordering take too long, and above the second, so do rows.
CROWDED, TOO_CROWDED = 1500, 15_000
_THOROUGH = {"mclimit": 4}
_HASTY = {"splines": "line", "mclimit": 0.1, "nslimit": 1}
# More separate pieces than this are packed, not put side by side.
MANY_PIECES = 5
KEY_FONT_SIZE, KEY_ROW, KEY_SAMPLE = 9, 14, 28


@cache
def graphviz() -> ModuleType:
    """pygraphviz, with its fonts loaded.

    Its copy of Fontconfig complains on standard error about settings meant for newer versions.
    """
    module = import_extra("pygraphviz", "plot")
    standard_error, silence = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(silence, 2)
        module.AGraph(string="graph { a }").layout("dot")
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
        os.close(silence)
    return module


def laid_out(drawing: Drawing) -> Any:
    """A pygraphviz graph with its nodes placed. Node i is called ni, and stroke i has id ei."""
    page = graphviz().AGraph(name="graph", directed=True, strict=False)
    page.graph_attr.update(DEFAULTS["graph"])
    page.node_attr.update(DEFAULTS["node"])
    page.edge_attr.update(DEFAULTS["edge"])
    ids = {node: f"n{place}" for place, node in enumerate(drawing.nodes)}
    for node, name in ids.items():
        page.add_node(name, label=_text(node))
    groups = components(drawing)
    row = _rows(drawing, groups)
    span = 0
    # Graphviz makes each edge as short as its minlen allows, which puts the nodes on their rows.
    for number, stroke in enumerate(drawing.strokes):
        a, b = sorted(stroke[:2], key=row.__getitem__)
        style = edge_style(stroke, backwards=a != stroke.a)
        page.add_edge(ids[a], ids[b], id=f"e{number}", minlen=row[b] - row[a], **style)
        span += row[b] - row[a]
    page.graph_attr.update(_THOROUGH if span <= CROWDED else _HASTY)
    if span > TOO_CROWDED:
        page.graph_attr.update(overlap="false", maxiter=30)
        page.layout("neato")
        return page
    for number, group in enumerate(groups):
        if len(group) > 1:
            # Given the nodes at once, pygraphviz would go through every edge for each group.
            box = page.add_subgraph(name=f"cluster{number}", **DEFAULTS["group"])
            box.add_nodes_from(ids[node] for node in group)
    joined = {end for stroke in drawing.strokes for end in stroke[:2]}
    if len(joined) - len(drawing.strokes) > MANY_PIECES:
        page.graph_attr.update(pack=8)
    _stack(page, [ids[node] for node in drawing.nodes if node not in joined])
    page.layout("dot")
    return page


def _text(text: str) -> str:
    """pygraphviz takes a label in angle brackets for HTML."""
    return label(text).replace("\\", "\\\\").replace("<", "&lt;")


def _rows(drawing: Drawing, groups: list[tuple[str, ...]]) -> dict[str, int]:
    """Rows that put each component wholly above its children, and keep the arrows short."""
    within = [rows_within(group, drawing) for group in groups]
    group_of = {node: number for number, group in enumerate(groups) for node in group}
    outline = graphviz().AGraph(directed=True, strict=False, phase=1)
    outline.add_nodes_from(range(len(groups)))
    for a, b, _, _ in drawing.strokes:
        if group_of[a] != group_of[b]:
            outline.add_edge(group_of[a], group_of[b], minlen=max(within[group_of[a]].values()) + 1)
    outline.layout("dot")
    tops = [int(outline.get_node(number).attr["rank"]) for number in range(len(groups))]
    return {v: top + row for top, own in zip(tops, within, strict=True) for v, row in own.items()}


def _stack(page: Any, isolated: list[str]) -> None:
    """Hold nodes without edges in a square block, which would otherwise be one long row."""
    height = math.ceil(math.sqrt(len(isolated)))
    for place in range(1, len(isolated)):
        if place % height:
            page.add_edge(isolated[place - 1], isolated[place], style="invis")


def add_key(page: Any, drawing: Drawing) -> None:
    """Put the key under a graph that is laid out."""
    left, bottom, _, _ = map(float, page.graph_attr["bb"].split(","))
    lines = [*drawing.key, *((None, caption) for caption in drawing.captions)]
    for number, (look, text) in enumerate(lines):
        y = bottom - KEY_ROW * (number + 1.3)
        width = KEY_FONT_SIZE * 0.5 * len(text) + 10
        page.add_node(
            f"key{number}",
            label=text + "\\l",
            pos=f"{left + (KEY_SAMPLE if look else -4) + width / 2},{y}",
            shape="box",
            style="",
            color="none",
            fixedsize="true",
            fontsize=KEY_FONT_SIZE,
            fontcolor=INK if look else GREY,
            width=width / 72,
            height=KEY_ROW / 72,
            margin="0.06,0",
        )
        if look:
            page.add_node(
                f"start{number}", pos=f"{left},{y}", shape="point", style="invis", width=0, height=0
            )
            page.add_edge(f"start{number}", f"key{number}", **edge_style(Stroke("", "", look)))
    page.graph_attr["bb"] = ""
