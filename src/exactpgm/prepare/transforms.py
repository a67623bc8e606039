"""Whether a column enters as it stands or by its ranks: by how it fits its neighbours.

Its histogram cannot tell. A skewed column may be linear in its causes, and then ranks do harm.
"""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers
from exactpgm.graphs.structure import reachable
from exactpgm.prepare.densities import Classified, Measured, some_rows
from exactpgm.prepare.features import rising_scores, side_by_side, widths_of
from exactpgm.scores.gaussian import products
from exactpgm.scores.orders import Parents, edge_count, joined
from exactpgm.scores.posterior.encoding import LEAST_NOISE, Encoding

# A Gaussian sample differs from its normal scores by about 3 of its rows' variances.
_CHANCE_MISFIT = 8
# The log-likelihood by which a column must fit better as it stands.
_LEAD_OF_RANKS = 1.0
# A mean fourth power. An exponential column has 9.
_HEAVY_TAIL = 12


def looks_gaussian(plain: Numbers) -> bool:
    misfits = np.asarray(plain)
    misfits = misfits[~np.isnan(misfits)]
    misfits.sort()
    misfits -= rising_scores(misfits)
    return bool(misfits @ misfits < _CHANCE_MISFIT)


def has_light_tails(plain: Numbers) -> bool:
    return bool(np.nanmean(np.square(np.square(plain))) < _HEAVY_TAIL)


def explains_away(
    now: Encoding,
    rival: Encoding,
    start: Parents | None,
    least: float,
    must_fit: bool,
    budget: Budget,
) -> bool:
    """Whether the rival's network is sparser, by an edge that gains `least` in the first's.

    That edge's ends must share a neighbour, or the rival may only have lost a relation. A worse
    fit loses weak edges too, so if it `must_fit` its network must also score no less.
    """
    network = now.pilot(budget, start)
    if edge_count(rival.pilot(budget, network)) >= edge_count(network):
        return False
    network, other = (own.pilot(budget, network, patience=4 * len(network)) for own in (now, rival))
    if must_fit and rival.value(other) < now.value(network):
        return False
    near = joined(other)
    return edge_count(other) < edge_count(network) and any(
        now.gain(child, set(own) - {u}, {u}) > least
        for child, own in enumerate(network)
        for u in own
        if not near[child, u] and (near[child] & near[u]).any()
    )


def better_plain(
    features: Sequence[Numbers],
    plain: dict[int, Numbers],
    parents: Parents,
    set_rows: Sequence[NDArray[np.bool_] | None],
    is_ordered: Sequence[bool],
    budget: Budget,
) -> set[int]:
    """Those of the ranked features that fit the network better in their `plain` form."""
    families: dict[int, list[_Family]] = {v: [] for v in plain}
    for child, own in enumerate(parents):
        if own and not plain.keys().isdisjoint((*own, child)):
            budget.check()
            family = _Family(
                [*own, child], features, plain, set_rows[child], is_ordered[child], budget
            )
            for v in family.open:
                families[v].append(family)
    chosen: set[int] = set()
    left = {v for v in plain if families[v]}
    while left:
        group = reachable([min(left)], lambda v: (u for own in families[v] for u in own.open))
        left -= group
        # Two neighbours often fit best in the same form, so one start would stick.
        climbed = [_climbed(start, group, families, budget) for start in (set(), set(group))]
        best = max(climbed, key=lambda pair: pair[0])[1]
        chosen |= _confirmed(best, group, plain, families, budget) if best else best
    return chosen


def _confirmed(
    best: set[int],
    group: set[int],
    plain: dict[int, Numbers],
    families: dict[int, list["_Family"]],
    budget: Budget,
) -> set[int]:
    """A Gaussian fit is fooled by a few giants, and by skewed noise. So its choice meets others."""
    light = {v for v in best if has_light_tails(plain[v])}
    members = {own: None for v in sorted(group) for own in families[v]}

    def gain(chosen: set[int]) -> float:
        budget.check()
        return sum(own.gain_with_any_noise(chosen) for own in members)

    # Fitted backwards, a line with skewed noise looks worse than it is. So only giants demote.
    return max([best, set(group), *([light, set()] if light != best else [])], key=gain)


class _Family:
    """The fit of the last member given the others, for any choice of the `open` ones' forms."""

    def __init__(
        self,
        members: list[int],
        features: Sequence[Numbers],
        plain: dict[int, Numbers],
        set_rows: NDArray[np.bool_] | None,
        is_ordered: bool,
        budget: Budget,
    ):
        self._members, self.open = members, [v for v in members if v in plain]
        both = [*(features[v] for v in members), *(plain[v] for v in self.open)]
        values, starts = side_by_side(both), np.cumsum([0, *widths_of(both)]).tolist()
        if set_rows is not None:
            values = values[~set_rows]
            values -= values.mean(axis=0)
        self._rows = len(values)
        moments = products(values, budget) / self._rows
        spreads = np.sqrt(moments.diagonal())
        spreads[spreads == 0] = 1
        self._matrix = moments / np.outer(spreads, spreads) + LEAST_NOISE * np.eye(len(spreads))
        self._ranked = {v: range(starts[i], starts[i + 1]) for i, v in enumerate(members)}
        self._plain = {v: [starts[len(members) + i]] for i, v in enumerate(self.open)}
        self._gains: dict[frozenset[int], float] = {}
        self._free_gains: dict[frozenset[int], float] = {}
        self._sample = values[some_rows(self._rows)] / spreads
        self._child = Measured if is_ordered else Classified

    def _places(self, members: Sequence[int], chosen: Collection[int]) -> list[int]:
        return [x for v in members for x in (self._plain if v in chosen else self._ranked)[v]]

    def gain_with_any_noise(self, chosen: Collection[int]) -> float:
        own = frozenset(v for v in self.open if v in chosen)
        if own not in self._free_gains:
            line, lines = (
                self._sample[:, self._places(part, own)]
                for part in (self._members[-1:], self._members[:-1])
            )
            design = np.column_stack([np.ones(len(line)), lines])
            self._free_gains[own] = self._rows * self._child(line).gain([design.T])
        return self._free_gains[own]

    def gain(self, chosen: Collection[int]) -> float:
        own = frozenset(v for v in self.open if v in chosen)
        if own not in self._gains:
            places = self._places(self._members, own)
            pivots = np.linalg.cholesky(self._matrix[places][:, places]).diagonal()
            of_child = pivots[-len(self._ranked[self._members[-1]]) :]
            self._gains[own] = -self._rows * float(np.log(of_child).sum())
        return self._gains[own]


def _climbed(
    chosen: set[int], group: set[int], families: dict[int, list[_Family]], budget: Budget
) -> tuple[float, set[int]]:
    waiting = set(group)
    while waiting:
        budget.check()
        waiting.remove(v := min(waiting))
        before = sum(own.gain(chosen) for own in families[v]) - _LEAD_OF_RANKS * (v in chosen)
        chosen ^= {v}
        after = sum(own.gain(chosen) for own in families[v]) - _LEAD_OF_RANKS * (v in chosen)
        if after > before + 1e-6:
            waiting |= {u for own in families[v] for u in own.open} - {v}
        else:
            chosen ^= {v}
    total = sum(
        own.gain(chosen) for own in {own: None for v in sorted(group) for own in families[v]}
    )
    return total - _LEAD_OF_RANKS * len(chosen), chosen
