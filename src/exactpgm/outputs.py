"""Writing a result or a graph in the format that a file's extension names."""

from collections.abc import Iterable, Mapping

from exactpgm.errors import InputError
from exactpgm.formats import result_json
from exactpgm.formats.files import FilePath, check_writable, extension, write_file
from exactpgm.graphs.graph import Graph, Model, Pair
from exactpgm.result import Result


def check_output(path: FilePath, model: Model | None, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before the search, a file that could not be written after it."""
    if extension(path) != ".json":
        raise InputError(f"cannot write {path}: the extension must be .json")
    check_writable(path, inputs)


def write_result(result: Result, path: FilePath) -> None:
    check_output(path, None)
    write_file(path, result_json.format_result(result))


def write_graph(
    graph: Graph, model: Model, path: FilePath, strengths: Mapping[Pair, float] | None = None
) -> None:
    check_output(path, None)
    write_file(path, result_json.format_graph(graph, model))
