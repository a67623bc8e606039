"""Drawings as SVG, PNG and PDF."""

import re
from html import escape

from exactpgm.display.drawing import Drawing
from exactpgm.display.layout import add_key, laid_out
from exactpgm.display.styles import visible

PNG_DOTS_PER_INCH = 300
MAX_PNG_SIDE = 8000


def image(drawing: Drawing, kind: str) -> bytes:
    """The file's bytes, where `kind` is svg, png or pdf."""
    page = laid_out(drawing)
    longest_side = max(float(edge) for edge in page.graph_attr["bb"].split(","))
    add_key(page, drawing)
    if kind == "png":
        page.graph_attr["dpi"] = min(PNG_DOTS_PER_INCH, 72 * MAX_PNG_SIDE / (longest_side + 1))
    content: bytes = page.draw(format=kind)
    return _titled(content.decode(), drawing).encode() if kind == "svg" else content


def svg_element(drawing: Drawing) -> str:
    """SVG to put inside a page."""
    text = image(drawing, "svg").decode()
    return text[text.index("<svg") :]


def _titled(svg: str, drawing: Drawing) -> str:
    """Replace Graphviz's tooltips, which show the layout's ids, with the variables' names."""

    def title(match: re.Match[str]) -> str:
        nodes = [drawing.nodes[int(place)] for place in re.findall(r"\bn(\d+)", match[1])]
        return f"<title>{escape(', '.join(map(visible, nodes)))}</title>\n" if nodes else ""

    return re.sub(r"<title>(.*?)</title>\n", title, re.sub(r"(?s)<!--.*?-->\n", "", svg))
