"""What the default finds on tables shaped as real ones are."""

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import skeleton
from exactpgm.models.equivalence import class_key

CHAIN = {("a", "b"), ("b", "c"), ("c", "d")}


def pairs(table, **options):
    return set(skeleton(exactpgm.learn(table, threads=1, **options).graph))


def chain(rng, rows, noise=None, slope=0.8):
    """a -> b -> c -> d, with unit variances."""
    columns, last = {}, 0
    for name in "abcd":
        value = slope * last + (noise or rng.normal)(size=rows)
        last = columns[name] = (value - value.mean()) / value.std()
    return pd.DataFrame(columns)


def cut(values, levels=5):
    return 1 + np.searchsorted(np.linspace(-1.2, 1.2, levels - 1), values)


SHAPES = {
    "skewed": lambda frame: np.exp(1.5 * frame),
    "heavy tails": lambda frame: frame**3,
    "survey items": lambda frame: frame.apply(cut),
    "close survey items": lambda _: chain(np.random.default_rng(0), len(_), slope=1.2).apply(cut),
    "a pile of zeros at the end": lambda frame: frame.assign(d=np.exp(frame.d) * (frame.d > 0.5)),
    "a category at the end": lambda frame: frame.assign(d=np.where(frame.d > 0, "yes", "no")),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [400, 5000])
def test_a_columns_shape_makes_and_erases_no_edge(shape, rows):
    assert pairs(SHAPES[shape](chain(np.random.default_rng(1), rows))) == CHAIN


def test_a_relation_that_is_linear_as_it_stands_is_left_alone():
    rng = np.random.default_rng(2)
    result = exactpgm.learn(chain(rng, 5000, rng.exponential, slope=2))
    assert set(result.forms.values()) == {"plain"}
    assert set(skeleton(result.graph)) == CHAIN


@pytest.mark.parametrize("size", [12, 1e3, 1e5])
@pytest.mark.parametrize("columns", ["b", "ad"])
def test_one_wild_value_changes_nothing(size, columns):
    """Not in a mediator that nearly determines its child, nor in two columns of one row."""
    frame = chain(np.random.default_rng(3), 300, slope=4)
    frame.loc[7, list(columns)] = size
    result = exactpgm.learn(frame, continuous="all")
    assert set(skeleton(result.graph)) == CHAIN
    assert f"1 in {columns[0]!r}" in " ".join(result.notes)


def noise(rng, rows, columns):
    makers = (
        lambda: rng.normal(size=rows),
        lambda: np.exp(2 * rng.normal(size=rows)),
        lambda: rng.standard_cauchy(rows),
        lambda: rng.exponential(size=rows) * (rng.random(rows) < 0.05),
        lambda: np.where(rng.permutation(rows) < 2 + rows // 150, "yes", "no"),
        lambda: rng.choice(list("abcd"), rows, p=[0.6, 0.3, 0.08, 0.02]),
        lambda: rng.integers(1, 6, rows),
        lambda: np.where(rng.random(rows) < 0.3, np.nan, rng.normal(size=rows)),
    )
    return pd.DataFrame({f"v{v}": makers[rng.integers(len(makers))]() for v in range(columns)})


@pytest.mark.parametrize(("rows", "columns", "most"), [(100, 10, 1), (600, 30, 1), (200, 100, 3)])
def test_independent_columns_of_any_shape_get_few_edges(rows, columns, most):
    rng = np.random.default_rng(4)
    counts = [
        len(pairs(noise(rng, rows, columns), model="dag")) for _ in range(600 // columns // 2)
    ]
    assert np.mean(counts) < most


def test_a_few_rows_of_many_independent_columns_get_few_edges():
    assert len(pairs(np.random.default_rng(0).normal(size=(10, 250)), model="dag")) < 5


def test_rare_events_that_coincide_once_are_not_joined():
    rng = np.random.default_rng(5)
    flag, dose = np.zeros((2, 1000))
    flag[:4], dose[3:24] = 1, np.linspace(9, 1, 21)
    assert (
        pairs(
            {"flag": flag, "dose": dose * (np.arange(1000) < 7), "x": rng.normal(size=1000)},
            continuous="dose",
        )
        == set()
    )


def test_a_coincidence_does_not_weaken_a_sure_relation():
    event, flag = np.zeros((2, 4000))
    event[:20], flag[18:48] = 1, 1
    table = {"event": event, "y": np.random.default_rng(5).normal(size=4000) + 2.5 * event}
    alone, beside = (
        exactpgm.learn(own, transform="none", continuous="all").value
        for own in (table, table | {"flag": flag})
    )
    assert beside > alone - 1 > 30


def test_a_measurement_can_cause_a_category():
    rng = np.random.default_rng(6)
    age, dose = rng.normal(size=(2, 1000))
    died = np.where(age + dose + rng.logistic(size=1000) > 1, "yes", "no")
    result = exactpgm.learn({"age": age, "dose": dose, "died": died})
    assert result.equivalence_class.directed == (("age", "died"), ("dose", "died"))


@pytest.mark.parametrize("child", ["category", "measurement"])
@pytest.mark.parametrize("beside", [{}, {"w": np.random.default_rng(0).normal(size=800)}])
def test_parents_that_act_only_together_get_a_table_or_a_product(child, beside):
    rng = np.random.default_rng(7)
    a, b = rng.random((2, 800)) < 0.5
    y = (a ^ b) + 0.35 * rng.normal(size=800)
    result = exactpgm.learn({"a": a, "b": b, "y": y > 0.5 if child == "category" else y, **beside})
    assert len(result.graph.directed) == 2 and len({head for _, head in result.graph.directed}) == 1
    if child == "category" and not beside:
        assert result.forms["a"] == result.forms["b"] == "table"
    else:
        assert [edge.shape for edge in result.edges] == ["joint", "joint"]


def test_a_rating_that_follows_two_groups_only_together_is_joined_to_them():
    rng = np.random.default_rng(7)
    a, b = rng.random((2, 800)) < 0.5
    rating = np.digitize((a ^ b) + 0.5 * rng.normal(size=800), [-0.2, 0.3, 0.7, 1.2])
    result = exactpgm.learn({"a": a, "b": b, "y": rating}, ordinal="y")
    assert {frozenset((edge.a, edge.b)) for edge in result.edges} >= {frozenset("ay")}
    assert len(result.edges) == 2


def test_many_additive_causes_need_no_table():
    """A full table of seven parents would have more cells than there are rows to fill."""
    rng = np.random.default_rng(8)
    causes = rng.integers(3, size=(7, 1500))
    y = (causes == 1).sum(axis=0) - 2.3 + 0.8 * rng.logistic(size=1500) > 0
    table = {f"x{v}": np.array(list("abc"))[own] for v, own in enumerate(causes)}
    assert pairs(table | {"y": y}) == {(name, "y") for name in table}


def test_numbers_are_ordered_only_where_the_data_bear_it_out():
    rng = np.random.default_rng(9)
    frame = chain(rng, 1000)
    district = rng.integers(1, 7, 1000)
    frame = frame.assign(
        a=cut(frame.a), district=district, d=frame.d + np.array([0, 1, -1, 0, 1, -1, 1])[district]
    )
    result = exactpgm.learn(frame)
    assert (result.columns["a"], result.columns["district"]) == ("ordinal", "discrete")
    assert set(skeleton(result.graph)) == CHAIN | {("d", "district")}
    assert exactpgm.learn(frame, ordinal="district").columns["district"] == "ordinal"
    as_words = frame.assign(district=pd.Categorical(district, ordered=True))
    assert exactpgm.learn(as_words).columns["district"] == "discrete"


@pytest.mark.parametrize("kind", ["measurements", "categories"])
def test_values_missing_at_random_make_no_edge(kind):
    """Whether b is recorded depends on its neighbours, so its complete rows mislead."""
    rng = np.random.default_rng(10)
    frame = chain(rng, 4000, slope=1.2)
    if kind == "categories":
        last = rng.integers(3, size=4000)
        for name in frame:
            last = np.where(rng.random(4000) < 0.6, last, rng.integers(3, size=4000))
            frame[name] = np.array(list("xyz"))[last]
    is_lost = frame.a == frame.c if kind == "categories" else frame.a + frame.c > 0.5
    frame["e"] = frame.b.sample(frac=1, random_state=0).to_numpy()
    frame.loc[is_lost & (rng.random(4000) < 0.7), ["b", "e"]] = None
    result = exactpgm.learn(frame)
    assert (result.rows, set(skeleton(result.graph))) == (4000, CHAIN)
    assert result.restrictions["filled_values"] == frame.isna().sum().sum()
    assert "missing at random" in " ".join(str(result).split())


@pytest.mark.parametrize("columns", ["abcdgh", "gh"])
def test_units_and_orders_do_not_matter(columns):
    """Nor do the names of unordered levels, even where gaps are drawn."""
    rng = np.random.default_rng(11)
    frame = chain(rng, 500)
    frame = frame.assign(
        a=np.exp(frame.a),
        b=cut(frame.b),
        g=np.array(list("pqr"))[cut(frame.c + rng.normal(size=500), 3) - 1],
        h=np.array(list("uvw"))[cut(frame.c + 1 + rng.normal(size=500), 3) - 1],
    ).mask(rng.random((500, 6)) < 0.05)
    changed = frame.assign(
        a=7 - 1e6 * frame.a, c=frame.c / 1e4 + 3, g=frame.g.map({"p": "z", "q": "a", "r": "m"})
    )
    changed = changed.sample(frac=1, random_state=0)
    first, second = (
        exactpgm.learn(frame[list(columns)]),
        exactpgm.learn(changed[list(columns)[::-1]]),
    )
    assert first.graph == second.graph and first.graph.edges()
    assert first.value == pytest.approx(second.value, abs=1e-3)


def gappy_table(rng, kinds):
    """Measurements, counts, and categories with and without an order. Most columns have gaps."""
    size, rows = int(rng.integers(4, 8)), int(rng.choice([60, 300]))
    slopes = np.triu(rng.uniform(0.3, 1, (size, size)) * (rng.random((size, size)) < 0.5), 1)
    values = rng.normal(size=(rows, size)) @ np.linalg.inv(np.eye(size) - slopes)
    frame = pd.DataFrame(index=range(rows))
    for name, own in zip("abcdefg", values.T, strict=False):
        codes = pd.qcut(own, int(rng.integers(2, 5)), labels=False)
        shapes = {
            "plain": own,
            "skewed": np.exp(own / own.std()),
            "count": own.round().clip(-2, 2) + 2,
            "ordered": pd.Categorical(codes, ordered=True),
            "levels": np.array(list("pqrs"))[codes],
        }
        is_lost = rng.random(rows) < rng.choice([0, 0.05, 0.25])
        frame[name] = pd.Series(shapes[rng.choice(kinds or list(shapes))]).mask(is_lost)
    return frame


@pytest.mark.parametrize("model", ["lwf", "undirected"])
@pytest.mark.parametrize("kinds", [(), ("levels",), ("plain", "skewed")])
def test_the_names_of_columns_do_not_matter(kinds, model):
    rng = np.random.default_rng(0)
    for _ in range(10):
        frame = gappy_table(rng, kinds)
        names = dict(zip(frame, rng.permutation(frame.columns).tolist(), strict=True))
        first = exactpgm.learn(frame, model=model, threads=1)
        second = exactpgm.learn(frame.rename(columns=names), model=model, threads=1)
        assert second.value == pytest.approx(first.value, abs=1e-6)
        assert second.forms == {names[name]: form for name, form in first.forms.items()}
        edges = [(names[a], mark, names[b]) for a, mark, b in first.graph.edges()]
        renamed = Graph.from_edges(second.graph.nodes, edges)
        assert class_key(renamed, model) == class_key(second.graph, model)


def test_a_column_of_many_levels_is_tabled():
    rng = np.random.default_rng(12)
    site = rng.integers(80, size=2000)
    frame = chain(rng, 2000)
    frame = frame.assign(site=[f"s{own}" for own in site], d=frame.d + rng.normal(size=80)[site])
    result = exactpgm.learn(frame)
    assert result.forms["site"] == "table"
    assert set(skeleton(result.graph)) == CHAIN | {("d", "site")}


def test_tables_from_dags_seldom_need_a_chain_graph():
    rng, needed = np.random.default_rng(13), 0
    for _ in range(40):
        slopes = np.triu(rng.random((7, 7)) < 0.4, 1) * rng.uniform(0.3, 0.8, (7, 7))
        rows = rng.normal(size=(500, 7)) @ np.linalg.inv(np.eye(7) - slopes)
        needed += bool(exactpgm.learn(rows, threads=1).statistics["needs_blocks"])
    assert needed <= 1
