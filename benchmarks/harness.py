"""What the benchmarks share: running a command, measuring it and printing a table."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Measured:
    """One whole process. `cpu` is user plus system time, with that of its children."""

    output: str
    errors: str
    status: int
    wall: float
    cpu: float
    peak_mib: float

    @property
    def result(self) -> dict[str, Any]:
        """The JSON that the command printed."""
        if not self.output:
            raise RuntimeError(f"the command ended with status {self.status}: {self.errors}")
        return json.loads(self.output)


def measure(command: Sequence[object], kill_after: float | None = None) -> Measured:
    """Run a command to its end, or kill it after some seconds."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        killer = threading.Timer(kill_after or threading.TIMEOUT_MAX, process.kill)
        killer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            killer.cancel()
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        cpu = usage.ru_utime + usage.ru_stime
        return Measured(output.read(), errors.read(), process.returncode, wall, cpu, peak)


def median_run(run: Callable[[], Measured]) -> Measured:
    """The median by CPU time of five runs, or of as many as begin within three seconds."""
    runs: list[Measured] = []
    while len(runs) < 5 and sum(each.wall for each in runs) < 3:
        runs.append(run())
    return sorted(runs, key=lambda each: each.cpu)[len(runs) // 2]


def exactpgm(*arguments: object) -> Measured:
    """Run the product's command."""
    return measure([sys.executable, "-m", "exactpgm", *arguments])


def learn(source: object, *options: object) -> Measured:
    """Run `exactpgm learn --json`."""
    return exactpgm("learn", source, "--json", *options)


def print_header(*titles: str) -> None:
    """Start a Markdown table."""
    print_row(*titles)
    print_row(*("---" for _ in titles))


def print_row(*cells: object) -> None:
    """Print a row at once, so that a long benchmark shows its progress."""
    shown = (f"{c:.3g}" if isinstance(c, float) and abs(c) < 1000 else str(c) for c in cells)
    print("| " + " | ".join(shown) + " |", flush=True)
