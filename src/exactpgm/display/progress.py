"""One line on a terminal that shows the phase, the best value, the bound and the gap."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from exactpgm.budget import Budget, Progress
from exactpgm.display.wording import number

_QUIET_SECONDS, _REFRESH_SECONDS = 0.3, 0.1
_ERASE_LINE = "\x1b[K"


def progress_line(progress: Progress, seconds: float) -> str:
    parts = [f"{seconds:.0f} s", progress.phase]
    if progress.value is not None:
        parts.append(f"best {number(round(progress.value, 2))}")
    if progress.bound is not None:
        parts.append(f"bound {number(round(progress.bound, 2))}")
    if progress.value is not None and progress.bound is not None:
        parts.append(f"gap {number(round(abs(progress.value - progress.bound), 2))}")
    return "  ".join(parts)


@contextmanager
def showing_progress(budget: Budget) -> Iterator[None]:
    """Keep the line up to date within the block, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    started = time.monotonic()
    due = started + _QUIET_SECONDS

    def refresh(progress: Progress) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + _REFRESH_SECONDS
            line = progress_line(progress, now - started)[: shutil.get_terminal_size().columns - 1]
            # The cursor goes back to the margin, so that a note can take the line's place.
            print(_ERASE_LINE + line, end="\r", file=sys.stderr, flush=True)

    budget.listeners.append(refresh)
    try:
        yield
    finally:
        budget.listeners.remove(refresh)
        erase_progress()


def erase_progress() -> None:
    if sys.stderr.isatty():
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
