"""What `bootstrap` returns."""

from exactpgm.api.interface import public
from exactpgm.api.outputs import check_output, write_graph
from exactpgm.errors import InputError
from exactpgm.io.files import FilePath, extension, write_file
from exactpgm.io.formats import is_drawn
from exactpgm.results.strengths import Strengths
from exactpgm.spelling import spelt


class Bootstrap(Strengths):
    """Edge frequencies and a consensus graph. See docs/reference/bootstrap.md."""

    @public
    def save(self, path: FilePath) -> None:
        """Write everything (.json, .html), a picture of the consensus class, or its graph."""
        check_output(path, None, self.inputs)
        kind = extension(path)
        if kind == ".json":
            write_file(path, self.to_json())
        elif self.graph is None or self.equivalence_class is None:
            raise InputError(f"cannot write {path}: no resample gave a graph")
        elif kind == ".html":
            from exactpgm.display.strength_report import format_strength_report

            write_file(path, format_strength_report(self))
        else:
            graph = self.equivalence_class if is_drawn(path) else self.graph
            write_graph(graph, self.model, path, self.strengths)

    def __str__(self) -> str:
        from exactpgm.display.strength_summary import summarise_strengths

        return spelt(summarise_strengths(self))

    def _repr_svg_(self) -> str | None:
        from importlib.util import find_spec

        if self.equivalence_class is None or find_spec("pygraphviz") is None:
            return None
        from exactpgm.display.drawing import of_graph
        from exactpgm.display.pictures import svg_element

        return svg_element(of_graph(self.equivalence_class, self.model, self.strengths))
