"""The largest tables that are read. Anything larger is refused at once."""

from exactpgm.budget import Budget
from exactpgm.errors import InputError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 100_000
# The columns that are used. Knowledge and covariances take an entry for each pair of them.
MAX_VARIABLES = 5_000
# `learn` can do without those. The search over orders holds twice a place in 16 bits.
MAX_WIDE_VARIABLES = 30_000
MAX_LEVELS = 10_000

# A cell is held as read, as typed, and in sorted order; a row has its line number and sort keys.
_BYTES_A_CELL = 28
_BYTES_A_ROW = 56
MEMORY_ADVICE = "raise --memory-limit, or use fewer rows or columns"


def is_wide(variables: int) -> bool:
    return variables > MAX_VARIABLES


def too_wide(origin: str, variables: int, limit: int, case: str = "") -> InputError:
    return InputError(
        f"{origin} has {variables:,} variables, and the limit is {limit:,}{case}; leave some out, "
        "as with --drop",
        "size",
    )


def require_room(origin: str, rows: int, columns: int, budget: Budget, held: int = 0) -> None:
    """Refuse a table beyond the limits, or beyond the memory left beside `held` bytes."""
    for count, limit, things in (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"):
        if count > limit:
            raise InputError(f"{origin} has {count:,} {things}, and the limit is {limit:,}", "size")
    size = held + rows * (columns * _BYTES_A_CELL + _BYTES_A_ROW)
    budget.require_memory(size, f"reading {origin}", MEMORY_ADVICE)
