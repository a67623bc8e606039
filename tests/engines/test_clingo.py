import numpy as np
import pytest

from exactpgm.budget import Budget
from exactpgm.engines.clingo import solve
from exactpgm.options import Options
from exactpgm.problem import Request
from tests.support.brute_force import Ranking, assert_agrees
from tests.support.random_problems import MODELS, random_knowledge, random_statement_problem

OBJECTIVES = ("weight", "indep", "edge")


def random_request(rng, problem, **options):
    ranking = Ranking(problem)
    rank = rng.integers(len(ranking.values)) if len(ranking.values) else None
    extras = [
        {"top": int(rng.integers(2, 7))},
        {"all_optimal": True},
        {"settle_ties": True, "top": int(rng.integers(1, 3))},
        {} if rank is None else {"start": ranking.graph(rank)},
        {}
        if rank is None
        else {"cutoff": ranking.values[rank % 3 % len(ranking.values)] - rank % 2, "top": 4},
    ]
    return Request(**extras[rng.integers(len(extras))], options=Options(**options))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_brute_force(model, seed):
    """Under random knowledge, every kind of request gets the classes that brute force ranks."""
    rng = np.random.default_rng([seed, MODELS.index(model)])
    knowledge = random_knowledge(rng, model, 4) if seed % 4 else ()
    problem = random_statement_problem(rng, model, 4, OBJECTIVES[seed % 3], knowledge)
    rule_set = (
        None if model in ("amp", "mvr") else str(rng.choice(["original", "refined", "redundant"]))
    )
    request = random_request(rng, problem, rule_set=rule_set)
    outcome = solve(problem, request, Budget(threads=1 + (seed == 5)))
    assert_agrees(problem, request, outcome)
    assert outcome.complete
