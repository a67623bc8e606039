"""What `query` found, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactpgm.graphs.graph import Pair
from exactpgm.results.learnt import FORMAT_VERSION


class Prediction(NamedTuple):
    """`probabilities` for categories, or else `mean` and `sd`. `error` is None if it is exact."""

    probabilities: dict[str, float] | None
    mean: float | None
    sd: float | None
    error: float | None
    directions: tuple[Pair, ...]

    def to_dict(self) -> dict[str, Any]:
        figures = {"probabilities": self.probabilities}
        fields = figures if self.probabilities else {"mean": self.mean, "sd": self.sd}
        return {**fields, "error": self.error, "directions": [list(a) for a in self.directions]}


@dataclass(frozen=True)
class Predictions:
    """docs/reference/answers.md describes each field.

    `probabilities`, `mean`, `sd` and `error` are those of the one answer, if there is just one.
    """

    variable: str
    given: Mapping[str, str]
    do: Mapping[str, str]
    answers: tuple[Prediction, ...]
    settled_by: tuple[Pair, ...]
    notes: tuple[str, ...] = ()

    @property
    def identified(self) -> bool:
        return len(self.answers) == 1

    @property
    def probabilities(self) -> dict[str, float] | None:
        return self.answers[0].probabilities if self.identified else None

    @property
    def mean(self) -> float | None:
        return self.answers[0].mean if self.identified else None

    @property
    def sd(self) -> float | None:
        return self.answers[0].sd if self.identified else None

    @property
    def error(self) -> float | None:
        return self.answers[0].error if self.identified else None

    def to_dict(self) -> dict[str, Any]:
        answers = [each.to_dict() for each in self.answers]
        only = answers[0].items() if self.identified else ()
        return {
            "format": FORMAT_VERSION,
            "variable": self.variable,
            "given": dict(self.given),
            "do": dict(self.do),
            "identified": self.identified,
            **{name: value for name, value in only if name != "directions"},
            "answers": answers,
            "settled_by": [list(pair) for pair in self.settled_by],
            "notes": list(self.notes),
        }
