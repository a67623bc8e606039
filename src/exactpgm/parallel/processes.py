"""A pool of fresh Python processes on this machine.

Unlike the standard library's, it does not run the user's script again in each process, it replaces
a process that dies, it can be stopped at once, and it does not outlive a parent that is killed.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self

_ATTEMPTS = 3
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ProcessPool:
    """Each of `size` threads hands its calls to a process of its own."""

    def __init__(self, size: int) -> None:
        self._threads = ThreadPoolExecutor(size)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._is_open = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_open = False
            for process in self._processes.values():
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            _end(process)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._threads.submit(self._call, (function, arguments))

    def _call(self, call: tuple[Any, ...]) -> Any:
        for _ in range(_ATTEMPTS):
            process = self._own_process()
            assert process.stdin and process.stdout
            try:
                pickle.dump(call, process.stdin)
                process.stdin.flush()
                result, error = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                _end(process)
                continue
            if error:
                raise error
            return result
        raise BrokenExecutor(f"{_ATTEMPTS} processes in a row died on the same piece of work")

    def _own_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if not self._is_open:
                raise BrokenExecutor("the pool is closed")
            process = self._processes.get(threading.get_ident())
            if process is None or process.returncode is not None:
                process = self._processes[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
                    start_new_session=True,  # Ctrl-C is for the parent to handle
                )
            return process


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


def _serve() -> None:
    """Answer calls from standard input, and exit the moment that the parent's end of it closes."""
    calls: SimpleQueue[Any] = SimpleQueue()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that a library prints may get among the replies.

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = calls.get()
        reply: tuple[Any, Exception | None]
        try:
            reply = function(*arguments), None
        except Exception as error:
            reply = None, error
        with suppress(BrokenPipeError):
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
