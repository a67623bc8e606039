"""A cap for each run, and a file that keeps each run's result as soon as it ends."""

import argparse
import json
from pathlib import Path
from typing import Any

KEPT = ("objective", "status", "value", "bound", "seconds", "statistics")


def add_record_options(parser: argparse.ArgumentParser, cap: float) -> None:
    parser.add_argument("--cap", type=float, default=cap, help="seconds for each run")
    parser.add_argument("--save", type=Path, help="append each run to this file, as a line of JSON")


def record(arguments: argparse.Namespace, setting: dict[str, Any], result: dict[str, Any]) -> None:
    if arguments.save:
        line = {**setting, "cap": arguments.cap, **{k: result[k] for k in KEPT if k in result}}
        with arguments.save.open("a") as stream:
            print(json.dumps(line), file=stream)
