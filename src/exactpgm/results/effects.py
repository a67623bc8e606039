"""What `effect` found, and its JSON form."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from exactpgm.graphs.graph import Pair
from exactpgm.results.learnt import FORMAT_VERSION, plain


class Contrast(NamedTuple):
    """The cause's two levels, and the outcome's level whose probability changes, if any."""

    start: str | None
    end: str | None
    outcome: str | None


class Effect(NamedTuple):
    """One answer, with its 95% interval. It holds if the open `directions` are as listed."""

    contrast: Contrast
    estimate: float
    low: float
    high: float
    error: float
    adjust_for: tuple[str, ...]
    has_path: bool
    directions: tuple[Pair, ...]
    group: str | None = None
    robustness: float | None = None


class Span(NamedTuple):
    """The interval that holds in all the cases."""

    contrast: Contrast
    low: float
    high: float
    group: str | None = None


class CurvePoint(NamedTuple):
    """The outcome's mean with the cause set to x, and its 95% interval."""

    x: float
    mean: float
    low: float
    high: float


class RelearntInterval(NamedTuple):
    """A 95% interval over resamples, from each of which the graph was learnt again."""

    contrast: Contrast
    low: float
    high: float
    resamples: int


@dataclass(frozen=True)
class EffectsFound:
    """docs/reference/answers.md describes each field."""

    cause: str
    outcome: str
    identified: bool
    effects: tuple[Effect, ...]
    settled_by: tuple[Pair, ...]
    through_lines: bool
    relearnt: tuple[RelearntInterval, ...] = ()
    notes: tuple[str, ...] = ()
    allows_hidden_causes: bool = False
    overall: tuple[Span, ...] = ()
    outcome_seems_first: bool = False
    scale: str = "difference"
    by: str | None = None
    by_p_value: float | None = None
    curve: tuple[CurvePoint, ...] = ()
    is_curved: bool = False
    horizon: float | None = None
    is_lasting: bool = False
    allows_hidden_factors: bool = False

    def to_dict(self) -> dict[str, Any]:
        records = {
            name: list(map(_flat, getattr(self, name)))
            for name in ("effects", "relearnt", "overall")
        }
        return {"format": FORMAT_VERSION, **plain(vars(self) | records)}


def _flat(record: Effect | RelearntInterval | Span) -> dict[str, Any]:
    """A contrast's levels are left out where there are none."""
    levels = zip(("from", "to", "outcome"), record.contrast, strict=True)
    fields = {name: level for name, level in levels if level is not None} | record._asdict()
    del fields["contrast"]
    return fields
