"""Beyond the limit on variables, `learn` holds no number for each pair. Here that limit is 20."""

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.data import limits
from exactpgm.errors import InputError
from exactpgm.scores.posterior import wide

pytestmark = pytest.mark.compiled


@pytest.fixture(scope="module")
def frame():
    rng, lines = np.random.default_rng(0), []
    for v in range(40):
        line = rng.normal(size=600) + sum(0.7 * lines[u] for u in rng.permutation(v)[: v % 3])
        lines.append(line / line.std())
    table = pd.DataFrame(np.array(lines).T).add_prefix("x")
    return table.assign(
        x5=np.exp(table.x5), x38=np.array(list("bca"))[np.digitize(table.x38, [-0.5, 0.5])]
    )


@pytest.fixture
def narrow(monkeypatch):
    def set_limit():
        monkeypatch.setattr(limits, "MAX_VARIABLES", 20)
        monkeypatch.setattr(wide, "CANDIDATES", 16)
        monkeypatch.setattr(wide, "_NEWCOMERS", 5)

    return set_limit


def test_candidates_lead_to_the_graph_of_the_whole_search(frame, narrow):
    options = {"model": "dag", "transform": "ranks", "max_parents": 2}
    whole = exactpgm.learn(frame, **options)
    narrow()
    one, two = (exactpgm.learn(frame, threads=threads, **options) for threads in (1, 2))
    assert (whole.status, one.status, one.bound) == ("optimal", "limit", None)
    assert one.run.problem.source.encoding.is_wide and "too wide" in one.notes[-1]
    assert (one.graph, one.value) == (two.graph, two.value)
    assert one.value == pytest.approx(whole.value, abs=1e-6)
    assert one.narrowed_class == whole.narrowed_class


def test_a_wide_table_may_lack_values(frame, narrow):
    narrow()
    holes = np.random.default_rng(1).random(frame.shape) < 0.01
    found = exactpgm.learn(frame.mask(holes), max_parents=1)
    assert max(map(len, found.graph.parents.values())) == 1
    assert found.restrictions["filled_values"] >= holes.sum() and found.restrictions["no_curves"]


@pytest.mark.parametrize("options", [{"forbid": "x1->x2"}, {"model": "undirected"}, {"top": 2}])
def test_what_needs_every_pair_is_refused(frame, narrow, options):
    narrow()
    with pytest.raises(InputError, match=f"40 variables.* with `?{next(iter(options))}"):
        exactpgm.learn(frame, **options)
