"""`exactpgm effect`."""

import argparse

from exactpgm.api.effects import effect
from exactpgm.cli.arguments import (
    add_data_and_graph,
    add_json_flag,
    add_options,
    keywords_from,
    print_answer,
)

_OPTIONS = ("model", "objective", "input", "knowledge", "evidence", "time_limit", "memory_limit")


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_and_graph(parser)
    parser.add_argument("x", metavar="X", help="the variable that is set")
    parser.add_argument("y", metavar="Y", help="the outcome")
    parser.add_argument(
        "--resamples", metavar="B", help="also give an interval that learns the graph B times again"
    )
    add_json_flag(parser)
    add_options(parser, (*_OPTIONS, "threads", "seed"))


def run(arguments: argparse.Namespace) -> int:
    inputs = arguments.input, arguments.graph, arguments.x, arguments.y
    found = effect(*inputs, resamples=arguments.resamples, **keywords_from(arguments))
    print_answer(found, arguments.json)
    return 0
