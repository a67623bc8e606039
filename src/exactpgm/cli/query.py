"""`exactpgm query`."""

import argparse

from exactpgm.api.queries import QueryOptions, query
from exactpgm.cli.arguments import (
    add_data_and_graph,
    add_json_flag,
    add_options,
    keywords_from,
    print_answer,
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_and_graph(parser)
    parser.add_argument("y", metavar="Y", help="the variable to ask about")
    add_json_flag(parser)
    add_options(parser, QueryOptions)


def run(arguments: argparse.Namespace) -> int:
    inputs = arguments.input, arguments.graph, arguments.y
    found = query(*inputs, **keywords_from(arguments, QueryOptions))
    print_answer(found, arguments.json)
    return 0
