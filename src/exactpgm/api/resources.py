"""Turning the options into a budget on this machine, and Ctrl-C into a request to stop."""

import os
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactpgm.budget import Budget, resident
from exactpgm.data.limits import MAX_VARIABLES, is_wide, too_wide
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Table
from exactpgm.io.sources import Input, read_input
from exactpgm.options import LimitOptions, SeedOptions, ThreadOptions
from exactpgm.stage_log import is_wanted

if TYPE_CHECKING:
    from exactpgm.data.twins import IsNeeded

_MEMORY = Path("/proc/meminfo")
_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By a membership's controllers, which version 2 of cgroups leaves empty: its folder and its file.
_MEMORY_LIMITS = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


@contextmanager
def budget_for(options: LimitOptions, seconds: float | None = None) -> Iterator[Budget]:
    """A budget of the time limit, or of `seconds`, from now. In the block, Ctrl-C spends it."""
    seconds = options.seconds if seconds is None else seconds
    in_use = resident()
    memory = options.memory_limit - in_use if options.memory_limit else 0.8 * _available(in_use)
    budget = Budget(
        deadline=time.monotonic() + seconds,
        memory=max(0, int(memory)),
        threads=ThreadOptions.of(options).threads or _cores(),
        seed=SeedOptions.of(options).seed,
    )
    with _logging(budget), _interruptible(budget):
        yield budget


@contextmanager
def _logging(budget: Budget) -> Iterator[None]:
    log = budget.log
    log.is_on = is_wanted()
    if log.is_on:
        budget.listeners.append(lambda now: log.enter_phase(now.phase, now.value, now.bound))
    try:
        yield
    finally:
        log.end_phase()


@contextmanager
def _interruptible(budget: Budget) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        budget.interrupted = True

    # Python delivers signals to the main thread alone.
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL if earlier is None else earlier)


@contextmanager
def charged_to(budget: Budget) -> Iterator[None]:
    """What the block leaves in memory is taken off the budget, and so is all that is kept later."""
    ceiling = min(budget.ceiling, resident() + budget.memory)
    yield
    budget.ceiling = ceiling
    budget.memory = budget.room(trim=True)


def read_within(
    source: Any,
    options: ReadOptions,
    budget: Budget,
    require_usable: Callable[[Table], None],
    reading: Mapping[str, Any] | None = None,
    may_be_wide: bool = False,
    is_needed: "IsNeeded | None" = None,
) -> Input:
    """The readers count what they hold themselves, so the ceiling comes down only after them."""
    limits = {"seconds": f"{budget.seconds_left():.0f}", "MiB": budget.memory >> 20}
    budget.log.write("limits", limits | {"threads": budget.threads})
    with charged_to(budget):
        evidence = read_input(source, options, budget, require_usable, reading, is_needed)
    if isinstance(evidence, Table) and is_wide(len(evidence.columns)) and not may_be_wide:
        raise too_wide("the table", len(evidence.columns), MAX_VARIABLES, " except for learn")
    budget.report("preparing the data")
    return evidence


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _available(in_use: int) -> int:
    limits = (path.read_text().strip() for path in _limit_files() if path.exists())
    left = [int(limit) - in_use for limit in limits if limit.isdigit()]
    free = re.search(r"MemAvailable: *(\d+) kB", _MEMORY.read_text()) if _MEMORY.exists() else None
    if free:
        return min([int(free[1]) << 10, *left])
    import psutil

    return min([int(psutil.virtual_memory().available), *left])


def _limit_files() -> Iterator[Path]:
    """Those of this process's control group, and of every group around it."""
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in _MEMORY_LIMITS:
            folder, name = _MEMORY_LIMITS[controllers]
            own = Path(group.lstrip("/"))
            yield from (_GROUPS / folder / each / name for each in (own, *own.parents))
