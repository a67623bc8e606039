"""Draw a graph, or convert it to another tool's format."""

import argparse

from exactpgm.api.exchange import shown_graph
from exactpgm.api.given_graphs import given_graph, saved_graph
from exactpgm.api.outputs import Writing, check_output, whole_class, write_graph, write_result
from exactpgm.cli.arguments import add_groups_flag, groups_from, print_note
from exactpgm.errors import InputError
from exactpgm.io.graphs.graph_files import read_interventions
from exactpgm.models.equivalence import representative
from exactpgm.models.model import ModelName
from exactpgm.models.registry import MODELS
from exactpgm.models.validity import model_for, require_valid
from exactpgm.results.learnt import Learnt


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help="a result, or a graph in any format")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        action="append",
        required=True,
        help="where to write; repeatable; the extension names the format",
    )
    parser.add_argument(
        "--model", choices=list(MODELS), help="the kind of graph, if the file does not say"
    )
    parser.add_argument(
        "--show",
        choices=("graph", "class"),
        help="one graph or its equivalence class (default: what a result states)",
    )
    add_groups_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    for path in arguments.output:
        check_output(path, None, [arguments.graph])
    saved = saved_graph(arguments.graph)
    writing = Writing(groups=groups_from(arguments), on_note=print_note)
    result = saved if isinstance(saved, Learnt) else None
    if result and arguments.show is None:
        _model(result.model, arguments)
        for path in arguments.output:
            write_result(result, path, writing)
        return 0
    graph, stated = (
        given_graph(arguments.graph, arguments.model)
        if arguments.show
        else shown_graph(arguments.graph)
    )
    model = _model(stated, arguments) or model_for(graph)
    if arguments.show == "class":
        require_valid(graph, model, arguments.graph)
        targets = read_interventions(arguments.graph)
        graph = whole_class(result) if result else representative(graph, model, targets)
    for path in arguments.output:
        write_graph(graph, model, path, None, writing, result.restrictions if result else None)
    return 0


def _model(stated: ModelName | None, arguments: argparse.Namespace) -> ModelName | None:
    chosen: ModelName | None = arguments.model
    if stated and chosen and stated != chosen:
        raise InputError(f"{arguments.graph} has the model {stated}, not {chosen}")
    return stated or chosen
