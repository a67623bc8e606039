"""Turning the options into a budget on this machine, and signals into a request to stop."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from exactpgm.budget import Budget
from exactpgm.options import LimitOptions, SeedOptions, ThreadOptions

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By a membership's controllers, which version 2 of cgroups leaves empty: its folder and its file.
_MEMORY_LIMITS = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


@contextmanager
def budget_for(options: LimitOptions) -> Iterator[Budget]:
    """A budget that starts now. Within the block, Ctrl-C and SIGTERM spend it."""
    in_use = psutil.Process().memory_info().rss
    memory = options.memory_limit - in_use if options.memory_limit else 0.8 * _available(in_use)
    budget = Budget(
        deadline=time.monotonic() + options.seconds,
        memory=max(0, int(memory)),
        threads=ThreadOptions.of(options).threads or _cores(),
        seed=SeedOptions.of(options).seed,
    )

    def interrupt(*_: object) -> None:
        budget.interrupted = True

    # Python delivers signals to the main thread alone.
    on_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    earlier = {number: signal.signal(number, interrupt) for number in signals}
    try:
        yield budget
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler or signal.SIG_DFL)


@contextmanager
def charged_to(budget: Budget) -> Iterator[None]:
    """What the block leaves in memory, such as a table, is taken off the budget."""
    before = psutil.Process().memory_info().rss
    yield
    budget.memory = max(0, budget.memory - max(0, psutil.Process().memory_info().rss - before))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _available(in_use: int) -> int:
    limits = (path.read_text().strip() for path in _limit_files() if path.exists())
    left = [int(limit) - in_use for limit in limits if limit.isdigit()]
    return min([int(psutil.virtual_memory().available), *left])


def _limit_files() -> Iterator[Path]:
    """Those of this process's control group, and of every group around it."""
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in _MEMORY_LIMITS:
            folder, name = _MEMORY_LIMITS[controllers]
            own = Path(group.lstrip("/"))
            yield from (_GROUPS / folder / each / name for each in (own, *own.parents))
