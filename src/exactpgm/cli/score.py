"""`exactpgm score`."""

import argparse
import json
from dataclasses import asdict

from exactpgm.api.evaluation import score
from exactpgm.cli.arguments import add_json_flag, add_options, keywords_from, print_note
from exactpgm.options import ProblemOptions
from exactpgm.results.learnt import FORMAT_VERSION


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="a table, local scores or statements")
    parser.add_argument("graph", metavar="GRAPH", help="a result file or a graph file")
    add_json_flag(parser)
    add_options(parser, ProblemOptions)


def run(arguments: argparse.Namespace) -> int:
    evaluation = score(arguments.input, arguments.graph, **keywords_from(arguments))
    for note in evaluation.notes:
        print_note(note)
    if arguments.json:
        print(json.dumps({"format": FORMAT_VERSION, **asdict(evaluation)}))
    else:
        print(evaluation)
    return 0
