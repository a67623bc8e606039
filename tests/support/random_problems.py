"""Seeded random graphs, statements, scores and knowledge. `rng` is a NumPy generator."""

from dataclasses import replace
from itertools import combinations
from string import ascii_lowercase

import numpy as np

from exactpgm.api.objectives import statement_problem
from exactpgm.check.moral import separated_in
from exactpgm.engines.problem import ScoreProblem, StatementProblem
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge import constraints
from exactpgm.models import registry
from exactpgm.models.mag import margin
from exactpgm.scores.local_scores import LocalScores
from exactpgm.statements.statements import Statements

MODELS = tuple(registry.MODELS)


def letters(size):
    return tuple(ascii_lowercase[:size])


def random_graph(rng, model, size, density=0.5):
    names = letters(size)
    if model == "mag":
        hidden = [f"hidden{number}" for number in range(rng.integers(size + 1) * (size > 1))]
        arrows = [(u, str(v)) for u in hidden for v in rng.choice(names, 2, replace=False)]
        arrows += random_graph(rng, "dag", size, 0.7 * density).directed
        return margin(Graph([*names, *hidden], arrows), hidden)
    block = {"dag": rng.permutation(size), "undirected": np.zeros(size)}.get(model)
    block = rng.integers(0, rng.integers(1, size + 1), size) if block is None else block
    arrows, symmetric = [], []
    for pair in combinations(range(size), 2):
        a, b = sorted(pair, key=block.__getitem__)
        if rng.random() < density:
            (symmetric if block[a] == block[b] else arrows).append((names[a], names[b]))
    return Graph(names, arrows, **{"bidirected" if model == "mvr" else "undirected": symmetric})


def all_statements(names):
    """Every triple, as a soft independence of weight 1."""
    triples = [
        (x, y, given)
        for x, y in combinations(range(len(names)), 2)
        for given in range(1 << len(names))
        if not (given >> x | given >> y) & 1
    ]
    x, y, given = np.array(triples, dtype=np.int32).reshape(-1, 3).T.copy()
    true = np.ones(len(x), dtype=bool)
    return Statements(
        tuple(names), x, y, given.astype(np.uint64), true, true.astype(np.int64), ~true
    )


def random_statement_problem(rng, model, size, objective="weight", knowledge=()):
    """A random graph's statements with random errors; at times only some, or some twice."""
    every = all_statements(letters(size))
    truth = separated_in(random_graph(rng, model, size, rng.random()), model, every)
    rows = np.arange(len(every))
    if len(rows) and rng.random() < 0.3:
        rows = rng.choice(rows, rng.integers(1, len(rows) + 1))
    independent = truth[rows] ^ (rng.random(len(rows)) < rng.choice([0.03, 0.15, 0.5]))
    if objective == "weight":
        weight = rng.integers(0, rng.choice([3, 1000]), len(rows))
        hard = rng.random(len(rows)) < rng.choice([0, 0, 0.05])
    else:
        weight, hard = independent * int(objective == "indep"), ~independent
    triples = every.x[rows], every.y[rows], every.given[rows]
    statements = Statements(every.names, *triples, independent, weight.astype(np.int64), hard)
    return StatementProblem(model, tuple(knowledge), statements, int(objective == "edge"))


def noisy_problem(rng, model, size, objective="weight", errors=0.02, false_alarms=0.25):
    """A sparse graph and its statements, in which mostly dependences go unnoticed."""
    graph = random_graph(rng, model, size, 2.6 / size)
    every = all_statements(letters(size))
    truth = separated_in(graph, model, every)
    independent = truth ^ (rng.random(len(every)) < np.where(truth, errors * false_alarms, errors))
    weight = np.where(independent, 1, 10) * rng.integers(1, 300, len(every))
    statements = replace(every, independent=independent, weight=weight)
    return graph, statement_problem(statements, objective, model)


def random_score_problem(rng, size, knowledge=()):
    """Arbitrary scores for a random share of the parent sets; at times whole numbers, which tie."""
    share = rng.choice([0.3, 0.7, 1])
    families = [
        [m for m in range(1 << size) if not m >> child & 1 and (m == 0 or rng.random() < share)]
        for child in range(size)
    ]
    masks = np.array([mask for family in families for mask in family], dtype=np.uint64)
    scores = rng.normal(-20, 3, len(masks)) + np.bitwise_count(masks)
    starts = np.cumsum([0, *map(len, families)])
    listed = LocalScores(letters(size), starts, masks[:, None], scores.round(rng.choice([0, 3])))
    return ScoreProblem("dag", tuple(knowledge), listed)


def random_knowledge(rng, model, size, most=3):
    """Up to `most` constraints of any kind, on at least three variables. They may conflict."""
    kinds = [*registry.MODELS[model].edges, "~"]

    def constraint():
        a, b, c, *rest = order = rng.permutation(letters(size)).tolist()
        required = bool(rng.random() < 0.5)
        pairs = [pair for pair in combinations(order, 2) if rng.random() < 0.7]
        relatives = str(rng.choice(["parents", "neighbours"]))
        edge = constraints.Edge(a, str(rng.choice(kinds)), b, required)
        choices = [
            edge,
            edge,
            constraints.OnlyEdges(tuple((u, str(rng.choice(kinds)), v) for u, v in pairs)),
            constraints.Tiers(((a,), (b, *rest[:1]), (c,))[: rng.integers(2, 4)]),
            constraints.AtMost(int(rng.integers(0, 3)), relatives, a if required else None),
            constraints.Ancestor(a, b, required),
            constraints.NoImmorality(a, b, c),
            constraints.Separation(a, b, (c, *rest)[: rng.integers(0, size - 1)], required),
        ]
        return choices[rng.integers(len(choices))]

    return tuple(constraint() for _ in range(rng.integers(1, most + 1)))
