"""Time and memory limits hold in every step, and a graph that they cut short is feasible."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm import Graph, _scoring
from exactpgm import budget as budgets
from exactpgm.api import pipeline, resources
from exactpgm.api.task import read_evidence
from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.engines.problem import Outcome
from exactpgm.errors import LimitReached, MemoryRefused
from exactpgm.knowledge.constraints import Edge
from exactpgm.knowledge.rules import compile_rules
from exactpgm.options import Options
from exactpgm.scores.listing.parent_sets import list_parent_sets

MIB = 1 << 20
DAG = Graph("abcgks", ["ab", "gb", "bk", "gk", "bc", "kc", "cs", "as"])
WITH_A_LINE = Graph("abcgks", ["ab", "gk", "bc", "kc", "cs"], ["bk"])
ESTIMATES = {
    "fit": lambda table, **limits: exactpgm.fit(table, WITH_A_LINE, **limits).coefficients,
    "query": lambda table, **limits: exactpgm.query(table, DAG, "s", do={"b": 1}, **limits).answers,
    "slope": lambda table, **limits: exactpgm.effect(table, DAG, "b", "c", **limits).effects,
    "odds": lambda table, **limits: exactpgm.effect(table, DAG, "b", "s", **limits).effects,
}
SEARCHES = {
    "learn": lambda table, **limits: exactpgm.learn(table, threads=1, **limits).graph,
    "bootstrap": lambda table, **limits: exactpgm.bootstrap(table, resamples=1, **limits).graph,
}


def read(columns, **options):
    return read_evidence(pd.DataFrame(columns), Options(**options), Budget())


def mixed(rows):
    rng = np.random.default_rng(0)
    a, g = rng.normal(size=rows), rng.integers(4, size=rows)
    b = a + 0.3 * g + rng.normal(size=rows)
    k = np.digitize(b + rng.logistic(size=rows), [-1, 1])
    c = b + 0.5 * k + a * b + rng.normal(size=rows)
    g, k = np.array(list("pqrs"))[g], np.array(["red", "green", "blue"])[k]
    return read({"a": a, "b": b, "c": c, "g": g, "k": k, "s": c + rng.logistic(size=rows) > 0})


def many_levels(levels, rows):
    rng = np.random.default_rng(0)
    codes = np.arange(rows) % levels
    columns = {"x": [f"l{code:04}" for code in codes], "y": codes + rng.normal(size=rows)}
    return read(columns, discrete="x"), Graph("xy", ["xy"])


@pytest.fixture(scope="module")
def tall():
    return mixed(100_000)


@pytest.fixture
def traced(monkeypatch):
    """Runs a job in a process whose size is what the job has allocated: its answer and its peak."""
    for module in (budgets, resources):
        monkeypatch.setattr(module, "resident", lambda _=False: tracemalloc.get_traced_memory()[0])

    def run(job, *arguments, **limits):
        tracemalloc.start()
        try:
            try:
                answer = job(*arguments, **limits)
            except MemoryRefused:
                answer = None
            return answer, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return run


@pytest.mark.parametrize("name", [*ESTIMATES, *SEARCHES])
def test_a_job_fits_in_the_limit_or_is_refused_within_it(name, tall, traced):
    job = (ESTIMATES | SEARCHES)[name]
    job(mixed(300))  # Its imports are not to count.
    for limit in (12, 18, 26, 36, 60):
        answer, peak = traced(job, tall, memory_limit=f"{limit}M")
        assert peak < limit * MIB
        if answer:
            break
    assert answer and (limit <= 26 or name in (*SEARCHES, "query", "odds"))


@pytest.mark.parametrize("name", ESTIMATES)
def test_estimates_do_not_depend_on_the_parts_of_the_rows(name, monkeypatch):
    def numbers():
        found = ESTIMATES[name](table)
        items = (x for each in found for x in each)
        flat = (y for x in items for y in (x.values() if isinstance(x, dict) else [x]))
        return [x for x in flat if isinstance(x, float)]

    table = mixed(500)
    whole = numbers()
    monkeypatch.setattr(budgets, "NUMBERS_A_PART", 300)
    assert whole and numbers() == pytest.approx(whole, rel=1e-6)


def test_a_cause_with_too_many_levels_is_refused_before_its_design_is_made(traced):
    table, graph = many_levels(2000, 20_000)
    answer, peak = traced(exactpgm.effect, table, graph, "x", "y", memory_limit="100M")
    assert answer is None and peak < 10 * MIB


def test_a_cause_with_many_levels_needs_no_design_of_all_the_rows(traced):
    table, graph = many_levels(200, 30_000)
    exactpgm.effect(mixed(300), DAG, "b", "c")
    answer, peak = traced(exactpgm.effect, table, graph, "x", "y")
    assert peak < 8 * 200 * 30_000 / 4
    assert [each.estimate for each in answer.effects] == pytest.approx(range(1, 200), abs=0.6)


@pytest.mark.parametrize(
    ("name", "phases"),
    [
        ("fit", {"fitting the graph"}),
        ("query", {"fitting the graph", "sampling"}),
        ("slope", {"estimating the effect"}),
        ("odds", {"estimating the effect"}),
    ],
)
def test_the_clock_is_read_within_each_pass_and_the_step_is_named(name, phases, tall, monkeypatch):
    asked = []
    monkeypatch.setattr(Budget, "spent", lambda budget: asked.append(budget.progress.phase))
    ESTIMATES[name](tall)
    assert phases <= set(asked) and len(asked) > 30
    monkeypatch.setattr(Budget, "spent", lambda budget: budget.progress.phase in phases)
    with pytest.raises(LimitReached, match=f"time limit was reached while ({'|'.join(phases)})"):
        ESTIMATES[name](tall)


def test_reading_is_over_once_the_input_is_read():
    budget = Budget()
    read_evidence({"a": [0.5, 2.5, 1.0], "b": [1.5, 0.5, 3.5]}, Options(), budget)
    assert budget.progress.phase == "preparing the data"


def test_what_earlier_steps_keep_counts_against_a_share_too(monkeypatch):
    budget = Budget(memory=10 * MIB, ceiling=20 * MIB).share()
    monkeypatch.setattr(budgets, "resident", lambda trim: (12 if trim else 19) * MIB)
    budget.require_memory(8 * MIB, "this", "")
    with pytest.raises(MemoryRefused, match=r"needs about 9 MiB.* leaves 8 MiB"):
        budget.require_memory(9 * MIB, "this", "")


def test_a_bootstrap_that_lacks_memory_is_refused_and_not_tried_again(monkeypatch):
    calls = []

    def refuse(*_):
        calls.append(1)
        if len(calls) == 1:  # The whole table comes first.
            return Outcome("unknown")
        raise MemoryRefused("too large")

    monkeypatch.setattr(pipeline, "solver_for", lambda *_: refuse)
    with pytest.raises(MemoryRefused, match="in a resample, too large"):
        exactpgm.bootstrap(mixed(100), resamples=50, threads=1)
    assert len(calls) < 10


def chain(columns):
    values = np.random.default_rng(0).normal(size=(60, columns)).cumsum(axis=1)
    return pd.DataFrame(values).add_prefix("x")


def test_a_listing_past_its_time_gives_each_child_its_required_parents_at_once(monkeypatch):
    source = exactpgm.learn(chain(4), objective="bic").run.problem.source
    rules = compile_rules((Edge("x0", "->", "x2"),), source.names, "dag")
    monkeypatch.delattr(_scoring, "list_parent_sets")
    listed = list_parent_sets(source, rules, Budget(deadline=0))
    parents = [list(listed.parent_indices(row)) for row in range(len(listed.scores))]
    assert parents == [[], [], [0], []] and not listed.finished
    assert listed.scores == pytest.approx([source.family(*own) for own in enumerate(parents)])


def test_the_names_are_not_listed_anew_for_each_column(monkeypatch):
    """That is quadratic, and at 5,000 columns takes seconds in which no limit is heeded."""
    source, calls = exactpgm.learn(chain(4)).run.problem.source, []
    monkeypatch.setattr(Table, "names", property(calls.append))
    assert source.terms([0, 1]) and not calls


@pytest.mark.parametrize(
    ("lines", "limits"),
    [
        (combinations(["x0", "x1", "x2"], 2), {"max_parents": 1}),
        ([("x0", "x1"), ("x1", "x2"), ("x2", "x3"), ("x3", "x0")], {"max_block": 1}),
    ],
)
def test_a_run_that_is_cut_short_returns_no_graph_beyond_the_limits(lines, limits, monkeypatch):
    def out_of_time(*_):
        raise LimitReached("the time limit was reached")

    table = chain(4)
    start = Graph(table.columns, [], lines)
    monkeypatch.setattr(pipeline, "solver_for", lambda *_: out_of_time)
    assert exactpgm.learn(table, start=start).graph == start
    assert exactpgm.learn(table, start=start, **limits).graph is None


def test_free_work_is_logged_and_not_taken_from_the_whole():
    whole = Budget(work=10)
    part = whole.share(0.5, free_work=20)
    part.spend(3)
    assert (part.work, whole.work) == (22, 7)
    part.spend(19)
    assert (part.work, whole.work, whole.log.work) == (3, 5, 22)
