"""Writing a result or a graph in the format that a file's extension names.

See docs/reference/outputs.md. Pictures of a result show its equivalence class.
The other tools' formats hold its graph.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from exactpgm.api.result import Result
from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError, import_extra
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.io.files import FilePath, check_writable, extension, write_file
from exactpgm.io.graphs import result_json
from exactpgm.io.graphs.exchange import require_only_arrows
from exactpgm.io.graphs.graph_files import MODULES
from exactpgm.models.model import ModelName

if TYPE_CHECKING:
    from exactpgm.display.drawing import Drawing
    from exactpgm.inference.factors.factor import Factor

LAID_OUT = (".svg", ".png", ".pdf", ".tex")
PICTURES = (*LAID_OUT, ".dot", ".gv")
EXTENSIONS = (*MODULES, *LAID_OUT, ".html")
# The tools that cannot hold every model: their names, and the models that they can hold.
_LIMITED = {
    "tetrad_graph": ("Tetrad", ("dag", "mvr")),
    "dagitty": ("dagitty", ("dag", "mvr")),
    "model_string": ("bnlearn's model string", ("dag",)),
    "bif": ("BIF", ("dag",)),
}


def check_output(path: FilePath, model: ModelName | None, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before the search, a file that could not be written after it.

    With no `model`, it is left to the writer to refuse a graph that the format cannot hold.
    """
    kind = extension(path)
    check_writable(path, inputs)
    with _writing(path):
        if kind not in EXTENSIONS:
            raise InputError(f"the extension must be one of {' '.join(EXTENSIONS)}")
        if kind in LAID_OUT or kind == ".html":
            import_extra("pygraphviz", "plot")
        if model is not None and MODULES.get(kind) in _LIMITED:
            tool, models = _LIMITED[MODULES[kind]]
            if model not in models:
                raise InputError(
                    f"the model {model} can have {'<->' if model == 'mvr' else 'lines'}, and "
                    f"{tool} has no edge that means the same; use --model dag for a Bayesian "
                    "network, or write .graphml, .dot or .json"
                )


def check_contents(path: FilePath, names: Iterable[str], data: Data | None) -> None:
    """Refuse, once the input is read, names or columns that the file could not hold."""
    kind = extension(path)
    with _writing(path):
        if kind in MODULES and hasattr(_format(kind), "check_names"):
            _format(kind).check_names(names)
        if kind == ".bif":
            table = _categories(data)
            for column in table.columns + table.constant:
                _format(kind).check_levels(column.name, column.levels)


def write_result(result: Result, path: FilePath) -> None:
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


def fitted_network(graph: Graph, data: Data | None, factors: Sequence["Factor"] = ()) -> str:
    """BIF for a DAG, with its factors' probabilities, or else those that fit the data best."""
    from exactpgm.inference.fitting import probability_tables
    from exactpgm.io.graphs.bif import format_network

    require_only_arrows(graph, "BIF")
    table = _categories(data)
    levels = {column.name: column.levels for column in table.columns + table.constant}
    return format_network(graph, levels, probability_tables(table, graph, factors))


def _of_result(result: Result, kind: str) -> str | bytes:
    if kind == ".json":
        return result_json.format_result(result)
    if kind == ".html":
        from exactpgm.display.report import format_report

        return format_report(result)
    if result.graph is None:
        raise InputError(f"the result has no graph (its status is {result.status})")
    if kind == ".bif":
        return fitted_network(result.graph, result.run.data if result.run else None)
    if kind in PICTURES:
        from exactpgm.display.drawing import of_result

        return _picture(result.graph, result.model, of_result(result), kind)
    return _of_graph(result.graph, result.model, kind, None)


def _of_graph(
    graph: Graph, model: ModelName, kind: str, strengths: Mapping[Pair, float] | None
) -> str | bytes:
    if kind in PICTURES:
        from exactpgm.display.drawing import of_graph

        return _picture(graph, model, of_graph(graph, model, strengths), kind)
    if kind == ".html":
        raise InputError("a report needs a result of learn, not only a graph")
    if kind == ".bif":
        return fitted_network(graph, None)
    extras = [strengths] if kind == ".graphml" else []
    return str(_format(kind).format_graph(graph, model, *extras))


def _picture(graph: Graph, model: ModelName, drawing: "Drawing", kind: str) -> str | bytes:
    from exactpgm.display import pictures, styles, tikz

    if kind not in LAID_OUT:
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


def _format(kind: str) -> ModuleType:
    return import_module(f"exactpgm.io.graphs.{MODULES[kind]}")


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot write {path}: {error}") from error
