"""What a run may spend, and where it reports its progress."""

import ctypes
import gc
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Thread
from typing import Literal, TypeVar

from exactpgm.errors import LimitReached, MemoryRefused
from exactpgm.graphs.graph import Graph
from exactpgm.stage_log import StageLog

# The numbers in one part of the rows. At half a MiB, a step's arrays stay in the cache.
NUMBERS_A_PART = 1 << 16
# A good part of any step is Python's, which runs on one thread at a time.
_MOST_PYTHON_THREADS, _LEAST_NUMBERS_A_THREAD = 4, 1 << 15

T = TypeVar("T")
R = TypeVar("R")


def resident(trim: bool = False) -> int:
    """The bytes that this process holds. glibc keeps what was freed, until it is told to `trim`."""
    if sys.platform == "linux":  # Importing psutil is a tenth of a small run.
        if trim and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
            libc.malloc_trim(0)
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    import psutil

    return int(psutil.Process().memory_info().rss)


def side_by_side(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """This thread works too. The error that is raised is the one that a plain loop would meet."""
    waiting, found, errors = enumerate(items), dict[int, R](), dict[int, BaseException]()

    def serve() -> None:
        for place, item in waiting:
            try:
                found[place] = work(item)
            except BaseException as error:
                errors[place] = error
            if errors:
                return

    others = [Thread(target=copy_context().run, args=[serve]) for _ in range(threads - 1)]
    for other in others:
        other.start()
    serve()
    for other in others:
        other.join()
    if errors:
        raise errors[min(errors)]
    return [found[place] for place in range(len(items))]


@dataclass(frozen=True)
class Progress:
    """The state of a run. `value` belongs to `graph`, and `bound` is proved."""

    phase: str = "starting"
    value: float | None = None
    bound: float | None = None
    graph: Graph | None = None


@dataclass
class Budget:
    """Limits shared by every phase of one run. `deadline` is on the clock of `time.monotonic`.

    `work` is what a proof by score may still do, roughly in nanoseconds. It is counted without a
    clock, so a run that it ends has the same result on any machine.

    `memory` is the most bytes that one step may take, and `ceiling` the most that the process may
    then hold, with all that earlier steps have kept.
    """

    deadline: float = math.inf
    memory: int = 4 << 30
    threads: int = 1
    seed: int = 0
    work: float = math.inf
    ceiling: float = math.inf
    interrupted: bool = False
    progress: Progress = field(default_factory=Progress)
    listeners: list[Callable[[Progress], None]] = field(default_factory=list)
    log: StageLog = field(default_factory=StageLog)

    def seconds_left(self) -> float:
        return 0.0 if self.interrupted else max(0.0, self.deadline - time.monotonic())

    def spent(self) -> bool:
        """Whether to stop now. Every loop asks at least five times a second."""
        return self.seconds_left() <= 0

    def check(self) -> None:
        """Abandon a step that has no partial answer, if the budget is spent."""
        if self.spent():
            cause = "interrupted" if self.interrupted else "the time limit was reached"
            raise LimitReached(f"{cause} while {self.progress.phase}", self.interrupted)

    def spend(self, work: float) -> None:
        self.work = max(0.0, self.work - work)
        self.log.work += work

    def room(self, trim: bool = False) -> int:
        """The bytes that a step which starts now may take."""
        left = self.ceiling - resident(trim) if self.ceiling < math.inf else math.inf
        return int(max(0, min(self.memory, left)))

    def require_memory(self, size: int, purpose: str, advice: str) -> None:
        """Refuse, before allocating them, `size` bytes that the limit does not allow."""
        if size <= self.room():
            return
        gc.collect()  # An earlier search's arrays can be left in cycles.
        if size > (room := self.room(trim=True)):
            raise MemoryRefused(
                f"{purpose} needs about {math.ceil(size / 2**20):,} MiB, and beside what Python "
                f"holds already the memory limit leaves {room >> 20:,} MiB; {advice}"
            )

    def parts(self, rows: int, width: int) -> Iterator[slice]:
        """The rows a few at a time, while the budget lasts. The step has `width` numbers a row.

        A part has `width` rows at least, or adding up square matrices would outweigh making them.
        """
        step = max(width, NUMBERS_A_PART // max(width, 1))
        for start in range(0, rows, step):
            self.check()
            yield slice(start, min(start + step, rows))

    def map(self, work: Callable[[T], R], items: Iterable[T], numbers: int) -> list[R]:
        """`work` on each item, on several threads if it holds enough `numbers` at once to pay.

        It should spend its time in NumPy or C++, and must not depend on the other items' work.
        """
        items = list(items)
        threads = min(self.threads, _MOST_PYTHON_THREADS, len(items))
        if threads > 1 and numbers >= _LEAST_NUMBERS_A_THREAD:
            threads = min(threads, self.room() // (8 * numbers))
        else:
            threads = 1

        def checked(item: T) -> R:
            self.check()
            return work(item)

        return side_by_side(checked, items, threads)

    def share(
        self,
        fraction: float = 1,
        memory: float = 1,
        *,
        most_seconds: float = math.inf,
        work: float | None = None,
        free_work: float = 0,
        passes: Literal["nothing", "phases", "graphs", "everything"] = "phases",
    ) -> "Budget":
        """Fractions of the time and work that are left, and of the memory; or `work` of its own.

        `free_work` comes on top. It is spent last, and is not taken from ours.
        `passes` says how much of its progress is ours too. A search of only some of our graphs
        passes on its phases and graphs, and never its bounds.
        """
        part = _Share(
            time.monotonic() + min(fraction * self.seconds_left(), most_seconds),
            int(memory * self.memory),
            self.threads,
            self.seed,
            (fraction * self.work if work is None else work) + free_work,
            self.ceiling,
            whole=self,
            free_work=free_work,
        )

        def forward(progress: Progress) -> None:
            if passes == "phases":
                self.report(progress.phase)
            else:
                bound = progress.bound if passes == "everything" else None
                self.report(progress.phase, progress.value, bound, progress.graph)

        if passes != "nothing":
            part.listeners, part.log = [forward], self.log
        return part

    def report(
        self,
        phase: str,
        value: float | None = None,
        bound: float | None = None,
        graph: Graph | None = None,
    ) -> None:
        """Tell the listeners. A phase reads after "while"; what is left out stays as it was."""
        self.progress = replace(
            self.progress,
            phase=phase,
            value=self.progress.value if value is None else value,
            bound=self.progress.bound if bound is None else bound,
            graph=graph or self.progress.graph,
        )
        for listener in self.listeners:
            listener(self.progress)


@dataclass
class _Share(Budget):
    whole: Budget = field(default_factory=Budget)
    free_work: float = 0

    def seconds_left(self) -> float:
        seconds = min(super().seconds_left(), self.whole.seconds_left())
        self.interrupted |= self.whole.interrupted
        return seconds

    def spend(self, work: float) -> None:
        own = min(work, max(0.0, self.work - self.free_work)) if self.free_work else work
        self.work = max(0.0, self.work - work)
        self.log.work += work - own
        self.whole.spend(own)
