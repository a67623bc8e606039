"""A drawing as a LaTeX document with one TikZ picture, at Graphviz's positions."""

from collections.abc import Iterator
from typing import Any

from exactpgm.display.drawing import PLAIN, Drawing
from exactpgm.display.layout import KEY_ROW, KEY_SAMPLE, laid_out
from exactpgm.display.styles import BLUE, DEFAULTS, GREY, INK, RUST, visible

_COLOURS = {"ink": INK, "line": BLUE, "hidden": RUST, "faint": GREY}
_STYLES = r"""  x=1bp, y=1bp, font=\sffamily\fontsize{12}{14}\selectfont,
  head/.tip={Latex[length=5.5bp 1.5, width=4bp 1.5]},
  vertex/.style={ellipse, draw=pgmink, fill=white, line width=0.7bp, inner sep=0,
    text height=8bp, text depth=2bp},
  component/.style={fill=pgmcomponent, rounded corners=11bp},
  key/.style={anchor=west, font=\sffamily\fontsize{9}{11}\selectfont},
  arrow edge/.style={draw=pgmink, -head},
  imposed edge/.style={draw=pgmink, -{head[open, line width=0.7bp]}},
  line edge/.style={draw=pgmline},
  bidirected edge/.style={draw=pgmhidden, head-head},
  disputed edge/.style={draw=pgmink, dotted},
  optional edge/.style={draw=pgmfaint, dashed},"""
_SPECIAL = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: "{" + sign + "}" for sign in "-`',"},  # These would form ligatures.
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
}
# pdfLaTeX knows no Greek in text, and names of genes and parameters are full of it.
_GREEK_NAMES = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho
sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
_GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK_NAMES.split(), strict=True))


def format_drawing(drawing: Drawing) -> str:
    colours = {**_COLOURS, "component": str(DEFAULTS["group"]["color"])}
    lines = [
        r"% Compile this file, or \input it in a paper that loads the packages standalone and tikz",
        "% and the two TikZ libraries below.",
        r"\documentclass[tikz,border=4pt]{standalone}",
        r"\usetikzlibrary{arrows.meta,shapes.geometric}",
        r"\begin{document}",
        *(rf"\definecolor{{pgm{name}}}{{HTML}}{{{c[1:].upper()}}}" for name, c in colours.items()),
        r"\begin{tikzpicture}[",
        _STYLES,
        "]",
        *_commands(drawing, laid_out(drawing)),
        r"\end{tikzpicture}",
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _commands(drawing: Drawing, page: Any) -> Iterator[str]:
    for group in page.subgraphs():
        left, bottom, right, top = group.graph_attr["bb"].split(",")
        yield rf"\path[component] ({left},{bottom}) rectangle ({right},{top});"
    for place, name in enumerate(drawing.nodes):
        node = page.get_node(f"n{place}").attr
        size = ", ".join(f"minimum {s}={72 * float(node[s]):.1f}bp" for s in ("width", "height"))
        yield rf"\node[vertex, {size}] (n{place}) at ({node['pos']}) {{{_text(name)}}};"
    routes = {edge.attr["id"]: edge.attr for edge in page.edges()}
    for number, stroke in enumerate(drawing.strokes):
        route = routes[f"e{number}"]
        path = _path(route["pos"], backwards=route["dir"] == "back")
        yield rf"\draw[{stroke.look} edge, line width={stroke.width}bp] {path};"
    for row, (look, meaning) in enumerate(drawing.key, 1):
        sample = f"(0,{-KEY_ROW * row}) -- ++({KEY_SAMPLE},0)"
        yield rf"\draw[{look} edge, line width={PLAIN}bp] {sample} node[key] {{{meaning}}};"
    for row, caption in enumerate(drawing.captions, len(drawing.key) + 1):
        yield rf"\node[key, text=pgmfaint, inner sep=0] at (0,{-KEY_ROW * row}) {{{caption}}};"


def _path(spline: str, backwards: bool) -> str:
    """Graphviz stops a curve short of an arrowhead, and gives the tip as s,x,y or e,x,y."""
    words = spline.split()
    points = [word for word in words if word[0] not in "se"]
    for word in words:
        if word[0] in "se":
            points[0 if word[0] == "s" else -1] = word[2:]
    if backwards:
        points.reverse()
    curves = zip(points[1::3], points[2::3], points[3::3], strict=True)
    return f"({points[0]})" + "".join(
        " .. controls ({}) and ({}) .. ({})".format(*c) for c in curves
    )


def _text(name: str) -> str:
    return "".join(
        rf"$\{_GREEK[sign]}$" if sign in _GREEK else _SPECIAL.get(sign, sign)
        for sign in visible(name)
    )
