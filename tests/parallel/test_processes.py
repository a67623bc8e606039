import os
import signal
import time
from concurrent.futures import BrokenExecutor

import psutil
import pytest

from exactpgm.parallel.processes import ProcessPool


def test_dead_process_is_replaced():
    """Work goes on after a process is killed, and errors come back as they were raised."""
    with ProcessPool(1) as pool:
        first = pool.submit(os.getpid).result()
        os.kill(first, signal.SIGKILL)
        assert pool.submit(os.getpid).result() not in (first, os.getpid())
        with pytest.raises(ValueError, match="invalid literal"):
            pool.submit(int, "x").result()


def test_deadly_work():
    """Work that kills every process is given up."""
    with ProcessPool(1) as pool, pytest.raises(BrokenExecutor):
        pool.submit(os._exit, 1).result()


def test_leaving_stops_the_work():
    """No process outlives the pool, even a busy one."""
    with ProcessPool(1) as pool:
        worker = pool.submit(os.getpid).result()
        pool.submit(time.sleep, 3600)
    assert not psutil.pid_exists(worker)
