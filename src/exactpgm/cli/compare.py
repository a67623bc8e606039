"""`exactpgm compare`."""

import argparse
import json

from exactpgm.cli.arguments import add_json_flag, add_options, keywords_from
from exactpgm.io.graphs.graph_files import read_graph
from exactpgm.models.compare import Agreement, Comparison, compare
from exactpgm.models.validity import require_valid
from exactpgm.options import Options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", metavar="REFERENCE", help="the graph that is taken as true")
    parser.add_argument("learnt", metavar="LEARNT", help="the graph to judge against it")
    add_json_flag(parser)
    add_options(parser, only=["model", "seed"])


def run(arguments: argparse.Namespace) -> int:
    options = Options(**keywords_from(arguments))
    reference, model = read_graph(arguments.reference)
    learnt, learnt_model = read_graph(arguments.learnt)
    model = options.model or model or "lwf"
    learnt_model = options.model or learnt_model or "lwf"
    require_valid(reference, model, arguments.reference)
    require_valid(learnt, learnt_model, arguments.learnt)
    comparison = compare(reference, learnt, model, learnt_model, options.seed)
    if arguments.json:
        print(json.dumps(comparison.to_dict()))
    else:
        print(f"{arguments.learnt} against the reference {arguments.reference}")
        print(_describe(comparison))
    return 0


def _describe(comparison: Comparison) -> str:
    rates = comparison.rates
    basis = "a sample of" if rates.estimated else "all"
    same = " (the same class)" if comparison.distance == 0 else ""
    return (
        f"Distance     {comparison.distance}{same}\n"
        f"Adjacencies  {_describe_agreement(comparison.adjacencies)}\n"
        f"Arrows       {_describe_agreement(comparison.arrows)}\n"
        f"Dependences  true positive rate {_share(rates.true_positive_rate)}, "
        f"false positive rate {_share(rates.false_positive_rate)} "
        f"(over {basis} {rates.statements:,} statements)"
    )


def _describe_agreement(counts: Agreement) -> str:
    return (
        f"precision {_share(counts.precision)}, recall {_share(counts.recall)} "
        f"({counts.shared} shared, {counts.extra} extra, {counts.missing} missing)"
    )


def _share(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
