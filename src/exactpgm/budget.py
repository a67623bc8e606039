"""What a run may spend, and where it reports its progress."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph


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
    """

    deadline: float = math.inf
    memory: int = 4 << 30
    threads: int = 1
    seed: int = 0
    work: float = math.inf
    interrupted: bool = False
    progress: Progress = field(default_factory=Progress)
    listeners: list[Callable[[Progress], None]] = field(default_factory=list)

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
        if self.work < math.inf:
            self.work = max(0.0, self.work - work)

    def require_memory(self, size: int, purpose: str, advice: str) -> None:
        """Refuse, before allocating them, `size` bytes that the limit does not allow."""
        if size > self.memory:
            raise LimitReached(
                f"{purpose} needs about {math.ceil(size / 2**20):,} MiB, and beside what Python "
                f"holds already the memory limit leaves {self.memory >> 20:,} MiB; {advice}"
            )

    def share(self, seconds: float = 1, memory: float = 1) -> "Budget":
        """Fractions of the time and work, and of the memory. It passes on only phases."""
        deadline = time.monotonic() + seconds * self.seconds_left()
        part = _Share(
            deadline,
            int(memory * self.memory),
            self.threads,
            self.seed,
            seconds * self.work,
            whole=self,
        )
        part.listeners.append(lambda progress: self.report(progress.phase))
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

    def seconds_left(self) -> float:
        seconds = min(super().seconds_left(), self.whole.seconds_left())
        self.interrupted |= self.whole.interrupted
        return seconds

    def spend(self, work: float) -> None:
        super().spend(work)
        self.whole.spend(work)
