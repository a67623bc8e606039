"""Writing a result or a graph in the format that a file's extension names.

See docs/reference/outputs.md. Every format that can hold lines is given just the heads that the
result states, so that no open direction leaves as an arrow.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError, LimitReached, import_extra
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import heads, with_arrows
from exactpgm.io.files import FilePath, check_writable, extension, write_file
from exactpgm.io.formats import FORMATS, extensions_of
from exactpgm.io.graphs import result_json
from exactpgm.io.graphs.exchange import (
    for_dag_tools,
    require_no_symmetric_lines,
    require_only_arrows,
)
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.models.dag import extension as directed_version
from exactpgm.models.equivalence import equivalent
from exactpgm.models.model import ModelName
from exactpgm.models.narrowing import class_of_dags, member_of
from exactpgm.models.registry import model_named
from exactpgm.results.learnt import Learnt

if TYPE_CHECKING:
    from exactpgm.api.pictures import GivenGroups
    from exactpgm.display.drawing import Drawing
    from exactpgm.inference.factors.factor import Factor

EXTENSIONS = extensions_of("graph", "picture", "report")
# Text is held as lines, joined and encoded. A matrix has two characters a cell.
_BYTES_A_CHARACTER = 4


@dataclass(frozen=True)
class Writing:
    """What a file may cost, the groups of its picture, and who hears what it leaves unsaid."""

    budget: Budget = field(default_factory=Budget)
    groups: "GivenGroups" = None
    on_note: Callable[[str], None] = lambda note: None


def check_output(path: FilePath, model: ModelName | None, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before the search, a file that could not be written after it.

    Whether a chain graph suits a tool for DAGs is known only once it is found.
    """
    kind = extension(path)
    check_writable(path, inputs)
    with _naming(path):
        if kind not in EXTENSIONS:
            raise InputError(f"the extension must be one of {' '.join(EXTENSIONS)}")
        if FORMATS[kind].needs_layout:
            import_extra("pygraphviz", "plot")
        if model and model_named(model).is_ancestral and FORMATS[kind].holds_one_dag:
            raise InputError("it holds one DAG, and so no hidden causes; write .dagitty or .tetrad")
        if model and (tool := FORMATS[kind].tool) and "->" not in model_named(model).edges:
            raise InputError(
                f"the model {model} has lines, and {tool} has no edge that means the same; "
                "use --model dag for a Bayesian network, or write .graphml, .dot or .json"
            )


def check_contents(
    path: FilePath, names: Sequence[str], data: Data | None, groups: "GivenGroups" = None
) -> None:
    """Refuse, once the input is read, names or columns that the file could not hold."""
    kind = extension(path)
    with _naming(path):
        if FORMATS[kind].module and hasattr(FORMATS[kind].code(), "check_names"):
            FORMATS[kind].code().check_names(names)
        if FORMATS[kind].is_drawn:
            from exactpgm.api.pictures import members_of, require_drawable

            members_of(groups, names)
            require_drawable(len(names) * (FORMATS[kind].holds == "picture"))
        if FORMATS[kind].needs_fit:
            table = _categories(data)
            for column in table.columns + table.constant:
                FORMATS[kind].code().check_levels(column.name, column.levels)


def write_result(result: Learnt, path: FilePath, writing: Writing | None = None) -> None:
    """Write a result. The file is replaced in one step, or not at all."""
    source = result.run.source if result.run else None
    check_output(path, None, [source] if source else [])
    with _naming(path):
        content = _of_result(result, path, writing or Writing())
    write_file(path, content)
    if result.factors and writing and extension(path) not in (".json", ".html"):
        writing.on_note(f"{path} lacks the hidden factors; effects and fits need the .json result")


def write_graph(
    graph: Graph,
    model: ModelName,
    path: FilePath,
    strengths: Mapping[Pair, float] | None = None,
    writing: Writing | None = None,
    restrictions: Restrictions | None = None,
) -> None:
    """Write a graph as it is. `strengths` run from 0 to 1; a pair may be in either order.

    Under the model `dag`, a line stands for an arrow of unknown direction. The tiers among the
    `restrictions` are a picture's rows.
    """
    check_output(path, None)
    kind, writing = extension(path), writing or Writing()
    with _naming(path):
        if kind == ".html":
            raise InputError("a report needs a result of learn, not only a graph")
        if FORMATS[kind].is_drawn:
            drawing = drawing_of_graph(graph, model, strengths, restrictions, writing.groups)
            content = _picture(graph, model, drawing, kind, writing.budget)
        else:
            content = _text(graph, model, path, strengths, writing)
    write_file(path, content)


def exported(result: Learnt, for_dags: bool) -> tuple[Graph, ModelName]:
    """What a result states, with its model: as DAGs, if that is asked for and they can hold it."""
    graph, shown, model = result.graph, result.narrowed_class, result.model
    if graph is None or shown is None:
        raise InputError(f"the result has no graph (its status is {result.status})")
    if for_dags and (dags := result.dag_class if result.edges else class_of_dags(graph, model)):
        return shown if result.has_support else dags, "dag"
    if for_dags and "->" in model_named(model).edges:
        require_no_symmetric_lines(shown, model, "a tool for DAGs")
    if _withheld(result):
        # Its lines are not symmetric, as those of a chain graph are, but of unknown direction.
        return shown, "dag" if result.dag_class and model != "mvr" else model
    return whole_class(result), model


def whole_class(result: Learnt) -> Graph:
    """The class as the knowledge narrows it, with its directions that are not firm too."""
    graph, shown, model = result.graph, result.narrowed_class, result.model
    assert graph and shown
    if _withheld(result) and result.equivalence_class:
        leans = (edge.leaning for edge in result.edges if edge.leaning)
        shown = with_arrows(graph, {*heads(shown), *heads(result.equivalence_class), *leans})
        if model_named(model).is_ancestral:
            return result.equivalence_class
    if shown != result.equivalence_class and result.equivalence_class:
        member = member_of(shown, model)
        # Seldom, the known arrows among the other lines would read back as another class.
        if member is None or not equivalent(member, graph, model):
            return result.equivalence_class
    return shown


def _withheld(result: Learnt) -> bool:
    """Whether the class has a mark that is not stated."""
    whole, shown = result.equivalence_class, result.narrowed_class
    if whole is None or shown is None:
        return False
    is_ancestral = model_named(result.model).is_ancestral
    lacks_tails = is_ancestral and not set(whole.directed) <= set(shown.directed)
    return lacks_tails or any(e.lean for e in result.edges) or not heads(whole) <= heads(shown)


def drawing_of(result: Learnt, groups: "GivenGroups" = None) -> "Drawing":
    from exactpgm.api.pictures import arranged
    from exactpgm.display.drawing import of_result

    return arranged(of_result(result), result.restrictions, groups)


def drawing_of_graph(
    graph: Graph,
    model: ModelName,
    strengths: Mapping[Pair, float] | None,
    restrictions: Restrictions | None,
    groups: "GivenGroups" = None,
) -> "Drawing":
    from exactpgm.api.pictures import arranged
    from exactpgm.display.drawing import of_graph

    return arranged(of_graph(graph, model, strengths), restrictions or {}, groups)


def report_of(result: Learnt, writing: Writing | None = None) -> str:
    from exactpgm.display.report import format_report
    from exactpgm.inference.evidence import for_report

    writing = writing or Writing()
    evidence = for_report(result, writing.budget)
    picture = report_picture(drawing_of(result, writing.groups), writing) if result.graph else None
    return format_report(result, evidence, picture)


def report_picture(drawing: "Drawing", writing: Writing) -> str | None:
    """A picture that is too large, or that meets a limit, is left out."""
    from exactpgm.api.pictures import svg_element

    with suppress(InputError, LimitReached):
        return svg_element(drawing, writing.budget)
    writing.on_note("the report has no picture: it is too large, or a limit was reached")
    return None


def fitted_network(
    graph: Graph, data: Data | None, budget: Budget, factors: Sequence["Factor"] = ()
) -> str:
    """BIF for a DAG, with its factors' probabilities, or else those that fit the data best."""
    from exactpgm.inference.fitting import probability_tables
    from exactpgm.io.graphs.bif import format_network, text_size

    require_only_arrows(graph, "BIF")
    table = _categories(data)
    levels = {column.name: column.levels for column in table.columns + table.constant}
    size = _BYTES_A_CHARACTER * text_size(graph, levels)
    budget.require_memory(size, "writing every table in full", "use a graph with fewer parents")
    return format_network(graph, levels, probability_tables(table, graph, budget, factors), budget)


def _of_result(result: Learnt, path: FilePath, writing: Writing) -> str | bytes:
    kind = extension(path)
    if kind == ".json":
        return result_json.format_result(result)
    if kind == ".html":
        return report_of(result, writing)
    shown, model = exported(result, for_dags=FORMATS[kind].tool is not None)
    if result.unique is False and FORMATS[kind].holds == "graph":
        writing.on_note(f"{path} holds one of several classes that are equally good")
    if _withheld(result) and FORMATS[kind].holds == "graph" and not FORMATS[kind].holds_one_dag:
        writing.on_note(
            f"{path} leaves open the directions that are not firm, so it is not the optimum's "
            "class; for other exactpgm commands, save the result as .json"
        )
    if FORMATS[kind].is_drawn:
        return _picture(shown, model, drawing_of(result, writing.groups), kind, writing.budget)
    strengths = {(e.a, e.b): e.strength for e in result.edges if e.strength is not None}
    data = result.run.data if result.run else None
    member = result.graph
    if FORMATS[kind].needs_fit and member and member.undirected and result.dag_class:
        member = directed_version(result.dag_class)
    return _text(shown, model, path, strengths, writing, member, data)


def _text(
    graph: Graph,
    model: ModelName,
    path: FilePath,
    strengths: Mapping[Pair, float] | None,
    writing: Writing,
    member: Graph | None = None,
    data: Data | None = None,
) -> str:
    """A fit is the same for the whole class, so a `member` that is a DAG serves for that."""
    kind = extension(path)
    if FORMATS[kind].tool:
        graph, model = for_dag_tools(graph, model)
    if FORMATS[kind].holds_one_dag and model == "dag" and graph.undirected:
        if not FORMATS[kind].needs_fit:
            a, b = graph.undirected[0]
            raise InputError(
                f"it holds one DAG, and the direction of {a!r} -- {b!r} is open; write .csv, which "
                "keeps the class for bnlearn's amat. For one member, learn with --model dag and "
                "write the result's `graph`, as `exactpgm draw result.json --show graph` does"
            )
        is_dag = member and not (member.undirected or member.bidirected)
        open_edges = len(graph.undirected)
        graph = (member if is_dag else directed_version(graph)) or graph
        if not graph.undirected:
            writing.on_note(
                f"{path} can hold only one DAG, so the edges whose direction is open "
                f"({open_edges:,}) have an arbitrary one there; .dagitty and .tetrad keep them open"
            )
    if FORMATS[kind].needs_fit:
        return fitted_network(graph, data, writing.budget)
    if kind == ".csv":
        size = _BYTES_A_CHARACTER * 2 * len(graph.nodes) ** 2
        writing.budget.require_memory(size, "the matrix", "write .graphml")
    extras = [strengths] if kind == ".graphml" else []
    return str(FORMATS[kind].code().format_graph(graph, model, *extras))


def _picture(
    graph: Graph, model: ModelName, drawing: "Drawing", kind: str, budget: Budget
) -> str | bytes:
    from exactpgm.api.pictures import rendered
    from exactpgm.display.styles import styled_dot

    if FORMATS[kind].needs_layout:
        return rendered(drawing, kind[1:], budget)
    return styled_dot(graph, model, drawing)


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
def _naming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot write {path}: {error}") from error
    except LimitReached as limit:
        raise LimitReached(f"{path} was not written: {limit}", limit.interrupted) from limit
