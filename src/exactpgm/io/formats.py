"""Every kind of file that is known by its extension. Any other input is read as a table."""

from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple

from exactpgm.io.files import FilePath, extension


class Format(NamedTuple):
    """A `module` of graphs has `parse(text)`, `format_graph(graph, model)` and perhaps
    `check_names(names)`. In the format of a `tool`, a line is an arrow of unknown direction.
    """

    holds: Literal["graph", "picture", "report", "scores", "statements"]
    module: str | None = None
    tool: str | None = None
    holds_one_dag: bool = False
    # Whether its edges have widths and colours.
    is_drawn: bool = False
    needs_layout: bool = False
    needs_fit: bool = False

    def code(self) -> ModuleType:
        return import_module(f"exactpgm.io.{self.module}")


_DOT = Format("graph", "graphs.dot", is_drawn=True)
_TETRAD = Format("graph", "graphs.tetrad_graph", "Tetrad")
_PICTURE = Format("picture", is_drawn=True, needs_layout=True)
FORMATS = {
    ".json": Format("graph", "graphs.result_json"),
    ".dot": _DOT,
    ".gv": _DOT,
    ".graphml": Format("graph", "graphs.graphml"),
    ".csv": Format("graph", "graphs.adjacency"),
    ".tetrad": _TETRAD,
    ".txt": _TETRAD,
    ".dagitty": Format("graph", "graphs.dagitty", "dagitty"),
    ".bnlearn": Format("graph", "graphs.model_string", "bnlearn", holds_one_dag=True),
    ".bif": Format("graph", "graphs.bif", "BIF", holds_one_dag=True, needs_fit=True),
    **dict.fromkeys((".svg", ".png", ".pdf", ".tex"), _PICTURE),
    ".html": Format("report", is_drawn=True, needs_layout=True),
    **dict.fromkeys((".jkl", ".scores", ".pss"), Format("scores", "score_files")),
    ".lp": Format("statements", "statement_files"),
}


def extensions_of(*contents: str) -> list[str]:
    return [kind for kind, each in FORMATS.items() if each.holds in contents]


def is_slow(path: FilePath) -> bool:
    """Whether writing it takes a layout or a fit, which would hold up a search."""
    known = FORMATS.get(extension(path))
    return bool(known and (known.needs_fit or known.needs_layout))
