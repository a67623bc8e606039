"""bnlearn's model string: `[a][b][c|a:b]` is a -> c <- b."""

import re
from collections.abc import Iterable

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.io.graphs.exchange import Stored, require_names, require_only_arrows
from exactpgm.models.model import ModelName
from exactpgm.names import in_order

_NAME = r"[^\[\]|:\r\n]+"
_FAMILY = re.compile(rf"\[({_NAME})(?:\|({_NAME}(?::{_NAME})*))?\]\s*")


def check_names(names: Iterable[str]) -> None:
    require_names(names, _NAME, "a model string has no way to quote [ ] | : or a line break")


def format_graph(graph: Graph, model: ModelName) -> str:
    require_only_arrows(graph, "a model string")
    check_names(graph.nodes)
    families = ((node, ":".join(in_order(graph.parents[node]))) for node in graph.nodes)
    return "".join(f"[{v}|{parents}]" if parents else f"[{v}]" for v, parents in families) + "\n"


def parse(text: str) -> Stored:
    # R prints the string in quotes, after the index [1].
    printed = re.fullmatch(r'(?:\[1\] +)?"(.*)"', text.strip(), re.DOTALL)
    text = printed[1] if printed else text.strip()
    nodes: list[str] = []
    arrows, place = [], 0
    while place < len(text) or not nodes:
        family = _FAMILY.match(text, place)
        if family is None:
            raise InputError(f"expected [node] or [node|parent:parent] at {text[place:][:40]!r}")
        nodes.append(family[1])
        arrows += [(parent, family[1]) for parent in family[2].split(":")] if family[2] else []
        place = family.end()
    return Graph(nodes, arrows), "dag"
