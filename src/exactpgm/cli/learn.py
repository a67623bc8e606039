"""`exactpgm learn`."""

import argparse
import time
from pathlib import Path

from exactpgm.api.learning import Learning, files_read
from exactpgm.api.outputs import Writing, check_contents, check_output, write_result
from exactpgm.api.resources import budget_for
from exactpgm.api.result import Result
from exactpgm.api.task import Task
from exactpgm.cli.arguments import (
    add_groups_flag,
    add_json_flag,
    add_options,
    add_outputs_flag,
    groups_from,
    keywords_from,
    print_note,
)
from exactpgm.cli.main import INTERRUPTED, NO_GRAPH
from exactpgm.display.progress import showing_progress
from exactpgm.errors import ExactpgmError, InputError, LimitReached
from exactpgm.io.files import extension, removing_last
from exactpgm.io.formats import needs_layout
from exactpgm.io.graphs.result_json import format_result
from exactpgm.options import Options

# The share of the time limit that the search leaves for pictures, and the most seconds.
_KEPT_SHARE, _MOST_KEPT = 0.1, 30
_SECONDS_PAST_A_LIMIT = 0.5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="a table, local scores or statements")
    add_json_flag(parser)
    add_outputs_flag(
        parser, "also write the result, in the format of the extension (.json .svg .html ...)"
    )
    add_groups_flag(parser)
    add_options(parser)


@removing_last()
def run(arguments: argparse.Namespace) -> int:
    options = Options(**keywords_from(arguments))
    groups = groups_from(arguments)
    # Pictures and reports would hold up the search. They come last.
    slow = [path for path in arguments.output if needs_layout(path)]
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
            check_contents(path, task.nodes, task.data, groups)

    def checkpoint(so_far: Result) -> None:
        if so_far.graph:
            _write(so_far, quick, Writing(budget, groups))

    with budget_for(options) as budget:
        deadline = budget.deadline
        budget.deadline -= min(_KEPT_SHARE * options.seconds, _MOST_KEPT) * bool(slow)
        with showing_progress(budget):
            result = Learning(
                arguments.input,
                options,
                budget,
                on_note=print_note,
                on_task=check_outputs,
                on_checkpoint=checkpoint if quick else None,
            ).run()
        # A new budget has the memory that is left now, and waits for another Ctrl-C.
        with budget_for(options) as rest:
            soon = time.monotonic() + _SECONDS_PAST_A_LIMIT
            rest.deadline = soon if budget.interrupted else max(soon, deadline)
            writing = Writing(rest, groups, print_note)
            # A file that cannot be written loses no other, and a closed pipe loses none.
            failures = _write(result, quick, writing)
            try:
                print(format_result(result).rstrip() if arguments.json else result, flush=True)
            finally:
                failures += _write(result, slow, writing)
    is_interrupted = budget.interrupted or rest.interrupted
    if failures:
        message = "; ".join(map(str, failures))
        if any(isinstance(failure, InputError) for failure in failures):
            raise InputError(message)
        raise LimitReached(message, is_interrupted)
    return INTERRUPTED if is_interrupted else 0 if result.graph else NO_GRAPH


def _write(result: Result, paths: list[str], writing: Writing) -> list[ExactpgmError]:
    """What could not be written, and why. A result with no graph replaces no earlier file."""
    failures: list[ExactpgmError] = []
    for path in paths:
        if not result.graph and (extension(path) != ".json" or Path(path).exists()):
            print_note(f"there is no graph, so {path} was not written")
            continue
        try:
            write_result(result, path, writing)
        except (InputError, LimitReached) as error:
            failures.append(error)
    return failures
