"""Tables with hidden causes, and their best ancestral graphs by trying every graph."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.knowledge.rules import ABSENT, BACKWARD, FORWARD, SYMMETRIC
from exactpgm.options import Options
from exactpgm.scores.posterior.districts import district_score
from tests.support.brute_force import obeying
from tests.support.graph_space import closure, graph_space
from tests.support.tables import load


def confounded(seed, size, rows=3000, arrows=0.25, hidden=0.3):
    """A linear table in which pairs are joined by an arrow, by a hidden cause, or not at all."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(size, rows))
    kinds = {pair: rng.random() for pair in combinations(range(size), 2)}
    for a, b in (pair for pair, kind in kinds.items() if kind > 1 - hidden):
        values[[a, b]] += rng.uniform(0.5, 1, (2, 1)) * rng.normal(size=rows)
    for a, b in (pair for pair, kind in kinds.items() if kind < arrows):
        values[b] += rng.choice([-1, 1]) * rng.uniform(0.3, 0.8) * values[a]
    return pd.DataFrame(values.T, columns=[chr(97 + v) for v in rng.permutation(size)])


def chain_of_confounders(rows=4000, seed=0):
    """a -> b <-> c <- d, which no DAG matches."""
    a, b, c, d, hidden = np.random.default_rng(seed).normal(size=(5, rows))
    return pd.DataFrame({"a": a, "b": b + a + hidden, "c": c + d + hidden, "d": d})


def source_of(frame):
    return Task.of(load(frame), Options(model="mag", factors=0)).score(Budget())


@cache
def _scores(source, model):
    """The compiled score of each graph. Other tests hold that score to its definition."""
    space, score = graph_space(model, len(source.names)), district_score(source)
    states = (
        ABSENT * ~space.adjacent
        + FORWARD * space.arrow
        + BACKWARD * space.arrow.transpose(1, 0, 2)
        + SYMMETRIC * space.symmetric
    )
    a, b = np.triu_indices(space.size, 1)
    edges = np.stack(np.broadcast_arrays(a, b, states[a, b].T), axis=2).reshape(space.count, -1)
    return np.array([score.of(own) for own in edges.tolist()])


@cache
def _block_sizes(model, size):
    """The most nodes, and the most parents, of each graph's blocks."""
    space = graph_space(model, size)
    leads = closure(space.arrow | space.symmetric)
    together = leads & leads.transpose(1, 0, 2)
    nodes = together.sum(axis=1)
    parents = ((together[:, None] & space.arrow[None]).any(axis=2) & ~together).sum(axis=1)
    return nodes.max(axis=0), (parents * (nodes > 1)).max(axis=0)


def best_classes(problem, scope, count):
    """The values of the best classes in the scope."""
    problem, size = scope.narrow(problem), len(problem.names)
    space, scores = graph_space(problem.model, size), _scores(problem.source, problem.model)
    nodes, parents = _block_sizes(problem.model, size)
    is_feasible = obeying(problem.knowledge, space, problem.names) & (
        nodes <= (scope.max_block or size)
    )
    if scope.max_block_parents is not None:
        is_feasible &= parents <= scope.max_block_parents
    best = np.full(space.class_of.max() + 1, -np.inf)
    np.maximum.at(best, space.class_of[is_feasible], scores[is_feasible])
    return (-np.sort(-best[np.isfinite(best)])[:count]).tolist()
