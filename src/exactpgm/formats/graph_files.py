"""Reading a graph, or a saved result, from a file in any format that exactpgm writes as text."""

from exactpgm.errors import InputError
from exactpgm.formats import result_json
from exactpgm.formats.files import FilePath, read_text
from exactpgm.graphs.graph import Graph, Model
from exactpgm.result import Result


def read_saved(path: FilePath) -> Result | tuple[Graph, Model | None]:
    """Just what the file holds: a result, or a graph with its model if the file names one."""
    text = read_text(path)
    try:
        return result_json.parse(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_result(path: FilePath) -> Result:
    """A result that was saved as JSON, whole but for its `run`."""
    saved = read_saved(path)
    if not isinstance(saved, Result):
        raise InputError(f"{path}: this is a graph, not a result")
    return saved


def read_graph(path: FilePath) -> tuple[Graph, Model | None]:
    """The graph in a file, and its model if the file names one."""
    saved = read_saved(path)
    if not isinstance(saved, Result):
        return saved
    if saved.graph is None:
        raise InputError(f"{path}: the result has no graph (its status is {saved.status})")
    return saved.graph, saved.model
