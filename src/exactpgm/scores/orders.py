"""A good network for compiled terms, from the search over orders in cpp/orders."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _orders, _scoring
from exactpgm.budget import Budget
from exactpgm.knowledge.rules import ABSENT, BACKWARD, FORWARD

Parents = list[list[int]]
# The store of families is emptied at this size, which changes the work and never the path.
_MOST_STORED = 3e8


class Effort(NamedTuple):
    """The search ends after `patience` trials in a row that gain nothing, or at either limit."""

    patience: float
    most_work: float = math.inf
    seed: int = 0
    lists_families: bool = False


class Network(NamedTuple):
    """`parents` is empty if there was no time for a network, or if the rules close a cycle."""

    parents: Parents
    scores: list[float]
    work: float
    finished: bool
    families: list[tuple[int, list[int], float]]


def search_orders(
    terms: Sequence[_scoring.Terms],
    effort: Effort,
    budget: Budget,
    rules: tuple[NDArray[np.uint8], NDArray[np.int32]] | None = None,
    start: Parents | None = None,
    on_progress: Callable[[float, list[int]], None] | None = None,
    candidates: NDArray[np.int32] | None = None,
) -> Network:
    """`terms` has an entry for each child. `rules` are the states of pairs and the parent limits.

    `on_progress` is given a score and its arrows, as parent, child, parent, child and so on.
    With `candidates`, a child's terms are of its row of those, and there are no states.
    """
    size = len(terms)
    if rules is None:
        rules = (
            np.full((size, size), ABSENT | FORWARD | BACKWARD, np.uint8),
            np.full(size, size, np.int32),
        )
        np.fill_diagonal(rules[0], ABSENT)

    def poll(_: str, score: float | None, __: float | None, arrows: list[int] | None) -> bool:
        if on_progress and score is not None and arrows is not None:
            on_progress(score, arrows)
        return budget.spent()

    return Network(
        *_orders.search(
            terms,
            *rules,
            np.empty(0, np.int32) if candidates is None else candidates,
            start or [[]] * size,
            **effort._asdict(),
            memory=min(_MOST_STORED, budget.memory / 4),
            threads=budget.threads,
            poll=poll,
        )
    )


def states_of(allowed: NDArray[np.bool_], absent: NDArray[Any] | int = ABSENT) -> NDArray[np.uint8]:
    """In `allowed`, rows are children and columns are the parents that they may have."""
    arrows = allowed.view(np.uint8)
    return np.ascontiguousarray(absent | arrows * BACKWARD | arrows.T * FORWARD, np.uint8)


def edge_count(network: Parents) -> int:
    return sum(map(len, network))


def joined(network: Parents) -> NDArray[np.bool_]:
    pairs = np.zeros((len(network), len(network)), bool)
    for child, parents in enumerate(network):
        pairs[child, parents] = pairs[parents, child] = True
    return pairs
