"""The command that repeats a run."""

import os
import shlex
from collections.abc import Iterator
from typing import Any

from exactpgm.option_values import flag
from exactpgm.results.learnt import Run


def command_for(run: Run) -> str:
    """A shell command, or a Python call if the run was given objects that no command can name."""
    options = run.options.changed()
    values = [item for value in options.values() for item in _items(value)]
    if run.source is None or not all(
        isinstance(v, str | int | float | os.PathLike) for v in values
    ):
        source = "data" if run.source is None else repr(run.source)
        keywords = (f"{name}={value!r}" for name, value in options.items())
        return f"exactpgm.learn({', '.join([source, *keywords])})"
    source = f"./{run.source}" if run.source.startswith("-") else run.source
    return shlex.join(["exactpgm", "learn", source, *_flags(options)])


def _items(value: Any) -> tuple[Any, ...]:
    return value if type(value) is tuple else (value,)


def _flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        for item in _items(value):
            text = str(item).removesuffix(".0") if isinstance(item, float) else str(item)
            if item is True:
                yield flag(name)
            elif text.startswith("-"):
                yield f"{flag(name)}={text}"
            else:
                yield from (flag(name), text)
