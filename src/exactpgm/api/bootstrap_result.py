"""What `bootstrap` returns."""

from collections.abc import Iterable, Mapping

from exactpgm.api.given_graphs import saved_graph
from exactpgm.api.interface import log_note, public
from exactpgm.api.outputs import (
    Writing,
    check_output,
    drawing_of_graph,
    exported,
    report_picture,
    write_graph,
)
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.io.files import FilePath, extension, write_file
from exactpgm.io.formats import FORMATS
from exactpgm.models.model import ModelName
from exactpgm.results.learnt import Learnt
from exactpgm.results.strengths import Strengths
from exactpgm.spelling import spelt


class Bootstrap(Strengths):
    """Edge frequencies and a consensus graph. See docs/reference/bootstrap.md."""

    @public
    def save(self, path: FilePath, groups: Mapping[str, str | Iterable[str]] | None = None) -> None:
        """Write everything (.json, .html), or the consensus. `groups` colour its nodes."""
        write_bootstrap(self, path, Writing(groups=groups, on_note=log_note))

    def __str__(self) -> str:
        from exactpgm.display.strength_summary import summarise_strengths

        return spelt(summarise_strengths(self))

    def _repr_svg_(self) -> str | None:
        from exactpgm.api.pictures import notebook_svg

        if self.graph is None:
            return None
        return notebook_svg(drawing_of_graph(*_stated(self), self.strengths, self.restrictions))


def _stated(found: Bootstrap, for_dags: bool = False) -> tuple[Graph, ModelName]:
    result = saved_graph(found)
    assert isinstance(result, Learnt)
    return exported(result, for_dags)


def write_bootstrap(found: Bootstrap, path: FilePath, writing: Writing) -> None:
    check_output(path, None, found.inputs)
    kind = extension(path)
    if kind == ".json":
        write_file(path, found.to_json())
    elif found.graph is None:
        raise InputError(f"cannot write {path}: no resample gave a graph")
    elif kind == ".html":
        from exactpgm.display.strength_report import format_strength_report

        drawing = drawing_of_graph(
            *_stated(found), found.strengths, found.restrictions, writing.groups
        )
        write_file(path, format_strength_report(found, report_picture(drawing, writing)))
    else:
        shown, model = _stated(found, for_dags=FORMATS[kind].tool is not None)
        write_graph(shown, model, path, found.strengths, writing, found.restrictions)
