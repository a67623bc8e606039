import io
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from matplotlib.image import imread

import exactpgm
from exactpgm.api.outputs import write_graph
from exactpgm.display import pictures
from exactpgm.display.drawing import of_graph
from exactpgm.display.layout import laid_out
from exactpgm.display.styles import visible
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from tests.support.odd_names import ODD_NAMES
from tests.support.random_problems import random_graph
from tests.support.small_tables import collider_table

ODD = Graph(ODD_NAMES, [ODD_NAMES[0:2]], [ODD_NAMES[2:4]], [ODD_NAMES[4:6]])
CHAIN_GRAPH = Graph("abcde", [("a", "b"), ("d", "c")], [("b", "c")])


def groups_of(svg, kind):
    return [g for g in ElementTree.fromstring(svg).findall(".//{*}g") if g.get("class") == kind]


def labels(svg):
    texts = (node.findtext("{*}text") for node in groups_of(svg, "node"))
    return sorted(text.replace("\xa0", " ") for text in texts)


def test_odd_names_in_svg():
    """The SVG is well formed, and shows each name as it is spelt."""
    assert labels(pictures.image(of_graph(ODD, "lwf"), "svg")) == sorted(map(visible, ODD_NAMES))


def test_odd_names_in_dot(tmp_path):
    """Graphviz itself reads our DOT, and shows each name as it is spelt."""
    write_graph(ODD, "lwf", tmp_path / "g.dot")
    svg = pygraphviz.AGraph(tmp_path / "g.dot").draw(format="svg", prog="dot")
    assert labels(re.sub(rb"(?s)<!--.*?-->\n|<title>.*?</title>", b"", svg)) == sorted(
        map(visible, ODD_NAMES)
    )


def test_heads():
    """An arrow has one head, a line none and a bidirected edge two."""
    edges = groups_of(pictures.image(of_graph(ODD, "lwf"), "svg"), "edge")
    heads = {edge.get("id"): len(edge.findall("{*}polygon")) for edge in edges}
    assert heads == {"e0": 1, "e1": 0, "e2": 2}


def test_components_in_order():
    """Each arrow leaves a component that lies wholly above the one that it enters."""
    rng = np.random.default_rng(0)
    for _ in range(25):
        graph = random_graph(rng, "lwf", 10, rng.random())
        page = laid_out(of_graph(graph, "lwf"))
        y = {
            v: float(page.get_node(f"n{i}").attr["pos"].split(",")[1])
            for v, i in graph.index.items()
        }
        heights = {v: [y[u] for u in piece] for piece in components(graph) for v in piece}
        assert all(min(heights[a]) > max(heights[b]) for a, b in graph.directed)
        assert len(page.subgraphs()) == sum(len(piece) > 1 for piece in components(graph))


@pytest.mark.parametrize("limit", ["CROWDED", "TOO_CROWDED"])
def test_crowded(monkeypatch, limit):
    """The quick layouts for large graphs lose no node, edge or head."""
    monkeypatch.setattr(f"exactpgm.display.layout.{limit}", 0)
    svg = pictures.image(of_graph(CHAIN_GRAPH, "lwf"), "svg")
    assert labels(svg) == list("abcde")
    assert sorted(len(edge.findall("{*}polygon")) for edge in groups_of(svg, "edge")) == [0, 1, 1]


def test_png_and_pdf_without_system_graphviz(monkeypatch, capfd):
    """Both are drawn with no program on the path, and nothing is printed."""
    monkeypatch.setenv("PATH", "")
    drawing = of_graph(CHAIN_GRAPH, "lwf")
    assert pictures.image(drawing, "pdf").startswith(b"%PDF")
    pixels = imread(io.BytesIO(pictures.image(drawing, "png")))[..., :3]
    assert (np.abs(pixels * 255 - (0x00, 0x72, 0xB2)).max(axis=2) < 1).any()
    assert capfd.readouterr() == ("", "")


def test_notebook(monkeypatch):
    """A result draws itself, and falls back on text without the extra."""
    result = exactpgm.learn(collider_table())
    assert set("abcde") <= set(re.findall(r">(\w)</text>", result._repr_svg_()))
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert result._repr_svg_() is None


def test_tikz_arrows_point_to_their_heads(tmp_path):
    """Each arrow's path ends nearer its head, also where the layout runs it upwards."""
    graph = Graph("abcd", [("d", "a"), ("c", "b")], [("a", "b"), ("b", "d"), ("c", "d")])
    write_graph(graph, "dag", tmp_path / "g.tex")
    text = (tmp_path / "g.tex").read_text()
    at = {
        v: complex(float(x), float(y)) for x, y, v in re.findall(r"at \((.*),(.*)\) \{(\w)\}", text)
    }
    tips = [
        complex(float(x), float(y)) for x, y in re.findall(r"\\draw\[arrow.* \((.*),(.*)\);", text)
    ]
    assert [min(at, key=lambda v: abs(at[v] - tip)) for tip in tips] == ["b", "a"]


def test_tikz_compiles(tmp_path):
    """pdfLaTeX compiles a picture with odd names, and runs none of them as a command."""
    if not shutil.which("pdflatex") or subprocess.call(["kpsewhich", "standalone.cls"]):
        pytest.skip("pdflatex or its class standalone is not installed")
    western = [name for name in ODD_NAMES if max(name) < "\u0400"]
    write_graph(ODD.with_nodes(western), "dag", tmp_path / "g.tex")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "g.tex"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stdout[-1000:]
