"""`exactpgm simulate`."""

import argparse
from pathlib import Path

import numpy as np

from exactpgm.api.outputs import check_output, write_graph
from exactpgm.errors import InputError
from exactpgm.inference.simulate import random_chain_graph, sample_gaussian
from exactpgm.io.files import check_writable, extension, write_file

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_MOST_NODES, _MOST_CELLS = 2000, 10**8


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nodes", type=int, required=True, metavar="N")
    parser.add_argument("--rows", type=int, default=500, metavar="R", help="(default: 500)")
    parser.add_argument("--degree", type=float, default=2, help="mean edges at a node (default: 2)")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")
    parser.add_argument("-o", "--output", required=True, metavar="DATA", help=".csv, .tsv or .txt")
    parser.add_argument("--graph-out", metavar="GRAPH", help="where to write the true graph")


def run(arguments: argparse.Namespace) -> int:
    _validate(arguments)
    rng = np.random.default_rng(arguments.seed)
    graph = random_chain_graph(arguments.nodes, arguments.degree, rng)
    table = sample_gaussian(graph, arguments.rows, rng)
    separator = _SEPARATORS[extension(arguments.output)]
    lines = [separator.join(f"{value:.6f}" for value in row) for row in table]
    write_file(arguments.output, "\n".join([separator.join(graph.nodes), *lines, ""]))
    if arguments.graph_out:
        write_graph(graph, "lwf", arguments.graph_out)
    return 0


def _validate(arguments: argparse.Namespace) -> None:
    if not 1 <= arguments.nodes <= _MOST_NODES:
        raise InputError(f"--nodes must be from 1 to {_MOST_NODES}")
    if not 1 <= arguments.rows <= _MOST_CELLS // arguments.nodes:
        raise InputError(f"--rows must be from 1 to {_MOST_CELLS // arguments.nodes}")
    for name in ("degree", "seed"):
        if not getattr(arguments, name) >= 0:
            raise InputError(f"--{name} must be 0 or more")
    if extension(arguments.output) not in _SEPARATORS:
        raise InputError(f"cannot write {arguments.output}: use one of {', '.join(_SEPARATORS)}")
    check_writable(arguments.output)
    if arguments.graph_out:
        check_output(arguments.graph_out, "lwf")
        if Path(arguments.graph_out).resolve() == Path(arguments.output).resolve():
            raise InputError(f"{arguments.output} is named by both -o and --graph-out")
