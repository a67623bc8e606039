"""Python's own steps give the same answers and errors on any number of threads."""

import threading

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.errors import LimitReached

LARGE = 1 << 20


def test_items_run_side_by_side_and_keep_their_order():
    both = threading.Barrier(2, timeout=60)

    def square(item):
        both.wait()
        return item * item

    assert Budget(threads=2).map(square, range(6), LARGE) == [0, 1, 4, 9, 16, 25]


def test_the_error_is_that_of_the_first_item_that_has_one():
    has_failed = threading.Event()

    def fail(item):
        if not item:
            has_failed.wait(60)
        has_failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        Budget(threads=2).map(fail, range(4), LARGE)


def test_threads_are_only_as_many_as_memory_has_room_for():
    used = Budget(threads=4, memory=12 * LARGE).map(
        lambda _: threading.Event().wait(0.005) or threading.get_ident(), range(8), LARGE
    )
    assert set(used) == {threading.get_ident()}


def test_a_spent_budget_starts_no_item():
    with pytest.raises(LimitReached):
        Budget(threads=2, deadline=0).map(pytest.fail, "ab", LARGE)


def test_a_long_curved_table_has_one_result():
    rng = np.random.default_rng(0)
    a, b, c, d = rng.normal(size=(4, 52_000))
    b += a * a
    c = np.where(rng.random(len(c)) < 0.02, np.nan, c + a * b / 2)
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "d": np.exp(d + a), "e": d > b - 1})
    one, three = (exactpgm.learn(frame, threads=count, model="dag") for count in (1, 3))
    assert any(edge.shape == "curved" for edge in one.edges)
    assert (one.value, one.edges, one.forms) == (three.value, three.edges, three.forms)


def test_a_long_table_with_gaps_has_one_fit():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 52_000)).cumsum(axis=0)
    frame = pd.DataFrame({"a": a, "b": np.where(rng.random(len(b)) < 0.02, np.nan, b), "c": c > 0})
    graph = exactpgm.Graph(list("abc"), [("a", "b"), ("b", "c")])
    one, three = (exactpgm.fit(frame, graph, threads=count) for count in (1, 3))
    assert one.coefficients == three.coefficients
