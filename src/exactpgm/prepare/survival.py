"""A time to an event, which some rows were not followed long enough to see."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.cells import Cells, RawTable
from exactpgm.data.messages import listed
from exactpgm.data.options import ReadOptions
from exactpgm.data.profiles import FEW_VALUES
from exactpgm.data.table import Column, FollowUp
from exactpgm.data.words import with_numerals_read, with_spellings_merged, without_missing_words
from exactpgm.errors import InputError, Remedy
from exactpgm.remedies import doubt
from exactpgm.spelling import typed

_Array = NDArray[np.float64]
_EVENTS = {"1", "true", "yes", "dead", "death", "died", "deceased", "event", "failed", "relapse"}
_NO_EVENTS = {"0", "false", "no", "alive", "living", "censor", "censored"}
_TIME_NAME = re.compile(r"(?i)(fu|follow.?up|[rdp]fs|os|s|surv|survival|event)?[\W_]?times?|stop")
_EVENT_NAME = re.compile(r"(?i)(fu)?stat(us)?|event|cens(or(ed)?)?|delta|death|died|dead")


class KaplanMeier(NamedTuple):
    """At each distinct time: the weight at risk, the hazard, and the share that outlives it.

    `places` holds the place of each row's time.
    """

    times: _Array
    places: NDArray[np.intp]
    at_risk: _Array
    hazards: _Array
    survival: _Array

    @classmethod
    def of(cls, rows: FollowUp, weights: _Array | None = None) -> "KaplanMeier":
        times, places = np.unique(rows.times, return_inverse=True)
        weights = np.ones(len(places)) if weights is None else weights
        at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
        hazards = np.bincount(places, weights * rows.is_seen) / at_risk
        return cls(times, places, at_risk, hazards, np.cumprod(1 - hazards))


def survival_column(raw: RawTable, options: ReadOptions) -> tuple[Column, str]:
    """The one variable of --survival, and a note on what counts as its event."""
    time, event, *mark = options.time_and_event()
    cells = without_missing_words(raw.column(time, "--survival"), options.na)
    cells = with_numerals_read(cells, options.decimal is not None)[0]
    if (is_wrong := (cells.codes >= 0) | (cells.numbers < 0) | np.isinf(cells.numbers)).any():
        row = int(is_wrong.argmax())
        raise InputError(
            f"{raw.cell(cells, row)}: --survival takes lengths of time, which are numbers and not "
            f"negative, and this is {cells.text(row)[:60]!r}"
        )
    flags = without_missing_words(raw.column(event, "--survival"), options.na)
    texts, which = with_spellings_merged(flags)[0].distinct_texts()
    code = _event_among(raw, flags, texts, time, mark)
    is_known = (which >= 0) & ~np.isnan(cells.numbers)
    rows = FollowUp(np.where(is_known, cells.numbers, np.nan), is_known & (which == code))
    if (events := int(rows.is_seen.sum())) < 2:
        raise InputError(f"{raw.origin}: --survival needs at least 2 events that have a time")
    scores = np.full(len(which), np.nan)
    scores[is_known] = _normal_scores(rows.take(is_known))
    note = (
        f"{time!r} is the time to the event {event}={texts[code]}, which {events:,} rows have; "
        f"{is_known.sum() - events:,} are censored."
    )
    return Column(time, "continuous", scores, follow_up=rows), note


def _event_among(
    raw: RawTable, flags: Cells, texts: list[str], time: str, mark: Sequence[str]
) -> int:
    """Unless it is named: 1 beside 0, or 2 beside 1 as in R, or a word that says so."""
    labels = {f"{n:g}": label for n, label in flags.labels.items()}
    words = [labels.get(text, text) for text in texts]
    if mark:
        if mark[0] not in (*texts, *words):
            raise InputError(f"--survival: {flags.name!r} holds {listed(words)}, not {mark[0]!r}")
        return (texts if mark[0] in texts else words).index(mark[0])
    if len(texts) > FEW_VALUES:
        raise InputError(f"--survival takes a time and then a flag, and {flags.name!r} is no flag")
    is_event = [word.lower() in _EVENTS for word in words]
    if words == ["1", "2"]:
        is_event = [False, True]
    elif len(words) == 2 and not any(is_event):
        is_event = [word.lower() in _NO_EVENTS for word in reversed(words)]
    if sum(is_event) == 1 and len(words) <= 2 and "censored" not in flags.name.lower():
        return is_event.index(True)
    choices: dict[str, Remedy] = {
        f"if {word!r} does": {"survival": f"{time},{flags.name}={text}"}
        for text, word in reversed(list(zip(texts, words, strict=True)))
    }
    cause = f"it is not plain which value of {flags.name!r} marks the event"
    raise doubt("event", raw.origin, cause, choices)


def _normal_scores(rows: FollowUp) -> _Array:
    """The mean of a standard normal variable over the ranks that each row's time may have."""
    from statistics import NormalDist

    curve, normal = KaplanMeier.of(rows), NormalDist()
    shares = np.append(1.0, curve.survival)
    # The integral of z over the top share of a normal distribution is the density at its start.
    tops = np.array([normal.pdf(normal.inv_cdf(s)) if 0 < s < 1 else 0 for s in shares.tolist()])
    before, after = curve.places, curve.places + 1
    integrals = np.where(rows.is_seen, tops[before] - tops[after], tops[after])
    return integrals / np.where(rows.is_seen, shares[before] - shares[after], shares[after])


def censored_times(columns: Sequence[Column], settled: Collection[str]) -> dict[str, str]:
    """The measurements that seem to be times to an event, each with its flag."""
    flags = [c.name for c in columns if 2 <= len(c.levels) <= 3 and _EVENT_NAME.fullmatch(c.name)]
    times = (c for c in columns if not (c.levels or c.follow_up or c.name in settled))
    return {
        column.name: flags[0]
        for column in times
        if flags and _TIME_NAME.fullmatch(column.name) and not (column.values < 0).any()
    }


def notes_on_censored_times(columns: Sequence[Column], settled: Collection[str]) -> list[str]:
    return [
        f"{time!r} stands beside {flag!r}, and is taken only as how long each row was followed. "
        f"For the time to the event, say {typed({'survival': f'{time},{flag}'})}."
        for time, flag in censored_times(columns, settled).items()
    ]
