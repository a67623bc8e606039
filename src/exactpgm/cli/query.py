"""`exactpgm query`."""

import argparse

from exactpgm.api.queries import query
from exactpgm.cli.arguments import (
    add_data_and_graph,
    add_json_flag,
    add_options,
    keywords_from,
    print_answer,
)

_OPTIONS = ("model", "objective", "input", "knowledge", "time_limit", "memory_limit", "seed")


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_and_graph(parser)
    parser.add_argument("y", metavar="Y", help="the variable to ask about")
    for name, text in (("given", "an observed value"), ("do", "a value that is set from outside")):
        parser.add_argument(f"--{name}", action="append", metavar="COL=VALUE", help=text)
    add_json_flag(parser)
    add_options(parser, _OPTIONS)


def run(arguments: argparse.Namespace) -> int:
    inputs = arguments.input, arguments.graph, arguments.y
    found = query(*inputs, given=arguments.given, do=arguments.do, **keywords_from(arguments))
    print_answer(found, arguments.json)
    return 0
