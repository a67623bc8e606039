"""The knowledge that a choice of parent sets cannot settle one node at a time.

Ancestry and separation both ask whether a walk exists, through states that the arrows link. B
cannot answer: it may hold more than the ancestors.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from exactpgm.engines.toulbar2.model import Pairs
from exactpgm.engines.toulbar2.network import IS_FALSE, IS_TRUE, Network
from exactpgm.knowledge.rules import ABSENT, Rules

_START, _END = "start", "end"


class _Step(NamedTuple):
    source: str
    target: str
    arrow: int


def add_knowledge(network: Network, arrows: Pairs, rules: Rules) -> None:
    def forbid(present: Collection[tuple[int, int]], absent: Collection[tuple[int, int]]) -> None:
        if all(pair in arrows for pair in present):
            literals = {arrows[pair]: IS_TRUE for pair in absent if pair in arrows}
            network.any_of(literals | {arrows[pair]: IS_FALSE for pair in present})

    for a, b in combinations(range(len(rules.states)), 2):
        if not rules.states[a, b] & ABSENT:
            forbid([], [(a, b), (b, a)])
    for a, child, b in rules.no_immoralities:
        forbid([(a, child), (b, child)], [(a, b), (b, a)])
    walks = [(_directed_steps(arrows, a, b), required) for a, b, required in rules.ancestry]
    walks += [
        (_open_steps(arrows, x, y, given), not independent)
        for x, y, given, independent in rules.separations
    ]
    for number, (steps, required) in enumerate(walks):
        useful = [step for step in steps if step.source != _END and step.target != _START]
        (_require_walk if required else _forbid_walk)(network, useful, f"W{number}")


def _directed_steps(arrows: Pairs, a: int, b: int) -> Iterator[_Step]:
    states = {a: _START, b: _END}
    for (tail, head), arrow in arrows.items():
        yield _Step(states.get(tail, f"at{tail}"), states.get(head, f"at{head}"), arrow)


def _open_steps(arrows: Pairs, x: int, y: int, given: Collection[int]) -> Iterator[_Step]:
    """A route that arrives down an arrow can go back up only from a node that is given."""

    def state(way: str, node: int) -> str:
        return {x: _START, y: _END}.get(node, f"{way}{node}")

    for (tail, head), arrow in arrows.items():
        if tail not in given:
            for source in dict.fromkeys(state(way, tail) for way in ("up", "down")):
                yield _Step(source, state("down", head), arrow)
            yield _Step(state("down" if head in given else "up", head), state("up", tail), arrow)


def _forbid_walk(network: Network, steps: list[_Step], label: str) -> None:
    """Some set of states holds the start, is closed under the steps, and lacks the end."""
    states = dict.fromkeys([_START, _END, *(state for step in steps for state in step[:2])])
    reached = {state: network.variable(f"{label}_{state}") for state in states}
    network.forbid({reached[_START]: 0})
    network.forbid({reached[_END]: 1})
    for source, target, arrow in steps:
        network.any_of({reached[source]: IS_FALSE, arrow: IS_FALSE, reached[target]: IS_TRUE})


def _require_walk(network: Network, steps: list[_Step], label: str) -> None:
    """Each state chooses at most one step in and one out, and the end must be entered.

    No two states share a predecessor, so going back from the end leads to the start.
    """
    entering: dict[str, list[_Step]] = defaultdict(list)
    leaving: dict[str, list[_Step]] = defaultdict(list)
    for step in steps:
        entering[step.target].append(step)
        leaving[step.source].append(step)
    states = dict.fromkeys([_END, *entering, *leaving])
    # The value 0 is no step.
    into = {s: network.variable(f"{label}_into_{s}", 1 + len(entering[s])) for s in states}
    out = {s: network.variable(f"{label}_from_{s}", 1 + len(leaving[s])) for s in states}
    network.forbid({into[_END]: 0})
    for state in states:
        if state not in (_START, _END):
            used = [np.arange(network.sizes[ends[state]]) > 0 for ends in (into, out)]
            network.allow([into[state], out[state]], np.equal.outer(*used))
    for step in steps:
        enters = np.array([False, *(other == step for other in entering[step.target])])
        leaves = np.array([False, *(other == step for other in leaving[step.source])])
        network.allow([into[step.target], out[step.source]], np.equal.outer(enters, leaves))
        network.forbid({into[step.target]: int(enters.argmax()), step.arrow: 0})
