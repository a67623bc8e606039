"""Workers on a Dask cluster. Dask itself runs again what a dead worker had started."""

import asyncio
import pickle
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from exactpgm.budget import Budget
from exactpgm.errors import InputError, import_extra
from exactpgm.options import Options
from exactpgm.parallel.jobs import Order, Record, run_order
from exactpgm.parallel.workers import Workers, WorkersLost

_CONNECT_SECONDS = 5.0
_CENSUS_SECONDS = 0.5
# Dask starts to spill and to pause a worker above this share of its memory.
_USABLE_SHARE = 0.6


class DaskWorkers(Workers):
    def __init__(self, client: Any, memory: int, seed: int) -> None:
        import distributed

        super().__init__(client, 0, memory, seed)
        self.losses += (OSError, distributed.KilledWorker, distributed.client.ClosedClientError)
        self._next_census = 0.0

    def _send(self, job: bytes) -> Any:
        # A task, unlike scattered data, outlives the worker that holds its result.
        return self._executor.submit(bytes, job, pure=False)

    def slots(self) -> int:
        """Workers may join and leave at any time."""
        if self._executor.status in ("closing", "closed"):
            raise WorkersLost(ConnectionError("the scheduler no longer answers"))
        if self._executor.status == "running" and time.monotonic() > self._next_census:
            with suppress(OSError):
                threads = self._executor.nthreads(callback_timeout=_CENSUS_SECONDS)
                self._slots = sum(threads.values())
            self._next_census = time.monotonic() + _CENSUS_SECONDS
        return self._slots if self._executor.status == "running" else 0

    def _start(self, order: Order) -> Future[Record]:
        # As bytes, since Dask takes apart the tuples and dataclasses among a task's arguments.
        task = self._executor.submit(_run_on_worker, self._job, pickle.dumps(order), pure=False)
        return asyncio.run_coroutine_threadsafe(_fetch(task), self._executor.loop.asyncio_loop)


async def _fetch(task: Any) -> Record:
    """Runs in the client's thread: even a finished task's result can be lost, and waited for."""
    try:
        record: Record = await task
        return record
    finally:
        task.release()  # Unlike cancel, it does not wait for a scheduler that may be gone.


@contextmanager
def connected(scheduler: Any, options: Options, budget: Budget) -> Iterator[DaskWorkers]:
    """The workers of the scheduler at an address, or of the user's own client."""
    distributed = import_extra("distributed", "cluster")
    with ExitStack() as stack:
        if isinstance(scheduler, str):
            budget.report("connecting to the scheduler")
            seconds = min(_CONNECT_SECONDS, max(budget.seconds_left(), 0.1))
            try:
                # A Client that failed to connect prints tracebacks, so the address is tried first.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(asyncio.run, _greet(scheduler, seconds)).result()
                client = distributed.Client(scheduler, timeout=seconds, set_as_default=False)
            except (OSError, ValueError, TypeError) as error:
                cause = str(error) or "it does not answer"
                raise InputError(f"--scheduler: cannot reach {scheduler}: {cause}") from error
            stack.callback(_disconnect, client)
        elif isinstance(scheduler, distributed.Client):
            client = scheduler
        else:
            client = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
        yield DaskWorkers(client, options.memory_limit or 0, budget.seed)


async def _greet(address: str, seconds: float) -> None:
    import distributed

    settings = distributed.Security().get_connection_args("client")
    async with asyncio.timeout(seconds), distributed.rpc(address, connection_args=settings) as peer:
        await peer.identity()


def _disconnect(client: Any) -> None:
    with suppress(OSError):
        client.close(timeout=_CENSUS_SECONDS)


def _run_on_worker(job: bytes, pickled_order: bytes) -> Record:
    """Run within the worker's share of memory, and stop if the client cancels or is killed."""
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    limit = worker.memory_manager.memory_limit or distributed.system.MEMORY_LIMIT
    share = int(_USABLE_SHARE * limit / worker.state.nthreads)
    order: Order = pickle.loads(pickled_order)
    order = order._replace(memory=min(share, order.memory or share))
    return run_order(job, order, lambda: bool(task.state == "cancelled"))
