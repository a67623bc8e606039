"""What may be adjusted for, in each case that the graph and the knowledge leave open.

The graph was chosen to be sparse, so an edge that it lacks may still be there. It is trusted only
for the order of the variables: all that it does not put after the cause or the outcome is adjusted
for, and an effect is 0 only where the outcome comes first.
"""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import reachable
from exactpgm.inference.readings import (
    Candidates,
    adjustment_set,
    causal_nodes,
    component_of,
)
from exactpgm.knowledge.constraints import Knowledge, Tiers
from exactpgm.knowledge.rules import ABSENT, ANY_EDGE, FORWARD, SYMMETRIC, compile_rules
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.names import in_order


class Case(NamedTuple):
    """It holds under these `directions`. With no `adjusted`, the outcome comes first.

    The graph itself asks for the `needed` part of the set. A row on which a variable `on_the_way`
    was set says nothing of the effect.
    """

    adjusted: tuple[str, ...] | None
    directions: tuple[Pair, ...] = ()
    needed: tuple[str, ...] = ()
    on_the_way: tuple[str, ...] = ()
    is_through_lines: bool = False
    is_against_the_graph: bool = False


class KnownOrder:
    """Which variables the knowledge lets act on which, directly or not. Tiers are times."""

    def __init__(self, knowledge: Knowledge, names: tuple[str, ...], model: ModelName) -> None:
        rules, self._names = compile_rules(knowledge, names, model), names
        self._may = (rules.states & FORWARD > 0) & (rules.max_parents > 0)
        self._may |= (rules.states & SYMMETRIC > 0) & ("--" in model_named(model).edges)
        self._must = rules.states & (ABSENT | ANY_EDGE) == FORWARD
        self._barred = np.zeros_like(self._may)
        for a, b, is_required in rules.ancestry:
            (self._must if is_required else self._barred)[a, b] = True
        for own in (own for own in knowledge if isinstance(own, Tiers)):
            for tiers in combinations(own.tiers, 2):
                self._must[np.ix_(*(np.isin(names, tier) for tier in tiers))] = True

    def may_follow(self, name: str) -> set[str]:
        return self._reached(name, self._may, self._must.T, self._barred)

    def may_precede(self, name: str) -> set[str]:
        return self._reached(name, self._may.T, self._must, self._barred.T)

    def _reached(self, name: str, *relations: NDArray[np.bool_]) -> set[str]:
        (may, against, barred), v = relations, self._names.index(name)
        found = _closure(v, may) & ~_closure(v, against) & ~barred[v]
        return {self._names[u] for u in np.flatnonzero(found)}


class Cases(NamedTuple):
    """The cases of the graph's class, and the `extremes` that hold if its arrows are wrong."""

    listed: list[Case]
    extremes: Sequence[Case] = ()


def cases_of(
    candidates: Candidates,
    knowledge: Knowledge,
    cause: str,
    outcome: str,
    is_drawn: bool,
    budget: Budget,
) -> Cases:
    """Those with an estimate come first. The arrows of a graph that `is_drawn` are knowledge."""
    alike = candidates.readings([cause], [outcome], budget)
    nodes = candidates.member.nodes
    known, fixed = KnownOrder(knowledge, nodes, "lwf"), Graph(nodes, candidates.fixed)
    later, earlier = known.may_follow(cause), known.may_precede(cause) - _after(fixed, [cause])
    if outcome not in later:
        return Cases([Case(None)])

    def case(graph: Graph, directions: tuple[Pair, ...], is_against: bool = False) -> Case:
        through = causal_nodes(graph, cause, [outcome])
        after = _after(graph, [cause, outcome])
        needed = set(adjustment_set(graph, cause, through) if through else graph.parents[cause])
        needed -= after
        if not is_drawn and needed & (surely_after := later - known.may_precede(cause)):
            # A faint edge that was missed would put these on the way to the outcome.
            needed = needed - surely_after | set(graph.parents[cause])
        adjusted = (set(nodes) - later | earlier - after | needed) - {cause, outcome}
        on_the_way = component_of(graph, {*through, outcome}) - {cause}
        sets = (in_order(own) for own in (adjusted, needed, on_the_way))
        has_lines = bool(through and graph.neighbours[cause])
        return Case(next(sets), directions, next(sets), next(sets), has_lines, is_against)

    found, reversed_ = [], []
    for graphs, directions in alike:
        ahead = [g for g in graphs if causal_nodes(g, cause, [outcome])]
        ahead = ahead or [g for g in graphs if cause not in _after(g, [outcome])]
        if ahead:
            found.append(case(ahead[0], directions))
        elif outcome in earlier:
            # Through columns in no tier, a graph may lead from a late tier to an early one.
            reversed_.append(Case(None, directions or ((outcome, cause),)))
    if is_drawn and not found:
        return Cases([Case(None)])
    listed = [*(found or [case(alike[0].graphs[0], ((cause, outcome),), True)]), *reversed_]
    # Learnt arrows are often wrong. At worst the cause precedes all that it may, or follows.
    surely_before = in_order(set(nodes) - later - {cause})
    extremes = [Case(surely_before, on_the_way=(outcome,)), *[Case(None)] * (outcome in earlier)]
    known_sets = {own.adjusted for own in listed}
    return Cases(
        listed, [own for own in extremes if own.adjusted not in known_sets and not is_drawn]
    )


def _after(graph: Graph, nodes: Collection[str]) -> set[str]:
    return reachable(nodes, lambda v: graph.children[v] | graph.neighbours[v])


def _closure(start: int, steps: NDArray[np.bool_]) -> NDArray[np.bool_]:
    seen = frontier = np.arange(len(steps)) == start
    while frontier.any():
        frontier = steps[frontier].any(axis=0) & ~seen
        seen = seen | frontier
    return np.asarray(seen)
