"""The network search under a limit on counted work."""

import math
import time

import numpy as np
import pytest

from exactpgm._network import Method, options
from exactpgm.budget import Budget
from exactpgm.engines.native.listed_networks import search_rows
from tests.engines.network_problems import arbitrary_families, gaussian_families, problem_of


def search(problem, threads=1, most_work=math.inf, **keywords):
    return search_rows(
        problem.source, problem.rules, Budget(threads=threads, work=most_work), **keywords
    )


def value_of(problem, answer):
    return problem.source.scores[answer.networks[0]].sum()


@pytest.mark.parametrize("method", Method)
def test_any_limit_leaves_a_network_and_a_true_bound(method):
    problem = problem_of(gaussian_families(np.random.default_rng(1), 14))
    whole = search(problem, method=method)
    assert whole.proved and not whole.out_of_work
    best = value_of(problem, whole)
    for share in (0, 0.01, 0.1, 0.3, 0.6):
        answer = search(problem, method=method, most_work=share * whole.work)
        assert answer.out_of_work and not answer.proved
        assert value_of(problem, answer) <= best + 1e-6 <= answer.bound + 2e-6
    ample = search(problem, method=method, most_work=100 * whole.work)
    assert ample.proved and ample.networks == whole.networks


def test_neither_threads_nor_pauses_change_the_answer():
    problem = problem_of(arbitrary_families(np.random.default_rng(2), 60, 200))
    alone = search(problem, most_work=2e8)
    other = search(problem, threads=3, most_work=2e8, on_progress=lambda *_: time.sleep(0.05))
    assert alone.out_of_work
    assert (alone.networks, alone.bound, alone.work) == (other.networks, other.bound, other.work)


def test_threads_share_one_table_of_all_the_variables(monkeypatch):
    """At 22 variables it has several chapters."""
    monkeypatch.setattr(options, "pdb_at_once", 22)
    problem = problem_of(gaussian_families(np.random.default_rng(6), 22, most=2))
    alone, shared = (search(problem, threads) for threads in (1, 3))
    assert alone.proved and alone.subsets and not alone.nodes
    assert (alone.networks, alone.work) == (shared.networks, shared.work)
    assert alone.networks == search(problem, method=Method.branch_and_cut).networks


def test_a_hopeless_proof_is_given_up_early():
    answer = search(
        problem_of(arbitrary_families(np.random.default_rng(3), 90, 300)), most_work=4e9
    )
    assert answer.out_of_work and answer.work < 2e9


def test_a_start_that_stands_saves_work():
    problem = problem_of(gaussian_families(np.random.default_rng(4), 30, most=2))
    cold = search(problem, method=Method.branch_and_cut)
    warm = search(problem, method=Method.branch_and_cut, start=cold.networks[0])
    assert warm.proved and warm.networks == cold.networks
    assert warm.work < 0.75 * cold.work


def test_the_limit_holds_in_the_set_up_of_a_wide_problem():
    problem = problem_of(arbitrary_families(np.random.default_rng(5), 2000, 3))
    answer = search(problem, most_work=1e8)
    assert answer.networks and answer.work < 3e8


@pytest.mark.parametrize("name", [name for name in dir(options) if not name.startswith("_")])
def test_no_option_of_the_search_changes_the_optimum(name, monkeypatch):
    """Each is halved, or switched off, as the ablation benchmark does."""
    problem = problem_of(gaussian_families(np.random.default_rng(6), 11, most=2))
    best = search(problem).networks
    usual = getattr(options, name)
    monkeypatch.setattr(options, name, type(usual)(usual / 2) if usual is not True else False)
    for method in Method:
        answer = search(problem, method=method)
        assert answer.proved and answer.networks == best
