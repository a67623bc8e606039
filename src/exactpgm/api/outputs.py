"""Writing a result or a graph in the format that a file's extension names.

See docs/reference/outputs.md. Pictures of a result show its equivalence class.
The other tools' formats hold its graph.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError, import_extra
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.io.files import FilePath, check_writable, extension, write_file
from exactpgm.io.formats import FORMATS, extensions_of
from exactpgm.io.graphs import result_json
from exactpgm.io.graphs.exchange import require_only_arrows
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.results.learnt import Learnt

if TYPE_CHECKING:
    from exactpgm.display.drawing import Drawing
    from exactpgm.inference.factors.factor import Factor

EXTENSIONS = extensions_of("graph", "picture", "report")


def check_output(path: FilePath, model: ModelName | None, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before the search, a file that could not be written after it.

    With no `model`, it is left to the writer to refuse a graph that the format cannot hold.
    """
    kind = extension(path)
    check_writable(path, inputs)
    with _writing(path):
        if kind not in EXTENSIONS:
            raise InputError(f"the extension must be one of {' '.join(EXTENSIONS)}")
        if FORMATS[kind].needs_layout:
            import_extra("pygraphviz", "plot")
        rules, tool = model and model_named(model), FORMATS[kind].tool
        if rules and tool and tool not in rules.held_by:
            edges = "lines" if rules.symmetric == "--" else rules.symmetric
            raise InputError(
                f"the model {model} can have {edges}, and {tool} has no edge that means the same; "
                "use --model dag for a Bayesian network, or write .graphml, .dot or .json"
            )


def check_contents(path: FilePath, names: Iterable[str], data: Data | None) -> None:
    """Refuse, once the input is read, names or columns that the file could not hold."""
    kind = extension(path)
    with _writing(path):
        if FORMATS[kind].module and hasattr(FORMATS[kind].code(), "check_names"):
            FORMATS[kind].code().check_names(names)
        if kind == ".bif":
            table = _categories(data)
            for column in table.columns + table.constant:
                FORMATS[kind].code().check_levels(column.name, column.levels)


def write_result(result: Learnt, path: FilePath) -> None:
    """Write a result. The file is replaced in one step, or not at all."""
    source = result.run.source if result.run else None
    check_output(path, None, [source] if source else [])
    with _writing(path):
        content = _of_result(result, extension(path))
    write_file(path, content)


def write_graph(
    graph: Graph, model: ModelName, path: FilePath, strengths: Mapping[Pair, float] | None = None
) -> None:
    """Write a graph as it is. `strengths` run from 0 to 1; a pair may be in either order.

    Under the model `dag`, a line stands for an arrow of unknown direction.
    """
    check_output(path, None)
    with _writing(path):
        content = _of_graph(graph, model, extension(path), strengths)
    write_file(path, content)


def drawing_of(result: Learnt) -> "Drawing":
    from exactpgm.display.drawing import of_result
    from exactpgm.inference.evidence import for_picture

    return of_result(result, for_picture(result))


def report_of(result: Learnt) -> str:
    from exactpgm.display.report import format_report
    from exactpgm.inference.evidence import for_report

    return format_report(result, for_report(result))


def notebook_svg(result: Learnt) -> str | None:
    """The result's picture, or None if it has no graph or pygraphviz is not installed."""
    from importlib.util import find_spec

    if result.graph is None or find_spec("pygraphviz") is None:
        return None
    from exactpgm.display.pictures import svg_element

    return svg_element(drawing_of(result))


def fitted_network(graph: Graph, data: Data | None, factors: Sequence["Factor"] = ()) -> str:
    """BIF for a DAG, with its factors' probabilities, or else those that fit the data best."""
    from exactpgm.inference.fitting import probability_tables
    from exactpgm.io.graphs.bif import format_network

    require_only_arrows(graph, "BIF")
    table = _categories(data)
    levels = {column.name: column.levels for column in table.columns + table.constant}
    return format_network(graph, levels, probability_tables(table, graph, factors))


def _of_result(result: Learnt, kind: str) -> str | bytes:
    if kind == ".json":
        return result_json.format_result(result)
    if kind == ".html":
        return report_of(result)
    if result.graph is None:
        raise InputError(f"the result has no graph (its status is {result.status})")
    if kind == ".bif":
        return fitted_network(result.graph, result.run.data if result.run else None)
    if FORMATS[kind].is_drawn:
        return _picture(result.graph, result.model, drawing_of(result), kind)
    return _of_graph(result.graph, result.model, kind, None)


def _of_graph(
    graph: Graph, model: ModelName, kind: str, strengths: Mapping[Pair, float] | None
) -> str | bytes:
    if kind == ".html":
        raise InputError("a report needs a result of learn, not only a graph")
    if FORMATS[kind].is_drawn:
        from exactpgm.display.drawing import of_graph

        return _picture(graph, model, of_graph(graph, model, strengths), kind)
    if kind == ".bif":
        return fitted_network(graph, None)
    extras = [strengths] if kind == ".graphml" else []
    return str(FORMATS[kind].code().format_graph(graph, model, *extras))


def _picture(graph: Graph, model: ModelName, drawing: "Drawing", kind: str) -> str | bytes:
    from exactpgm.display import pictures, styles, tikz

    if not FORMATS[kind].needs_layout:
        return styles.styled_dot(graph, model, drawing)
    return tikz.format_drawing(drawing) if kind == ".tex" else pictures.image(drawing, kind[1:])


def _categories(data: Data | None) -> Table:
    if not isinstance(data, Table):
        raise InputError("BIF holds probabilities, so it needs a table of cases; use exactpgm fit")
    for column in data.columns + data.constant:
        if column.kind != "discrete":
            raise InputError(
                f"BIF holds only discrete variables, and {column.name!r} is not one; "
                "use --discrete if it was misread"
            )
    return data


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot write {path}: {error}") from error
