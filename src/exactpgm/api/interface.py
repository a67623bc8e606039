"""What makes a function public: typed keywords from the declared options, and Python's spelling."""

import inspect
import os
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import Field, fields, is_dataclass, replace
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from exactpgm.errors import ExactpgmError, InputError
from exactpgm.option_values import Declared, declared_options
from exactpgm.spelling import speaking_to, spelt

P = ParamSpec("P")
Taken = TypeVar("Taken", bound=Declared)
R = TypeVar("R")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")


def log_note(note: str) -> None:
    import logging

    logging.getLogger("exactpgm").warning("note: %s", spelt(note))


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function's errors, and its result's `notes`, name keywords where they named flags."""
    parameters = tuple(inspect.signature(function).parameters)

    @wraps(function)
    def called(*arguments: P.args, **keywords: P.kwargs) -> R:
        with speaking_to(parameters=parameters, own_texts=_texts([*arguments, *keywords.values()])):
            try:
                result: Any = function(*arguments, **keywords)
            except ExactpgmError as error:
                error.args = (spelt(str(error)),)
                raise
            notes = getattr(result, "notes", ()) if is_dataclass(result) else ()
            if (respelt := tuple(map(spelt, notes))) != tuple(notes):
                result = replace(result, notes=respelt)
        return result  # type: ignore[no-any-return]

    return called


class takes(Generic[P, Taken]):
    """Make a function `public`, with a keyword for each field of a class of options.

    The function's last parameter receives the validated options. Any other keyword is refused, and
    the options' help is added to the docstring.
    """

    def __init__(self, declared: Callable[P, Taken]) -> None:
        self._declared: Any = declared

    @overload
    def __call__(self, function: Callable[[A, Taken], R]) -> Callable[Concatenate[A, P], R]: ...
    @overload
    def __call__(
        self, function: Callable[[A, B, Taken], R]
    ) -> Callable[Concatenate[A, B, P], R]: ...
    @overload
    def __call__(
        self, function: Callable[[A, B, C, Taken], R]
    ) -> Callable[Concatenate[A, B, C, P], R]: ...
    @overload
    def __call__(
        self, function: Callable[[A, B, C, D, Taken], R]
    ) -> Callable[Concatenate[A, B, C, D, P], R]: ...

    def __call__(self, function: Callable[..., R]) -> Callable[..., R]:
        own = inspect.signature(function)
        leading = list(own.parameters.values())[:-1]
        options = sorted(fields(self._declared), key=lambda each: not _by_position(each))
        signature = own.replace(parameters=[*leading, *map(_parameter, options)])

        @wraps(function)
        def called(*arguments: Any, **keywords: Any) -> R:
            unknown = {
                name: keywords[name] for name in keywords if name not in signature.parameters
            }
            for name in sorted(unknown.keys() & declared_options().keys()):
                raise InputError(f"{function.__name__} does not take `{name}`: it has no effect")
            if unknown:
                self._declared(**unknown)  # Refuses them, and suggests the nearest.
            given = signature.bind(*arguments, **keywords).arguments
            return function(*[given.pop(each.name) for each in leading], self._declared(**given))

        called.__signature__ = signature  # type: ignore[attr-defined]
        called.__doc__ = "\n".join(
            [inspect.getdoc(function) or "", "", "Other Parameters", "-" * 16, *map(_help, options)]
        )
        return public(called)


def _by_position(option: Field[Any]) -> bool:
    return bool(option.metadata["group"] == "arguments")


def _parameter(option: Field[Any]) -> inspect.Parameter:
    kinds = inspect.Parameter
    kind = kinds.POSITIONAL_OR_KEYWORD if _by_position(option) else kinds.KEYWORD_ONLY
    return inspect.Parameter(option.name, kind, default=option.default, annotation=option.type)


def _help(option: Field[Any]) -> str:
    values, text = option.metadata["values"], spelt(option.metadata["help"])
    return f"{option.name} : {values.expected}\n{textwrap.indent(text, '    ')}"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.fsdecode(value)
    elif type(value) in (list, tuple):
        for item in value:
            yield from _texts(item)
