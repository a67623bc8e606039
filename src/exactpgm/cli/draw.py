"""Draw a graph, or convert it to another tool's format."""

import argparse

from exactpgm.api.outputs import check_output, write_graph, write_result
from exactpgm.errors import InputError
from exactpgm.io.graphs.graph_files import read_graph, read_interventions, read_saved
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
        help="one graph or its equivalence class (default: the class in a picture of a result)",
    )


def run(arguments: argparse.Namespace) -> int:
    for path in arguments.output:
        check_output(path, None, [arguments.graph])
    saved = read_saved(arguments.graph)
    if arguments.show is not None:
        saved = read_graph(arguments.graph)
    if isinstance(saved, Learnt):
        _model(saved.model, arguments)
        for path in arguments.output:
            write_result(saved, path)
        return 0
    graph, stated = saved
    model = _model(stated, arguments) or model_for(graph)
    if arguments.show == "class":
        require_valid(graph, model, arguments.graph)
        graph = representative(graph, model, read_interventions(arguments.graph))
    for path in arguments.output:
        write_graph(graph, model, path)
    return 0


def _model(stated: ModelName | None, arguments: argparse.Namespace) -> ModelName | None:
    chosen: ModelName | None = arguments.model
    if stated and chosen and stated != chosen:
        raise InputError(f"{arguments.graph} has the model {stated}, not {chosen}")
    return stated or chosen
