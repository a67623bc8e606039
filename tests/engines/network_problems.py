"""Random problems over listed scores, and the plain dynamic programme that solves them."""

from itertools import combinations

import numpy as np

from exactpgm.data.table import Column, Table
from exactpgm.engines.problem import ScoreProblem
from exactpgm.scores.local_scores import LocalScores


def numbered(size):
    return tuple(f"v{index:03}" for index in range(size))


def problem_of(families, knowledge=()):
    """`families[v]` maps tuples of parents to scores."""
    size = len(families)
    flags = np.zeros((sum(map(len, families)), 64 * ((size + 63) // 64)), dtype=bool)
    for row, parents in enumerate(parents for own in families for parents in own):
        flags[row, list(parents)] = True
    bits = np.packbits(flags, axis=1, bitorder="little").view(np.uint64)
    scores = np.array([score for own in families for score in own.values()], dtype=float)
    starts = np.cumsum([0, *map(len, families)])
    return ScoreProblem("dag", tuple(knowledge), LocalScores(numbered(size), starts, bits, scores))


def arbitrary_families(rng, size, count, most=3, empty=1.0):
    """Unrelated scores. Each variable has the empty set with probability `empty`."""
    families = []
    for child in range(size):
        others = np.delete(np.arange(size), child)
        own = {(): 0.0} if rng.random() < empty else {}
        for _ in range(count):
            parents = np.unique(rng.choice(others, rng.integers(1, most + 1)))
            own[tuple(parents.tolist())] = rng.exponential(3) * len(parents)
        families.append(own)
    return families


def gaussian_families(rng, size, most=3, twins=0, constants=0):
    """BIC-like scores, equal in each class. Twins are interchangeable; constants add nothing."""
    free = size - twins - constants
    mixing = rng.normal(size=(free, free)) * (rng.random((free, free)) < 0.35) + np.eye(free)
    copies = [*range(free), *rng.integers(0, free, twins)]
    covariance = np.eye(size)
    covariance[: len(copies), : len(copies)] *= 0.1
    covariance[: len(copies), : len(copies)] += (mixing @ mixing.T)[np.ix_(copies, copies)]
    term = {}
    for count in range(most + 2):
        for subset in combinations(range(size), count):
            varying = [v for v in subset if v < len(copies)]
            spread = np.linalg.slogdet(covariance[np.ix_(varying, varying)])[1]
            term[subset] = -30 * spread - len(varying) ** 2
    return [
        {
            parents: term[tuple(sorted((*parents, child)))] - term[parents]
            for parents in term
            if child not in parents and len(parents) <= most
        }
        for child in range(size)
    ]


def best_score(families):
    """The optimum by dynamic programming over all subsets, or -inf if there is no DAG."""
    size = len(families)
    local = np.full((size, 1 << size), -np.inf)
    for child, own in enumerate(families):
        for parents, score in own.items():
            local[child, sum(1 << parent for parent in parents)] = score
    for parent in range(size):
        halves = local.reshape(size, -1, 2, 1 << parent)
        np.maximum(halves[:, :, 1], halves[:, :, 0], out=halves[:, :, 1])
    subsets = np.arange(1 << size)
    best = np.where(subsets, -np.inf, 0)
    for count in range(size):
        layer = subsets[np.bitwise_count(subsets) == count]
        for last in range(size):
            before = layer[layer >> last & 1 == 0]
            np.maximum.at(best, before | 1 << last, best[before] + local[last, before])
    return best[-1]


def random_table(rng, size, rows=60, duplicate=False):
    """Discrete columns, each a noisy function of two earlier ones."""
    columns = [rng.integers(0, 2, rows)]
    while len(columns) < size:
        a, b = (columns[index] for index in rng.integers(0, len(columns), 2))
        columns.append((a | b) ^ (rng.random(rows) < rng.choice([0.1, 0.3, 0.5])))
    if duplicate:
        columns[-1] = columns[0]
    names = "abcdefghijklmnopqrstuvwxyz"[:size] if size <= 26 else numbered(size)
    typed = zip(names, columns, strict=True)
    return Table(
        tuple(Column(n, "discrete", c.astype(np.int32), ("0", "1")) for n, c in typed), rows
    )
