"""Drawings as SVG, PNG, PDF and TikZ."""

import re
from html import escape

from exactpgm.display.drawing import Drawing
from exactpgm.display.key import add_key
from exactpgm.display.layout import laid_out
from exactpgm.display.styles import visible
from exactpgm.display.tikz import format_drawing

PNG_DOTS_PER_INCH = 300
MAX_PNG_SIDE = 6000


def image(drawing: Drawing, kind: str) -> bytes:
    """The file's bytes, where `kind` is svg, png, pdf or tex."""
    if kind == "tex":
        return format_drawing(drawing).encode()
    page = laid_out(drawing)
    longest_side = max(float(edge) for edge in page.graph_attr["bb"].split(","))
    add_key(page, drawing)
    if kind == "png":
        page.graph_attr["dpi"] = min(PNG_DOTS_PER_INCH, 72 * MAX_PNG_SIDE / (longest_side + 1))
    content: bytes = page.draw(format=kind)
    return _titled(content.decode(), drawing).encode() if kind == "svg" else content


def _titled(svg: str, drawing: Drawing) -> str:
    """Replace Graphviz's tooltips, which show the layout's ids, with the variables' names."""

    def title(match: re.Match[str]) -> str:
        nodes = [drawing.nodes[int(place)] for place in re.findall(r"\bn(\d+)", match[1])]
        return f"<title>{escape(', '.join(map(visible, nodes)))}</title>\n" if nodes else ""

    return re.sub(r"<title>(.*?)</title>\n", title, re.sub(r"(?s)<!--.*?-->\n", "", svg))
