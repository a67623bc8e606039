"""`exactpgm learn`."""

import argparse
from pathlib import Path

from exactpgm.api.learning import Learning, files_read
from exactpgm.api.outputs import check_contents, check_output, write_result
from exactpgm.api.resources import budget_for
from exactpgm.api.result import Result
from exactpgm.api.task import Task
from exactpgm.cli.arguments import (
    add_json_flag,
    add_options,
    add_outputs_flag,
    keywords_from,
    print_note,
)
from exactpgm.cli.main import INTERRUPTED, NO_GRAPH
from exactpgm.display.progress import showing_progress
from exactpgm.errors import InputError
from exactpgm.io.files import extension, removing_last
from exactpgm.io.formats import is_drawn
from exactpgm.io.graphs.result_json import format_result
from exactpgm.options import Options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="a table, local scores or statements")
    add_json_flag(parser)
    add_outputs_flag(
        parser, "also write the result, in the format of the extension (.json .svg .html ...)"
    )
    add_options(parser)


@removing_last()
def run(arguments: argparse.Namespace) -> int:
    options = Options(**keywords_from(arguments))
    # Pictures and reports weigh every edge, which would hold up the search. They come last.
    slow = [path for path in arguments.output if is_drawn(path)]
    quick = [path for path in arguments.output if path not in slow]
    taken = [
        *files_read(arguments.input, options),
        *filter(None, [options.emit, options.certificate]),
    ]
    for path in arguments.output:
        check_output(path, options.model, taken)

    def check_outputs(task: Task) -> None:
        for path in arguments.output:
            check_output(path, task.model)
            check_contents(path, task.nodes, task.data)

    def checkpoint(so_far: Result) -> None:
        if so_far.graph:
            _write(so_far, quick)

    with budget_for(options) as budget, showing_progress(budget):
        result = Learning(
            arguments.input,
            options,
            budget,
            on_note=print_note,
            on_task=check_outputs,
            on_checkpoint=checkpoint if quick else None,
        ).run()
        # A file that cannot be written loses no other, and a closed pipe loses none.
        failures = _write(result, quick)
    try:
        print(format_result(result).rstrip() if arguments.json else result, flush=True)
    finally:
        failures += _write(result, slow)
    if failures:
        raise InputError("; ".join(failures))
    return INTERRUPTED if result.interrupted else 0 if result.graph else NO_GRAPH


def _write(result: Result, paths: list[str]) -> list[str]:
    """What could not be written, and why. A result with no graph replaces no earlier file."""
    failures = []
    for path in paths:
        if not result.graph and (extension(path) != ".json" or Path(path).exists()):
            print_note(f"there is no graph, so {path} was not written")
            continue
        try:
            write_result(result, path)
        except InputError as error:
            failures.append(str(error))
    return failures
