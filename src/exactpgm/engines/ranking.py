"""The one order of solutions, and how much is spent on ties that nobody asked to have listed."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from exactpgm.engines.problem import SCORE_TOLERANCE, Solution
from exactpgm.graphs.graph import Graph
from exactpgm.models.equivalence import Targets, tie_key
from exactpgm.models.model import ModelName

T = TypeVar("T")

# Classes that are kept beyond `top`: to settle ties, and when all of them are asked for.
MOST_TIES_SETTLED = 100
MOST_TIES_LISTED = 10_000
# Settling ties may take this many times as long as the proof, and at least this many seconds.
TIE_SHARE = 3
LEAST_TIE_SECONDS = 3.0


def seconds_for_ties(seconds_of_proof: float) -> float:
    return max(LEAST_TIE_SECONDS, TIE_SHARE * seconds_of_proof)


def in_rank_order(
    items: Iterable[T],
    costs: Callable[[T], tuple[float, ...]],
    graph: Callable[[T], Graph],
    model: ModelName,
    tolerance: float,
    targets: Targets = (),
) -> list[T]:
    """Least costs first. Those within `tolerance` of a group's first go by `tie_key`."""
    groups: list[list[T]] = []
    for item in sorted(items, key=costs):
        if not groups or not are_tied(costs(groups[-1][0]), costs(item), tolerance):
            groups.append([])
        groups[-1].append(item)
    for group in groups:
        if len(group) > 1:
            group.sort(key=lambda item: tie_key(graph(item), model, targets))
    return [item for group in groups for item in group]


def beats(solution: Solution, other: Solution | None) -> bool:
    assert solution.value is not None
    return other is None or other.value is None or solution.value > other.value + SCORE_TOLERANCE


def are_tied(first: Sequence[float], second: Sequence[float], tolerance: float) -> bool:
    return all(abs(a - b) <= tolerance for a, b in zip(first, second, strict=True))


def ranked(
    solutions: Iterable[Solution], model: ModelName = "dag", targets: Targets = ()
) -> list[Solution]:
    """Scored solutions, the highest first."""
    return in_rank_order(
        solutions, lambda s: (-(s.value or 0),), lambda s: s.graph, model, SCORE_TOLERANCE, targets
    )
