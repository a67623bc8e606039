import io
import re
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import psutil
import pygraphviz
import pytest
from matplotlib.image import imread

import exactpgm
from exactpgm.api.outputs import drawing_of, write_graph
from exactpgm.api.pictures import members_of, rendered
from exactpgm.budget import Budget
from exactpgm.display import pictures
from exactpgm.display.drawing import of_graph
from exactpgm.display.layout import laid_out
from exactpgm.display.styles import BLUE, FILLS, RUST, visible
from exactpgm.errors import InputError, LimitReached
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
    texts = (
        g.findtext("{*}text") for g in groups_of(svg, "node") if g.find("{*}ellipse") is not None
    )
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


def test_components_in_order(monkeypatch):
    """Each arrow leaves a component that lies wholly above the one that it enters."""
    monkeypatch.setattr("exactpgm.display.layout._suits_rows", lambda drawing: True)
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


@pytest.mark.parametrize("limits", [["CURVED"], ["CURVED", "MOST_FOR_STRESS"]])
def test_crowded(monkeypatch, limits):
    """The quick layouts for large graphs lose no node, edge or head."""
    for limit in limits:
        monkeypatch.setattr(f"exactpgm.display.layout.{limit}", 0)
    svg = pictures.image(of_graph(CHAIN_GRAPH, "lwf"), "svg")
    assert labels(svg) == list("abcde")
    assert sorted(len(edge.findall("{*}polygon")) for edge in groups_of(svg, "edge")) == [0, 1, 1]


def test_nodes_of_a_large_picture_do_not_overlap():
    names = [f"v{number}" for number in range(210)]
    star = Graph(names, [(names[0], name) for name in names[1:200]])
    at = np.array(list(positions(of_graph(star, "dag")).values()))
    assert np.sort(abs(at - at[:, None]), axis=1)[:, 1].min() > 36


def test_png_and_pdf_without_system_graphviz(monkeypatch, capfd):
    """Both are drawn with no program on the path, and nothing is printed."""
    monkeypatch.setenv("PATH", "")
    drawing = of_graph(CHAIN_GRAPH, "lwf")
    assert pictures.image(drawing, "pdf").startswith(b"%PDF")
    pixels = imread(io.BytesIO(pictures.image(drawing, "png")))[..., :3]
    assert (np.abs(pixels * 255 - (0x22, 0x22, 0x22)).max(axis=2) < 1).any()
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


def positions(drawing):
    page = laid_out(drawing)
    places = (page.get_node(f"n{place}").attr["pos"] for place in range(len(drawing.nodes)))
    return {
        v: complex(*map(float, at.split(","))) for v, at in zip(drawing.nodes, places, strict=True)
    }


def test_tiers_are_rows(tmp_path):
    """Also in a saved result, with a tier that has no edge to the next, and a node in none."""
    exactpgm.learn(collider_table(), tier=["e", "a,b", "c"]).save(tmp_path / "r.json")
    at = positions(drawing_of(exactpgm.read_result(tmp_path / "r.json")))
    assert at["e"].imag > at["a"].imag == at["b"].imag > at["c"].imag


def test_edges_within_a_tier(capfd):
    """Each keeps its own curve, and an arrow's tip touches its head."""
    graph = Graph("abcde", combinations("abcd", 2))
    drawing = replace(of_graph(graph, "dag"), tiers=("abcd", "e"))
    page = laid_out(drawing)
    at, routes = (
        positions(drawing),
        {e.attr["id"]: e.attr["pos"] for e in page.edges()},
    )
    for number, (_, head, *_) in enumerate(drawing.strokes):
        tip = complex(*map(float, routes[f"e{number}"].split()[0].split(",")[1:]))
        assert abs(tip - at[head]) < 16
    assert len(groups_of(pictures.image(drawing, "svg"), "edge")) == 6
    assert capfd.readouterr() == ("", "")


def test_signs_and_groups(tmp_path, capfd):
    """Both are colours that the key explains, and Graphviz has no complaint about it."""
    result = exactpgm.learn(collider_table().assign(b=lambda frame: -frame.b), model="dag")
    result.save(tmp_path / "g.svg", groups={"WWW <causes> & MMM": "[ab]", "other": ["e"]})
    svg = (tmp_path / "g.svg").read_text()
    edges = {
        g.findtext("{*}title"): g.find("{*}path").get("stroke") for g in groups_of(svg, "edge")
    }
    assert (edges["a, c"], edges["b, c"]) == (BLUE, RUST)
    nodes = [g for g in groups_of(svg, "node") if g.findtext("{*}title")]
    assert [g.find("{*}ellipse").get("fill") for g in nodes] == [
        *[FILLS[0]] * 2, "white", "white", FILLS[1]
    ]  # fmt: skip
    assert {"positive", "negative", "WWW <causes> & MMM"} <= set(re.findall("[^\n]+", texts(svg)))
    assert capfd.readouterr() == ("", "")


def texts(svg):
    return "\n".join(text.text for text in ElementTree.fromstring(svg).findall(".//{*}text"))


@pytest.mark.parametrize(
    ("groups", "cause"), [({"g": "a,x"}, "'x'"), ({"g": "a", "h": "*"}, "more than one group")]
)
def test_bad_groups(groups, cause):
    with pytest.raises(InputError, match=cause):
        members_of(groups, "abc")


def test_a_dense_graph_shows_its_clusters():
    """Strong edges pull their nodes together, however many weak ones there are."""
    names = [cluster + str(number) for cluster in "abc" for number in range(4)]
    strengths = {(u, v): 1.0 if u[0] == v[0] else 0.1 for u, v in combinations(names, 2)}
    at = positions(of_graph(Graph(names, undirected=strengths), "undirected", strengths))
    for node in names:
        nearest = sorted(names, key=lambda other: abs(at[other] - at[node]))
        assert nearest[1][0] == node[0] and abs(at[nearest[1]] - at[node]) > 30


def test_a_large_picture_is_drawn_apart(monkeypatch):
    """It is the same picture, and it stops at Ctrl-C or at the memory limit."""
    monkeypatch.setattr("exactpgm.api.pictures.SMALL", 0)
    drawing = of_graph(CHAIN_GRAPH, "lwf")
    assert rendered(drawing, "svg", Budget()) == pictures.image(drawing, "svg")
    with pytest.raises(LimitReached, match="memory limit while drawing"):
        rendered(drawing, "svg", Budget(memory=1))
    budget = Budget()
    threading.Timer(0.01, setattr, (budget, "interrupted", True)).start()
    with pytest.raises(LimitReached, match="interrupted while drawing"):
        rendered(drawing, "svg", budget)
    assert not [child for child in psutil.Process().children() if "picture" in str(child.cmdline())]
