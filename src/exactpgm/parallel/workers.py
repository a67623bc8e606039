"""One face for this machine's cores, a Dask cluster and any `concurrent.futures` Executor."""

import pickle
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from exactpgm.budget import Budget
from exactpgm.errors import InputError, LimitReached
from exactpgm.options import Options
from exactpgm.parallel.jobs import Job, Order, Record, abandoned, run_order
from exactpgm.parallel.processes import ProcessPool

_POLL_SECONDS = 0.01
# An interpreter with NumPy and SciPy; and the least that is worth giving it on top of that.
_PROCESS_BYTES = 128 << 20
_LEAST_WORKING_BYTES = 128 << 20


class WorkersLost(LimitReached):
    """The workers can take no more work."""

    def __init__(self, cause: BaseException) -> None:
        super().__init__(f"the workers were lost ({str(cause) or type(cause).__name__})")


class Workers:
    """Calls one job on an Executor, `slots` items at a time, each with `memory` bytes."""

    losses: tuple[type[BaseException], ...] = (BrokenExecutor, CancelledError)

    def __init__(self, executor: Any, slots: int, memory: int, seed: int) -> None:
        self._executor, self._slots = executor, slots
        self._memory, self._seed, self._run = memory, seed, uuid.uuid4().hex
        self._job: Any = None
        self._running: dict[Future[Record], Any] = {}

    def share(self, job: Job) -> None:
        """Set the job that items are submitted to."""
        with self._reporting_losses():
            self._job = self._send(pickle.dumps(job))

    def _send(self, job: bytes) -> Any:
        return job

    def slots(self) -> int:
        return self._slots

    def running(self) -> list[Any]:
        """The items that were submitted, and have not come back."""
        return list(self._running.values())

    def submit(self, item: Any, seconds: float) -> None:
        order = Order(item, seconds, self._memory, self._seed, self._run)
        with self._reporting_losses():
            self._running[self._start(order)] = item

    def _start(self, order: Order) -> Future[Record]:
        future: Future[Record] = self._executor.submit(run_order, self._job, order)
        return future

    def finished(self) -> Iterator[Record]:
        """The records that have come back. With none, it waits a moment."""
        done = [future for future in self._running if future.done()]
        if not done:
            time.sleep(_POLL_SECONDS)
        for future in done:
            del self._running[future]
            with self._reporting_losses():
                record = future.result()
            yield record

    def abandon(self) -> None:
        """Give up the job, and whatever of it is still running."""
        if self._running:
            abandoned.add(self._run)
        for future in self._running:
            future.cancel()
        self._job, self._running, self._run = None, {}, uuid.uuid4().hex

    @contextmanager
    def _reporting_losses(self) -> Iterator[None]:
        try:
            yield
        except self.losses as error:
            raise WorkersLost(error) from error


@contextmanager
def workers_for(options: Options, budget: Budget) -> Iterator[Workers]:
    """The workers that `--scheduler` names, or else this machine's. A user's own stay open."""
    scheduler = options.scheduler
    with ExitStack() as stack:
        if isinstance(scheduler, str) or hasattr(scheduler, "scheduler_info"):
            from exactpgm.parallel.dask_workers import connected

            workers: Workers = stack.enter_context(connected(scheduler, options, budget))
        elif isinstance(scheduler, Executor):
            slots = options.threads or getattr(scheduler, "_max_workers", budget.threads)
            workers = Workers(scheduler, slots, budget.memory // slots, budget.seed)
        elif scheduler is None:
            workers = _local(stack, budget)
        else:
            raise InputError(
                "--scheduler must be an address, a Dask client or an Executor, "
                f"not {type(scheduler).__name__}"
            )
        stack.callback(workers.abandon)
        yield workers


def _local(stack: ExitStack, budget: Budget) -> Workers:
    slots = min(budget.threads, budget.memory // (_PROCESS_BYTES + _LEAST_WORKING_BYTES))
    if slots <= 1:
        return Workers(stack.enter_context(ThreadPoolExecutor(1)), 1, budget.memory, budget.seed)
    memory = budget.memory // slots - _PROCESS_BYTES
    return Workers(stack.enter_context(ProcessPool(slots)), slots, memory, budget.seed)
