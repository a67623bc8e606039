import math
from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm import _network, _scoring
from exactpgm.api import pipeline
from exactpgm.budget import Budget
from exactpgm.check.scores import family_score
from exactpgm.engines.listed_families import families_of
from exactpgm.engines.native.listed_networks import solve_listed
from exactpgm.engines.problem import Request, ScoreProblem
from exactpgm.engines.scores import column_generation, driver
from exactpgm.engines.scores import determinant_cut as determinant_cut_module
from exactpgm.engines.scores.column_generation import Generation
from exactpgm.engines.scores.determinant_cut import DeterminantCut
from exactpgm.engines.scores.driver import solve
from exactpgm.engines.scores.effort import Effort
from exactpgm.engines.scores.scope import Scope
from exactpgm.engines.scores.unbeaten_sets import UnbeatenSets
from exactpgm.errors import InputError
from exactpgm.knowledge.constraints import AtMost, Edge
from exactpgm.prepare.family_terms import FamilyTerms
from exactpgm.prepare.forms import Columns, straight_encoding
from exactpgm.scores.listing import every_subset, parent_sets
from exactpgm.scores.listing.parent_sets import list_parent_sets
from exactpgm.scores.posterior.curves import Term
from exactpgm.scores.posterior.encoding import Encoding
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.priors import PRIORS
from tests.engines.network_problems import best_score
from tests.scores.score_tables import random_table
from tests.statements.samples import table_of
from tests.support.tables import scored

pytestmark = pytest.mark.compiled

KINDS = {
    "gaussian": ([0], ["bic", "aic", "bge", "posterior"]),
    "discrete": ([2, 2, 3], ["bic", "aic", "bdeu", "k2"]),
    "mixed": ([0, 0, 2], ["bic", "aic"]),
}


def generated(problem, listed_size, budget=None, most_work=math.inf, is_started=True):
    capped = ScoreProblem(
        "dag", (*problem.knowledge, AtMost(listed_size, "parents")), problem.source
    )
    listed = list_parent_sets(problem.source, capped.rules, Budget())
    generation = Generation(problem.source, problem.rules, Budget())
    start = best_of(listed) if is_started else ()
    return generation.needed_sets(listed, listed_size, budget or Budget(), most_work, start)


def best_of(listed):
    best = solve_listed(ScoreProblem("dag", (), listed), Request(), Budget()).best
    return families_of(best.graph)


def as_families(listed):
    return [
        {tuple(listed.parent_indices(row)): listed.scores[row] for row in range(first, end)}
        for first, end in zip(listed.starts, listed.starts[1:], strict=False)
    ]


def with_a_hub(size, parents, rows=400):
    """Independent columns, but for the last, which is the sum of several and some noise."""
    values = np.random.default_rng(0).normal(size=(rows, size))
    values[:, -1] += values[:, :parents].sum(axis=1)
    table = table_of({f"v{place}": column for place, column in enumerate(values.T)})
    return scored(table, "bic")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_generated_sets_hold_the_optimum(kind, seed):
    """They give the optimum of a plain dynamic programme over the whole enumeration."""
    rng, (arities, scores) = np.random.default_rng(seed), KINDS[kind]
    for _ in range(15):
        size, rows = int(rng.integers(4, 10)), int(rng.choice([12, 60, 1000]))
        table = random_table(rng.choice(arities, size).tolist(), rows, rng.integers(1 << 30))
        pairs = [rng.choice(table.names, 2, replace=False).tolist() for _ in range(rng.integers(4))]
        knowledge = [Edge(a, "->", b, False) for a, b in pairs]
        knowledge += [AtMost(3, "parents")] * bool(rng.random() < 0.3)
        problem = ScoreProblem("dag", tuple(knowledge), scored(table, str(rng.choice(scores))))
        every = as_families(list_parent_sets(problem.source, problem.rules, Budget(), math.inf))
        needed = as_families(generated(problem, int(rng.integers(3))))
        assert best_score(needed) == pytest.approx(best_score(every), abs=1e-6)
        for own, all_own in zip(needed, every, strict=True):
            assert own == pytest.approx({parents: all_own[parents] for parents in own}, abs=1e-6)


def measurements(rng, size, rows, least_noise):
    """Each column is a mix of earlier ones, and some have very little noise of their own."""
    values = rng.normal(size=(rows, size))
    density = rng.choice([0.1, 0.3, 0.6])
    for child in range(1, size):
        effects = rng.normal(size=child) * (rng.random(child) < density)
        noise = least_noise if rng.random() < 0.25 else 1
        values[:, child] = values[:, :child] @ effects + noise * values[:, child]
        values[:, child] /= values[:, child].std()
    return {f"v{place}": column for place, column in enumerate(values.T)}


def gaussian_score(rng, size):
    rows, noise = rng.choice([15, 60, 1000, 20_000]), rng.choice([1, 0.1, 0.01, 0.003])
    name = rng.choice(["bic", "bic", "posterior", "bge"])
    options = {"edge_cost": rng.choice([0, 0.5, 8]), "transform": "none"}
    if name == "bic":
        options["penalty"] = rng.choice([0.05, 1, 6])
    return scored(table_of(measurements(rng, size, rows, noise)), name, **options)


def score_of_features(rng, size):
    """The posterior, where a variable has up to five features, as a category does."""
    widths, rows = rng.choice([1, 1, 2, 3, 4, 5], size).tolist(), int(rng.choice([80, 1000]))
    features = measurements(rng, sum(widths), rows, rng.choice([1, 0.05]))
    values = np.column_stack(list(features.values()))
    values += rng.choice([0, 2]) * rng.normal(size=values.shape)
    blocks = np.split(values - values.mean(axis=0), np.cumsum(widths)[:-1], axis=1)
    values = np.hstack([np.linalg.qr(block)[0] for block in blocks])
    encoding = Encoding(rows, tuple(widths), values.T @ values, values[:0], (None,) * size)
    table = table_of(measurements(rng, size, rows, 1))
    return replace(scored(table, "posterior", transform="none"), encoding=encoding)


def curved_score(rng, size):
    """Curves and products act, and some of them are on offer, among others that do not act."""
    rows = int(rng.choice([80, 1000]))
    values = rng.normal(size=(rows, size))
    for child in range(1, size):
        a, b, c = values[:, rng.integers(child, size=3)].T
        values[:, child] += rng.normal(size=3) @ [a, np.cos(2 * b), np.tanh(a) * np.tanh(c)]
        values[:, child] /= values[:, child].std()
    table = table_of({f"v{place}": column for place, column in enumerate(values.T)})
    columns = Columns.of(table, "none", Budget())
    terms = FamilyTerms(columns, slice(None), 1, Budget())
    every = [Term(*p, k) for p in combinations_with_replacement(range(size), 2) for k in (0, 1)]
    offers = [
        [own for own in every if terms.may_have(v, own) and rng.random() < 0.3] for v in range(size)
    ]
    encoding = replace(straight_encoding(columns, {}, Budget()), curves=terms.curves(offers))
    encoding = encoding.reordered(columns.places, columns.rows)
    return Posterior("posterior", table, PRIORS["sparse"](size), encoding)


@pytest.mark.parametrize("score", [gaussian_score, score_of_features, curved_score])
@pytest.mark.parametrize("seed", [0, *(pytest.param(k, marks=pytest.mark.slow) for k in (1, 2))])
def test_the_bounds_of_a_regression_lose_no_set(score, seed):
    """At real prices, a child's search finds each unbeaten set that is near the best."""
    rng, searches = np.random.default_rng(seed), 0
    for _ in range(15):
        size = int(rng.integers(5, 8 if score is curved_score else 12))
        source = score(rng, size)
        every = list_parent_sets(source, ScoreProblem("dag", (), source).rules, Budget())
        cut = determinant_cut(source, every) if rng.random() < 0.6 else None
        scores = every.scores + cut.credits(every) if cut else every.scores
        duals = _network.cut_duals(every.starts, every.parents, scores, [], 3e6, 1, never)
        terms = source.terms(range(size))
        for child in filter(terms.is_regression, range(size)):
            searches += 1
            rows, slack = every.rows(child), rng.choice([0.001, 2, 30])
            priced, sets = duals.lagrangian[rows] - source.offsets[child], every.parents[rows, 0]
            others = [v for v in range(size) if v != child]
            demand = _scoring.Demand(
                child, others, 0, size, priced[sets == 0][0], slack, 0, math.inf, 10**6
            )
            found, _, best, _, finished = _scoring.generate_parent_sets(
                terms, duals.cuts, cut and cut.compiled, demand, never
            )
            assert finished
            assert best == pytest.approx(priced.max(), abs=1e-4)
            assert set(sets[priced >= priced.max() - slack + 1e-4]) <= {0, *found}
    assert searches > 50


@pytest.mark.parametrize("score", [gaussian_score, score_of_features, curved_score])
def test_the_unbeaten_sets_are_those_of_a_listing(score):
    rng, checked = np.random.default_rng(5), 0
    for _ in range(8):
        problem = ScoreProblem("dag", (Edge("v0", "->", "v1", False),), source := score(rng, 7))
        generation = Generation(source, problem.rules, Budget())
        if not generation.has_tight_bounds:
            continue
        checked += 1
        first = list_parent_sets(source, Scope(max_parents=1).narrow(problem).rules, Budget())
        found = as_families(generation.unbeaten_sets(first, 1, Budget(), math.inf))
        every = as_families(list_parent_sets(source, problem.rules, Budget()))
        for own, wanted in zip(found, every, strict=True):
            assert {parents: own[parents] for parents in wanted} == pytest.approx(wanted, abs=1e-6)
        assert not any(0 in parents for parents in found[1])
        assert generation.unbeaten_sets(first, 1, Budget(), 1) is None
    assert checked > 3


def test_the_work_of_the_unbeaten_sets_is_foreseen_from_far_less():
    problem, budget = ScoreProblem("dag", (), source := with_a_hub(16, 11)), Budget()
    first = list_parent_sets(source, Scope(max_parents=2).narrow(problem).rules, Budget())
    unbeaten = UnbeatenSets(source, problem.rules, first, 2, 1e10, budget)
    on_trials = budget.log.work
    found = unbeaten.needed_sets(budget)
    assert on_trials < budget.log.work - on_trials < 2 * unbeaten.work < 1e10
    assert len(found.scores) >= len(list_parent_sets(source, problem.rules, Budget()).scores)
    assert UnbeatenSets(source, problem.rules, first, 2, 1e3, Budget()).work == math.inf


def test_a_questionnaire_with_a_curve_is_proved_from_all_its_sets(monkeypatch):
    """The correction for rounding leaves the terms in one regression with the lines."""
    rng = np.random.default_rng(0)
    age, traits = rng.normal(size=1500), rng.normal(size=(1500, 1))
    items = traits + 0.7 * rng.normal(size=(1500, 5))
    for item in range(1, 5):
        items[:, item] = 0.8 * items[:, item - 1] + 0.6 * rng.normal(size=1500)
    frame = pd.DataFrame(np.digitize(items, [-1.2, -0.4, 0.4, 1.2]) + 1).add_prefix("item")
    frame["age"], frame["pay"] = age, np.cos(2 * age) + 0.5 * rng.normal(size=1500)
    with mock.patch.object(driver, "solve", wraps=solve) as solved:
        listed = exactpgm.learn(frame, model="dag")
    problem = solved.call_args.args[0]
    assert problem.table.is_curved
    assert problem.table.encoding.coarseness

    monkeypatch.setattr(parent_sets, "default_max_parents", lambda _: 1)
    monkeypatch.setattr(every_subset, "_MOST_VARIABLES", 0)
    monkeypatch.setattr(Generation, "needed_sets", lambda *_, **__: None)
    outcome = solve(problem, Request(effort=Effort(subsets_to_list=0)), Budget())
    assert (outcome.status, outcome.restrictions) == ("optimal", {})
    assert outcome.best.value == pytest.approx(listed.value, abs=1e-5)


def determinant_cut(source, listed):
    with suppress(InputError), mock.patch.object(determinant_cut_module, "_LEFT_OVER", 0):
        return DeterminantCut(source.straightened().pairwise(), best_of(listed))


@pytest.mark.parametrize("seed", range(3))
def test_every_network_obeys_the_determinant_cut(seed):
    """The least sum of credits, by brute force, is that of the cut, and the network attains it."""
    rng = np.random.default_rng(seed)
    for _ in range(5):
        source = score_of_features(rng, 6)
        rules = ScoreProblem("dag", (), source).rules
        every = list_parent_sets(source, rules, Budget(), math.inf)
        network, cut = best_of(every), determinant_cut(source, every)
        rival = [(child, parents[1:]) for child, parents in network]
        for most in (1e9, 1.0):
            cut.give_way(rival, most)
            credits = cut.credits(every)
            least = -best_score(as_families(replace(every, scores=-credits)))
            own, rivals = (credits[[every.row_of(*f) for f in g]].sum() for g in (network, rival))
            assert cut.least <= least
            assert own == pytest.approx(cut.least, abs=1e-3)
            assert rivals <= cut.least + most + 1e-3


def never(*_):
    return False


@pytest.mark.parametrize("seed", range(3))
def test_bounds_hold_when_the_work_runs_out(seed, monkeypatch):
    monkeypatch.setattr(column_generation, "_FIRST_LIMIT", 5e3)
    monkeypatch.setattr(column_generation, "_WORK_ON_DUALS", 1e5)
    rng, unproved = np.random.default_rng(seed), 0
    for _ in range(20):
        is_curved = rng.random() < 0.15
        source = (
            curved_score(rng, 6) if is_curved else gaussian_score(rng, int(rng.integers(6, 11)))
        )
        problem = ScoreProblem("dag", (), source)
        optimum = best_score(as_families(list_parent_sets(source, problem.rules, Budget())))
        generation = Generation(source, problem.rules, Budget(), is_timed=rng.random() < 0.5)
        first = list_parent_sets(source, Scope(max_parents=1).narrow(problem).rules, Budget())
        work, start = 10 ** rng.uniform(5.5, 8), best_of(first) * int(rng.random() < 0.7)
        needed = generation.needed_sets(first, 1, Budget(), work, start)
        bound = generation.bound(Budget())
        unproved += needed is None and bound is not None
        assert all(own is None or own >= optimum - 1e-6 for own in (bound, source.ceiling()))
        if needed:
            assert best_score(as_families(needed)) == pytest.approx(optimum, abs=1e-5)
    assert unproved


@pytest.mark.parametrize("objective", ["posterior", "bic"])
def test_a_run_without_a_proof_has_a_bound_for_any_number_of_parents(objective, monkeypatch):
    frame = pd.DataFrame(measurements(np.random.default_rng(1), 18, 300, 1))
    best = exactpgm.learn(frame, model="dag", objective=objective, max_parents=17)
    assert best.status == "optimal"
    monkeypatch.setattr(pipeline, "COUNTED", Effort(proof_work=1e5))
    result = exactpgm.learn(frame, model="dag", objective=objective)
    assert (result.status, result.restrictions) == ("limit", {})
    assert result.bound > best.value


@pytest.mark.threaded
def test_prices_spare_most_sets_whatever_the_threads():
    problem = ScoreProblem("dag", (), with_a_hub(12, 9))
    every = list_parent_sets(problem.source, problem.rules, Budget())
    one, three = (generated(problem, 1, Budget(threads=count)) for count in (1, 3))
    assert as_families(one) == as_families(three)
    assert len(one.scores) < len(every.scores) / 2
    lists = (ScoreProblem("dag", (), listed) for listed in (one, every))
    few, whole = (solve_listed(each, Request(), Budget()).solutions[0] for each in lists)
    assert few.graph == whole.graph


@pytest.mark.parametrize(
    "limits",
    [{"most_work": 1e4}, {"budget": Budget(interrupted=True)}, {"budget": Budget(memory=0)}],
)
def test_a_limit_gives_no_list(limits):
    problem = ScoreProblem("dag", (), with_a_hub(12, 5))
    assert generated(problem, 1, is_started=False, **limits) is None


@pytest.mark.parametrize("knowledge", [(), (AtMost(50, "parents"),)])
def test_a_wide_table_is_proved_with_no_cap(knowledge):
    """The hub needs more parents than the default limit allows, and sets of 50 are too many."""
    source = with_a_hub(30, 7, rows=2000)
    outcome = solve(ScoreProblem("dag", knowledge, source), Request(), Budget())
    assert (outcome.status, outcome.restrictions) == ("optimal", {})
    graph, value = outcome.solutions[0]
    assert set(graph.parents["v29"]) >= {f"v{place}" for place in range(7)}
    families = [(graph.index[v], [graph.index[p] for p in graph.parents[v]]) for v in graph.nodes]
    assert value == pytest.approx(sum(family_score(source, *family) for family in families))


@pytest.mark.slow
def test_a_narrow_table_is_listed_whole_if_generation_fails(monkeypatch):
    monkeypatch.setattr(parent_sets, "default_max_parents", lambda _: 2)
    monkeypatch.setattr(Generation, "needed_sets", lambda *_, **__: None)
    outcome = solve(ScoreProblem("dag", (), with_a_hub(12, 5)), Request(), Budget())
    assert (outcome.status, outcome.restrictions) == ("optimal", {})


def test_a_cap_that_stays_covers_the_best_graph(monkeypatch):
    """With no work to lift it, the default limit narrows the proof and not the answer."""
    monkeypatch.setattr(parent_sets, "default_max_parents", lambda _: 2)
    effort = Effort(generating_work_share=1e-6, more_generating_multiple=0, columns_for_all_sets=0)
    request = Request(effort=effort)
    outcome = solve(ScoreProblem("dag", (), with_a_hub(12, 5)), request, Budget())
    assert (outcome.status, outcome.restrictions) == ("optimal", {"max_parents": 5})
    assert max(map(len, outcome.solutions[0].graph.parents.values())) == 5
