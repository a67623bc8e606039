"""`exactpgm learn`."""

import argparse
from pathlib import Path

from exactpgm.cli.arguments import add_json_flag, add_options, keywords_from, print_note
from exactpgm.cli.main import INTERRUPTED, NO_GRAPH
from exactpgm.display.progress import showing_progress
from exactpgm.errors import InputError
from exactpgm.formats.files import extension
from exactpgm.formats.result_json import format_result
from exactpgm.learning import Learning, files_read
from exactpgm.options import Options
from exactpgm.outputs import check_output, write_result
from exactpgm.resources import budget_for
from exactpgm.result import Result


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="a table, local scores or statements")
    add_json_flag(parser)
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help="also write the result, in the format of the extension (.json .svg .html ...)",
    )
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options = Options(**keywords_from(arguments))
    outputs: list[str] = arguments.output
    for path in outputs:
        check_output(path, options.model, files_read(arguments.input, options))
        if options.emit and Path(path).resolve() == Path(options.emit).resolve():
            raise InputError(f"{path} is named by both -o and --emit")

    def checkpoint(so_far: Result) -> None:
        if so_far.graph:
            # A report weighs every edge, which would hold up the search.
            _write(so_far, [path for path in outputs if extension(path) != ".html"])

    with budget_for(options) as budget:
        with showing_progress(budget):
            on_checkpoint = checkpoint if outputs else None
            result = Learning(arguments.input, options, budget, print_note, on_checkpoint).run()
        # Files come first, so that a closed pipe loses none. One that fails loses no other.
        failures = _write(result, outputs) if result.graph else []
        print(format_result(result).rstrip() if arguments.json else result)
    if failures:
        raise InputError("; ".join(failures))
    return INTERRUPTED if result.interrupted else 0 if result.graph else NO_GRAPH


def _write(result: Result, paths: list[str]) -> list[str]:
    failures = []
    for path in paths:
        try:
            write_result(result, path)
        except InputError as error:
            failures.append(str(error))
    return failures
