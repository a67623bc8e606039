"""The programme over all subsets, against brute force and against the search over a whole list."""

import math
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.check.scores import family_score
from exactpgm.engines.native.listed_networks import solve_listed
from exactpgm.engines.problem import Request, ScoreProblem
from exactpgm.knowledge.constraints import AtMost, Edge
from exactpgm.scores.listing.every_subset import EverySubset
from exactpgm.scores.listing.parent_sets import allowed_parents, list_parent_sets
from tests.engines.test_column_generation import KINDS, as_families, curved_score, score_of_features
from tests.scores.score_tables import random_table
from tests.support.tables import load, scored

pytestmark = [pytest.mark.compiled, pytest.mark.threaded]
SOURCES = [*KINDS, "features", "curves", "tables", "experiments"]


def random_source(kind, rng, size):
    if kind in ("features", "curves"):
        return (curved_score if kind == "curves" else score_of_features)(rng, size)
    arities, scores = KINDS.get(kind, ([0, 0, 3, 40 if kind == "tables" else 2], ["posterior"]))
    rows = int(rng.choice([12, 60, 1000] if kind in KINDS else [100, 1000]))
    table = random_table(rng.choice(arities, size).tolist(), rows, rng.integers(1 << 30))
    if kind == "experiments":
        columns = {column.name: column.values for column in table.columns}
        table = load(columns | {"set": rng.choice(["", "v0", "v2"], rows)}, interventions="set")
    return scored(table, str(rng.choice(scores)))


def random_problem(kind, rng, size):
    source = random_source(kind, rng, size)
    pairs = [rng.choice(source.names, 2, replace=False).tolist() for _ in range(rng.integers(4))]
    knowledge = [Edge(a, "->", b, False) for a, b in pairs]
    knowledge += [AtMost(int(rng.integers(4)), "parents")] * bool(rng.random() < 0.3)
    return ScoreProblem("dag", tuple(knowledge), source)


def needed(problem, margin=1e-5, threads=1):
    every = EverySubset(problem.source, problem.rules, Budget())
    return every.needed_sets(Budget(threads=threads), margin)


def optimum(listed):
    return solve_listed(ScoreProblem("dag", (), listed), Request(), Budget()).best.value


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("seed", range(4))
def test_each_order_near_the_best_has_its_families(kind, seed):
    problem = random_problem(kind, np.random.default_rng(seed), size := 5)
    allowed, limits = allowed_parents(problem.source, problem.rules), problem.rules.max_parents
    every = [
        {
            parents: family_score(problem.source, child, parents)
            for count in range(limits[child] + 1)
            for parents in combinations(np.flatnonzero(allowed[child]).tolist(), count)
        }
        for child in range(size)
    ]

    def value(order, families):
        return sum(
            max(score for own, score in families[v].items() if set(own) <= set(order[:place]))
            for place, v in enumerate(order)
        )

    values = {order: value(order, every) for order in permutations(range(size))}
    listed = as_families(needed(problem, margin=2))
    for own, all_own in zip(listed, every, strict=True):
        assert own == pytest.approx({parents: all_own[parents] for parents in own}, abs=1e-4)
    for order in (order for order in values if values[order] > max(values.values()) - 1.9):
        assert value(order, listed) == pytest.approx(values[order], abs=1e-4)


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("seed", range(4))
def test_the_optimum_is_that_of_the_whole_list(kind, seed):
    rng = np.random.default_rng(seed)
    problem = random_problem(kind, rng, int(rng.integers(7, 11)))
    listed = needed(problem)
    whole = list_parent_sets(problem.source, problem.rules, Budget())
    assert optimum(listed) == pytest.approx(optimum(whole), abs=1e-5)
    assert as_families(needed(problem, threads=3)) == as_families(listed)


def test_it_heeds_the_limits():
    problem = random_problem("gaussian", np.random.default_rng(0), 21)
    assert EverySubset(problem.source, problem.rules, Budget(memory=1 << 27)).work == math.inf
    every = EverySubset(problem.source, problem.rules, Budget())
    assert every.work < math.inf
    assert every.needed_sets(Budget(deadline=0), 0) is None


def test_a_dense_table_is_proved_with_no_limit_on_parents():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20_000, 17)) @ rng.normal(size=(17, 17))
    frame = pd.DataFrame(values).add_prefix("v")
    result = exactpgm.learn(frame, model="dag", objective="bic")
    assert (result.status, result.restrictions) == ("optimal", {})
    assert max(map(len, result.graph.parents.values())) > 8
