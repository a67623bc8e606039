"""From what the user hands over to data, local scores or statements."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from exactpgm.budget import Budget
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Covariance, Data, Table
from exactpgm.io.files import extension
from exactpgm.io.formats import extensions_of
from exactpgm.scores.local_scores import LocalScores
from exactpgm.statements.statements import Statements

if TYPE_CHECKING:
    from exactpgm.data.twins import IsNeeded

Input = Data | LocalScores | Statements


def path_of(source: Any) -> str | None:
    """The source as a path, or None if it is an object in memory."""
    return os.fsdecode(source) if isinstance(source, str | os.PathLike) else None


def read_input(
    source: Any,
    options: ReadOptions,
    budget: Budget,
    require_usable: Callable[[Table], None] | None = None,
    reading: Mapping[str, Any] | None = None,
    is_needed: "IsNeeded | None" = None,
) -> Input:
    """Read a file by its extension, or take a frame or an array as a table.

    No series or panel is inferred, and none offered as a remedy, that `require_usable` refuses.
    `reading` is what a result remembers of its table.
    """
    if isinstance(source, Table | Covariance | LocalScores | Statements):
        return source
    budget.report("reading the input")
    path = path_of(source)
    # Each reader is imported only when it is needed: start-up is most of a small run's time.
    if path and extension(path) in extensions_of("scores"):
        from exactpgm.io.score_files import read_scores

        return read_scores(path, budget)
    if path and extension(path) in extensions_of("statements"):
        from exactpgm.io.statement_files import read_facts

        return read_facts(path, budget)
    if options.statements:
        from exactpgm.io.tables.statement_tables import read_statement_table

        return read_statement_table(source, options, budget)
    from exactpgm.io.tables.loading import load_data

    return load_data(source, options, budget, require_usable, reading, is_needed)
