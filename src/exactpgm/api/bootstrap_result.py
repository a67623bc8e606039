"""What `bootstrap` returns."""

from collections.abc import Iterable, Mapping

from exactpgm.api.interface import log_note, public
from exactpgm.api.outputs import (
    Writing,
    check_output,
    drawing_of_graph,
    report_picture,
    write_graph,
)
from exactpgm.errors import InputError
from exactpgm.io.files import FilePath, extension, write_file
from exactpgm.results.strengths import Strengths
from exactpgm.spelling import spelt


class Bootstrap(Strengths):
    """Edge frequencies and a consensus graph. See docs/reference/bootstrap.md."""

    @public
    def save(self, path: FilePath, groups: Mapping[str, str | Iterable[str]] | None = None) -> None:
        """Write everything (.json, .html), or the consensus class. `groups` colour its nodes."""
        write_bootstrap(self, path, Writing(groups=groups, on_note=log_note))

    def __str__(self) -> str:
        from exactpgm.display.strength_summary import summarise_strengths

        return spelt(summarise_strengths(self))

    def _repr_svg_(self) -> str | None:
        from exactpgm.api.pictures import notebook_svg

        if (shown := self.equivalence_class) is None:
            return None
        return notebook_svg(drawing_of_graph(shown, self.model, self.strengths, self.restrictions))


def write_bootstrap(found: Bootstrap, path: FilePath, writing: Writing) -> None:
    check_output(path, None, found.inputs)
    kind, shown = extension(path), found.equivalence_class
    if kind == ".json":
        write_file(path, found.to_json())
    elif shown is None:
        raise InputError(f"cannot write {path}: no resample gave a graph")
    elif kind == ".html":
        from exactpgm.display.strength_report import format_strength_report

        drawing = drawing_of_graph(
            shown, found.model, found.strengths, found.restrictions, writing.groups
        )
        write_file(path, format_strength_report(found, report_picture(drawing, writing)))
    else:
        write_graph(shown, found.model, path, found.strengths, writing, found.restrictions)
