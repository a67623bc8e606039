"""Every vector kernel of every module gives the portable one's answers, to the last bit."""

import platform
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm import _chain, _network
from exactpgm.budget import Budget
from exactpgm.engines.native import statements
from exactpgm.engines.native.listed_networks import search_rows
from exactpgm.engines.native.statement_core import Settings
from exactpgm.engines.problem import Request, ScoreProblem
from exactpgm.engines.scores.column_generation import Generation
from exactpgm.inference.simulate import sample_gaussian
from exactpgm.knowledge.constraints import AtMost
from exactpgm.prepare.densities import Measured
from exactpgm.regression.logistic import Logistic
from exactpgm.scores.listing.parent_sets import list_parent_sets
from exactpgm.scores.orders import Effort, search_orders
from exactpgm.scores.table_score import terms_by_child
from tests.engines.network_problems import gaussian_families, problem_of
from tests.statements.samples import table_of
from tests.support.random_problems import MODELS, noisy_problem, random_graph
from tests.support.tables import scored

pytestmark = pytest.mark.compiled

CPP = Path(__file__).parents[1] / "cpp"
MODULES = [
    import_module(f"exactpgm._{path.parent.name}")
    for path in CPP.glob("*/bindings.cpp")
    if any("common/simd.hpp" in own.read_text() for own in path.parent.rglob("*pp"))
]


@contextmanager
def forced(kernel):
    fastest = _chain.kernel()
    try:
        if not all(module.use_kernel(kernel) for module in MODULES):
            pytest.skip(f"this processor has no {kernel}")
        assert {module.kernel() for module in MODULES} == {kernel}
        yield
    finally:
        for module in MODULES:
            module.use_kernel(fastest)


def statement_search(model, method, objective):
    _, problem = noisy_problem(np.random.default_rng(4), model, 6, objective, errors=0.1)
    outcome = statements.solve(problem, Request(), Budget(), Settings(method))
    return outcome.solutions, outcome.statistics["nodes"]


def network_search(method):
    problem = problem_of(gaussian_families(np.random.default_rng(0), 14))
    answer = search_rows(problem.source, problem.rules, Budget(), method=method)
    return answer.networks, answer.bound, answer.work


def measurements(size):
    rng = np.random.default_rng(0)
    graph = random_graph(rng, "dag", size, 0.4)
    return pd.DataFrame(sample_gaussian(graph, 400, rng), columns=graph.nodes)


def score_of(kind, size):
    """Under `levels`, each of the first variables is two features."""
    frame = measurements(size)
    cut = {"plain": [], "levels": frame.columns[:3], "table": frame.columns}[kind]
    columns = {
        name: np.digitize(values, values.quantile([0.3, 0.7])) if name in cut else values.to_numpy()
        for name, values in frame.items()
    }
    return scored(table_of(columns), "posterior" if kind == "levels" else "bic")


def order_search(kind):
    return search_orders(terms_by_child(score_of(kind, 12)), Effort(3), Budget())


def parent_sets(kind):
    source = score_of(kind, 10)
    capped, free = (ScoreProblem("dag", rules, source) for rules in ((AtMost(2, "parents"),), ()))
    listed = list_parent_sets(source, capped.rules, Budget())
    more = Generation(source, free.rules, Budget()).needed_sets(listed, 2, Budget(), np.inf)
    return listed.scores.tolist(), more.scores.tolist()


def probabilities():
    return exactpgm.probabilities(measurements(10), threads=1).to_dict()["edges"]


def curves():
    frame = measurements(6)
    frame["bent"] = frame.iloc[:, 0] ** 2 + frame.iloc[:, 1] * frame.iloc[:, 2]
    frame["bent"] += np.random.default_rng(0).normal(size=len(frame))
    score, values = (
        scored(table_of(frame), "posterior"),
        frame.to_numpy(),
    )
    assert score.is_curved
    fit = Measured(values[:, -1]).gain([values[:, :-1].T], [np.tanh(values[:, :2]).T], 1e-3)
    return fit, search_orders(terms_by_child(score), Effort(20), Budget()).scores


def logistic():
    rng = np.random.default_rng(0)
    model, codes = Logistic(np.eye(3)[1:], rng.normal(size=(4, 700))), rng.integers(3, size=700)
    return [np.asarray(own).tolist() for own in model.height(rng.normal(size=10), codes, None)]


TASKS = [
    partial(logistic),
    *(
        partial(statement_search, model, method, objective)
        for model in MODELS
        for method in (_chain.Method.pairs, _chain.Method.growth)
        for objective in ("weight", "indep")
    ),
    *(partial(network_search, method) for method in _network.Method),
    *(
        partial(task, kind)
        for task in (order_search, parent_sets)
        for kind in ("plain", "levels", "table")
    ),
    partial(probabilities),
    partial(curves),
]


@cache
def portable(task):
    with forced("portable"):
        return task()


@pytest.mark.parametrize("kernel", ["avx2", "avx512"])
@pytest.mark.parametrize(
    "task", TASKS, ids=lambda t: "-".join(map(str, (t.func.__name__, *t.args)))
)
def test_kernels_are_equal(task, kernel):
    with forced(kernel):
        found = task()
    assert portable(task) == found


@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc/cpuinfo")
def test_every_module_starts_with_the_widest_kernel():
    """Under every compiler, so that the comparison above is skipped only for the processor."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {
        "avx512": {"avx512bw", "avx512dq", "avx512vl", "avx512_vpopcntdq"},
        "avx2": {"avx2", "bmi2"},
        "portable": set(),
    }
    widest = next(kernel for kernel, needed in needs.items() if needed <= flags)
    assert {module.kernel() for module in MODULES} == {widest}
