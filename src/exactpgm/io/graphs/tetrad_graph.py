"""Tetrad's text form of a graph, in which --- is an arrow of unknown direction."""

import re
from collections.abc import Iterable

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, MarkedEdge
from exactpgm.io.graphs.exchange import (
    Stored,
    causal_model,
    require_names,
    require_no_symmetric_lines,
)
from exactpgm.models.model import ModelName
from exactpgm.names import require_known

_WRITTEN = {"->": "-->", "--": "---", "<->": "<->", "o->": "o->", "o-o": "o-o"}
# After a bootstrap, Tetrad also lists the pairs that most resamples left apart.
_NO_EDGE = "..."
_READ = {
    "<--": "<-",
    "<-o": "<-o",
    _NO_EDGE: _NO_EDGE,
    **{theirs: ours for ours, theirs in _WRITTEN.items()},
}
_HEADING = re.compile(r"(graph(?: \w+)+|[\w ]+ triples\b[^:]*):\s*(.*)", re.IGNORECASE)
_EDGE = re.compile(r"(?:[0-9]+\.\s+)?(\S+)\s+([-<o]-[->o]|\.\.\.)\s+(\S+)(?:\s.*)?")


def check_names(names: Iterable[str]) -> None:
    rule = "Tetrad has no way to quote a space, ';', ',' or an opening '('"
    require_names(names, r"(?!\()[^\s;,]+", rule)


def format_graph(graph: Graph, model: ModelName) -> str:
    require_no_symmetric_lines(graph, model, "Tetrad")
    check_names(graph.nodes)
    edges = (f"{n}. {a} {_WRITTEN[mark]} {b}\n" for n, (a, mark, b) in enumerate(graph.edges(), 1))
    return f"Graph Nodes:\n{';'.join(graph.nodes)}\n\nGraph Edges:\n{''.join(edges)}\n"


def parse(text: str) -> Stored:
    sections = _sections(text)
    for heading in ("Graph Nodes", "Graph Edges"):
        if heading.lower() not in sections:
            raise InputError(f"a Tetrad graph has a line '{heading}:', and this file has none")
    listed = (re.findall(r"[^\s;,]+", line) for _, line in sections["graph nodes"])
    nodes = [_without_latent_mark(node) for line in listed for node in line]
    known = set(nodes)
    edges = (_edge(*numbered, known) for numbered in sections["graph edges"])
    graph = Graph.from_edges(nodes, [edge for edge in edges if edge[1] != _NO_EDGE])
    return graph, causal_model(graph)


def _sections(text: str) -> dict[str, list[tuple[int, str]]]:
    """The numbered lines under each heading."""
    sections: dict[str, list[tuple[int, str]]] = {}
    lines: list[tuple[int, str]] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if heading := _HEADING.fullmatch(line):
            name, line = heading[1].lower(), heading[2]
            if name in sections:
                raise InputError(f"line {number}: a second '{heading[1]}:'; keep one graph a file")
            lines = sections[name] = []
        if line:
            lines.append((number, line))
    return sections


def _without_latent_mark(node: str) -> str:
    return node[1:-1] if node.startswith("(") and node.endswith(")") else node


def _edge(number: int, line: str, nodes: set[str]) -> MarkedEdge:
    match = _EDGE.fullmatch(line)
    if match is None:
        raise InputError(f"line {number}: expected an edge such as '1. A --> B', not {line[:60]!r}")
    a, mark, b = match.groups()
    if mark not in _READ:
        raise InputError(f"line {number}: no model has the edge {mark}")
    for end in (a, b):
        require_known(end, nodes, f"line {number}")
    return a, _READ[mark], b
