"""The errors that exactpgm raises. All derive from `ExactpgmError`."""

import importlib
from types import ModuleType


class ExactpgmError(Exception):
    """The root of every error that the library raises on purpose."""


class InputError(ExactpgmError, ValueError):
    """The data, a file or an option cannot be used. The message names the cause."""


class KnowledgeError(InputError):
    """No graph obeys the knowledge and the hard statements."""


class CheckError(ExactpgmError):
    """The independent checker rejected an engine's answer: a fault in exactpgm."""


class LimitReached(ExactpgmError):
    """Time or memory ran out, or the user interrupted, in a step that has no partial answer."""

    def __init__(self, message: str, interrupted: bool = False) -> None:
        super().__init__(message)
        self.interrupted = interrupted


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs the package {module}; in exactpgm's folder, run: pip install '.[{extra}]'"
        ) from error
