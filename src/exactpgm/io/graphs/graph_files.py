"""Reading a graph, or a saved result, from a file in any format that exactpgm writes as text."""

from exactpgm.errors import InputError
from exactpgm.io.files import FilePath, extension, read_text
from exactpgm.io.formats import FORMATS, extensions_of
from exactpgm.io.graphs.exchange import Stored
from exactpgm.io.graphs.result_json import interventions_in
from exactpgm.models.equivalence import Targets
from exactpgm.models.narrowing import member_of, require_mag_of
from exactpgm.results.learnt import Learnt


def read_saved(path: FilePath) -> Learnt | Stored:
    """Just what the file holds: a result, or a graph with its model if the file names one.

    A graph of the model `dag` may have lines, for arrows of unknown direction.
    """
    text = read_text(path)
    kind, known = extension(path) or ".json", extensions_of("graph")
    if kind not in known:
        raise InputError(f"cannot read {path}: a graph's extension is one of {' '.join(known)}")
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    try:
        saved: Learnt | Stored = FORMATS[kind].code().parse(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return saved


def read_interventions(path: FilePath) -> Targets:
    """Those of a saved result or bootstrap, in a file that `read_saved` has accepted."""
    if (extension(path) or ".json") != ".json":
        return ()
    try:
        return interventions_in(read_text(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_graph(path: FilePath) -> Stored:
    """The graph in a file, and its model if the file names one.

    A class, such as a CPDAG from Tetrad, is read as one of its members.
    """
    saved = read_saved(path)
    if isinstance(saved, Learnt):
        if saved.graph is None:
            raise InputError(f"{path}: the result has no graph (its status is {saved.status})")
        return saved.graph, saved.model
    graph, model = saved
    if graph.has_circles and model in (None, "mag"):
        return require_mag_of(graph, str(path)), "mag"
    if model is None or not graph.undirected:
        return saved
    member = member_of(graph, model)
    if member is None and model in ("dag", "mvr"):
        raise InputError(
            f"{path}: its lines stand for unknown directions, but any choice of directions makes "
            "a cycle or a new collider; keep a chain graph as .json, .dot, .graphml or .csv"
        )
    return member or graph, model
