"""The limits within which a result is optimal. They are reported, and steer nothing."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, TypedDict, cast


class Restrictions(TypedDict, total=False):
    """docs/reference/results.md gives each one's meaning, and display/wording.py its words."""

    knowledge: list[str]
    max_parents: int
    max_neighbours: int
    max_features: int
    max_given: int
    max_block: int
    max_block_parents: int
    blocks_of_one_kind: bool
    only_fitted_blocks: bool
    only_dags: bool
    no_curves: bool
    no_continuous_to_discrete: bool
    unfit_arrows: list[str]
    filled_values: int
    cut_off: list[str]
    effective_rows: int
    hidden_factors: int
    listed_parent_sets: bool
    asp: list[str]
    asp_objective: bool
    largest: bool


def tightest(restrictions: Iterable[Restrictions]) -> Restrictions:
    """The limits within which the proofs of several searches all hold."""
    merged: dict[str, Any] = {}
    for name, limit in chain.from_iterable(limits.items() for limits in restrictions):
        earlier = merged.setdefault(name, limit)
        if isinstance(limit, int) and isinstance(earlier, int):
            merged[name] = min(limit, earlier)
        elif isinstance(limit, list):
            merged[name] = list(dict.fromkeys([*earlier, *limit]))
    return cast(Restrictions, merged)
