"""How each part of a drawing looks, as Graphviz attributes.

Ends and dashes tell the looks apart, so a picture survives printing in grey. Colour only helps.
"""

from exactpgm.display.drawing import Drawing, Look, Stroke
from exactpgm.display.levels import components
from exactpgm.graphs.graph import Graph, MarkedEdge
from exactpgm.io.graphs import dot
from exactpgm.models.model import ModelName

INK, BLUE, RUST, GREY = "#222222", "#0072b2", "#d55e00", "#777777"
DEFAULTS: dict[str, dict[str, object]] = {
    "graph": {"nodesep": 0.35, "ranksep": 0.42, "pad": 0.1, "outputorder": "edgesfirst"},
    "node": {
        "style": "filled",
        "fillcolor": "white",
        "color": INK,
        "penwidth": 0.8,
        "fontname": "Helvetica,Arial,Liberation Sans,sans-serif",
        "fontsize": 12,
        "width": 0.42,
        "height": 0.38,
        "margin": "0.04,0.03",
    },
    "edge": {"arrowsize": 0.7},
    "group": {"style": "rounded,filled", "color": "#e8f0f7", "margin": 9},
}
# A hollow head is larger, or a wide edge's outline would fill it.
_HOLLOW = {"arrowhead": "onormal", "arrowtail": "onormal", "arrowsize": "1.05"}
LOOKS: dict[Look, dict[str, str]] = {
    "arrow": {"color": INK, "dir": "forward"},
    "imposed": {"color": INK, "dir": "forward", **_HOLLOW},
    "line": {"color": BLUE, "dir": "none"},
    "bidirected": {"color": RUST, "dir": "both"},
    "disputed": {"color": INK, "dir": "none", "style": "dotted"},
    "optional": {"color": GREY, "dir": "none", "style": "dashed"},
}


def visible(name: str) -> str:
    """A name with its control characters spelt out, as in \\t."""
    return "".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in name)


def label(name: str) -> str:
    """Graphviz reads &...; in a label as a character."""
    return visible(name).replace("&", "&amp;")


def edge_style(stroke: Stroke, backwards: bool = False) -> dict[str, object]:
    """`backwards` is for an edge that Graphviz is given from `stroke.b` to `stroke.a`."""
    style: dict[str, object] = {**LOOKS[stroke.look], "penwidth": stroke.width}
    if backwards and style["dir"] == "forward":
        style["dir"] = "back"
    return style


def styled_dot(graph: Graph, model: ModelName, drawing: Drawing) -> str:
    """DOT that holds `graph`, and that Graphviz draws with the ends and widths of `drawing`."""
    strokes = {frozenset((stroke.a, stroke.b)): stroke for stroke in drawing.strokes}
    styles: dict[str | MarkedEdge, dot.Style] = {v: {"label": label(v)} for v in graph.nodes}
    for a, mark, b in graph.edges():
        stroke = strokes[frozenset((a, b))]
        styles[a, mark, b] = edge_style(stroke, backwards=stroke.a != a)
    groups = [component for component in components(drawing) if len(component) > 1]
    return dot.format_graph(graph, model, DEFAULTS, styles, groups)
