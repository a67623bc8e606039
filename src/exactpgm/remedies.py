"""Doubts about an input, and the options that settle them.

Code that meets a doubt raises it with its choices. `settled` takes the plain ones. For the others
it tries each choice through to the end, so that one refusal names all that the user must add.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, TypeVar

from exactpgm.errors import InputError, LimitReached, Remedy
from exactpgm.option_values import Declared
from exactpgm.spelling import typed

T = TypeVar("T")
Options = TypeVar("Options", bound=Declared)
_MOST_SHOWN = 12


class Doubt(InputError):
    """`choices` are options to add, the likeliest first. None has been tried yet.

    With a `note`, the first is taken unasked, unless it fails or what it gives is not `sound`.
    """

    choices: Sequence[Remedy] = ()
    note = ""
    sound: Callable[[Any], bool] | None = None


def doubt(
    code: str,
    place: str,
    cause: str,
    choices: Mapping[str, Remedy],
    plain: str = "",
    sound: Callable[[Any], bool] | None = None,
) -> Doubt:
    """`choices` are keyed by their meaning. `plain` says what the first does, if it is plain."""
    advice = [f"{typed(choice)} {meaning}".rstrip() for meaning, choice in choices.items()]
    error = Doubt(f"{place}: {cause}. Say {'; or '.join(advice)}", code)
    error.choices, error.sound = list(choices.values()), sound
    if plain:
        other = f" Say {advice[-1]}." if len(advice) > 1 else ""
        error.note = f"{cause[0].upper()}{cause[1:]}, so {plain}.{other}"
    return error


def raise_together(doubts: Sequence[Doubt]) -> None:
    """Raise doubts that do not depend on each other as one, so that one more try settles all."""
    if len(doubts) > 1:
        error = Doubt(_in_lines(doubts), doubts[0].code)
        first, last = (reduce(_joined, (each.choices[n] for each in doubts)) for n in (0, -1))
        error.choices = [first] if first == last else [first, last]
        raise error
    if doubts:
        raise doubts[0]


def settled(attempt: Callable[[Options], T], options: Options) -> tuple[T, list[str]]:
    """What `attempt` gives once the plain doubts are settled, and a note on each of those."""
    try:
        return _plainly(attempt, options)
    except Doubt as error:
        first = error.with_traceback(None)
    tried = [_completed(attempt, options, choice) for choice in first.choices]
    remedies = [remedy for remedy, _ in tried if remedy]
    message = _in_lines([first, *next((met for remedy, met in tried if remedy), tried[0][1])])
    if remedies and (remedies[0] != first.choices[0] or "\n" in message):
        message += f"\nTo go on, add: {typed(remedies[0])}"
        whole = [own for own in remedies if "drop" not in own]
        if whole and "drop" in remedies[0]:
            message += f"\nOr, to keep every column: {typed(whole[0])}"
    refusal = InputError(message, first.code)
    # A keyword replaces the caller's own, so it repeats the values that those had.
    refusal.remedies = [_with_own_values(options, remedy) for remedy in remedies]
    raise refusal


def _plainly(attempt: Callable[[Options], T], options: Options) -> tuple[T, list[str]]:
    try:
        return attempt(options), []
    except Doubt as error:
        met = error.with_traceback(None)  # The frames would keep their copies of the table.
    if met.note and (further := added(options, met.choices[0])) != options:
        try:
            value, notes = _plainly(attempt, further)
        except InputError as error:
            if len(met.choices) == 1:
                if not isinstance(error, Doubt):
                    error.args = (f"{error.args[0]}\n{met.note}",)
                raise
        else:
            if met.sound is None or met.sound(value):
                return value, [met.note, *notes]
    raise met


def _completed(
    attempt: Callable[[Options], Any], options: Options, remedy: Remedy
) -> tuple[Remedy | None, list[InputError]]:
    """The remedy with all else that it takes to succeed, if it can; and the errors on the way."""
    try:
        _plainly(attempt, added(options, remedy))
    except InputError as error:
        met = error.with_traceback(None)
    except LimitReached as limit:
        if limit.interrupted:
            raise
        return None, []
    else:
        return remedy, []
    for choice in met.choices if isinstance(met, Doubt) else ():
        # A choice never undoes an earlier one, so the tries come to an end.
        undoes = any(name in remedy and not isinstance(v, list) for name, v in choice.items())
        if not undoes and (longer := _joined(remedy, choice)) != remedy:
            whole, later = _completed(attempt, options, longer)
            if whole:
                return whole, [met, *later]
    return None, [met]


def _joined(first: Mapping[str, Any], second: Mapping[str, Any]) -> Remedy:
    joined = {**first, **second}
    for name, values in second.items():
        if isinstance(values, list):
            joined[name] = list(dict.fromkeys([*first.get(name, ()), *values]))
    return joined


def _with_own_values(options: Declared, remedy: Mapping[str, Any]) -> Remedy:
    return _joined({name: getattr(options, name) for name in remedy}, remedy)


def added(options: Options, remedy: Mapping[str, Any]) -> Options:
    return replace(options, **_with_own_values(options, remedy))


def _in_lines(errors: Iterable[InputError]) -> str:
    lines = list(dict.fromkeys(map(str, errors)))
    rest = [f"There are {len(lines) - _MOST_SHOWN:,} more doubts."] * (len(lines) > _MOST_SHOWN)
    return "\n".join([*lines[:_MOST_SHOWN], *rest])
