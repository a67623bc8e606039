"""Learning from experiments, against trying every DAG and against the scores' definitions."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.check import verify
from exactpgm.check.scores import family_score
from exactpgm.engines.problem import Request
from exactpgm.engines.scores.driver import solve
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import common_part
from exactpgm.models.equivalence import class_key, representative
from tests.support.brute_force import _scores
from tests.support.experiments import experiment
from tests.support.graph_space import graph_space
from tests.support.random_problems import letters, random_graph

CHAIN = Graph("abcd", ["ab", "bc", "cd"])


def learn(frame, **options):
    return exactpgm.learn(frame, interventions="set", **options)


def finer_classes(space, targets):
    """Hauser and Bühlmann: equivalent, and with one skeleton once a target's arrows are cut."""
    keys = [space.class_of]
    for target in targets:
        left = space.arrow.copy()
        left[:, [letters(space.size).index(name) for name in target]] = False
        keys += list((left | left.transpose(1, 0, 2)).reshape(-1, space.count))
    return np.unique(keys, axis=1, return_inverse=True)[1].ravel()


@pytest.mark.parametrize("targets", [["a"], ["ab"], ["a", "c"], ["ab", "bc"], ["abcd"]])
def test_classes_and_their_representatives_are_those_of_the_definition(targets):
    space, targets = graph_space("dag", 4), tuple(map(tuple, targets))
    classes, keys = finer_classes(space, targets), set()
    for number in range(classes.max() + 1):
        members = [space.graph(g, letters(4)) for g in np.flatnonzero(classes == number)]
        assert len({class_key(graph, "dag", targets) for graph in members}) == 1
        assert {representative(graph, "dag", targets) for graph in members} == {
            common_part(members)
        }
        keys.add(class_key(members[0], "dag", targets))
    assert len(keys) == classes.max() + 1


def cut(frame, names, levels=3):
    labels = list("pqr")[:levels]
    return frame.assign(**{v: pd.qcut(frame[v], levels, labels).astype(str) for v in names})


@pytest.mark.parametrize(
    ("objective", "discrete"),
    [
        *[("posterior", names) for names in ("", "ab", "abcd")],
        *[("bic", names) for names in ("", "ab", "abcd")],
        ("aic", ""),
        ("bge", ""),
        ("bdeu", "abcd"),
        ("k2", "abcd"),
    ],
)
@pytest.mark.parametrize("targets", [["", "a"], ["ab", "c", ""], ["b", "bc"], ["a", "b", "c", "d"]])
def test_the_best_classes_are_those_of_brute_force(objective, discrete, targets):
    rng = np.random.default_rng(len(targets) + len(discrete))
    frame = cut(experiment(random_graph(rng, "dag", 4, 0.7), targets, 150, rng), discrete)
    result, space = learn(frame, objective=objective), graph_space("dag", 4)
    problem = result.run.problem
    values, classes = _scores(problem, space), finer_classes(space, targets)
    best = np.full(classes.max() + 1, -np.inf)
    np.maximum.at(best, classes, values)
    if objective != "k2" and not problem.table.is_curved:
        is_fitted = np.isfinite(values)
        assert values[is_fitted] == pytest.approx(best[classes][is_fitted], abs=1e-7)
    assert (result.status, result.value) == ("optimal", pytest.approx(best.max(), abs=1e-6))
    expected = -np.sort(-best[np.isfinite(best)])[:12]
    outcome = solve(problem, Request(top=12), Budget())
    assert [value for _, value in outcome.solutions] == pytest.approx(expected, abs=1e-6)
    for solution in outcome.solutions:
        verify(problem, *solution)


def test_a_family_is_scored_as_on_a_table_of_its_unset_rows():
    frame = cut(experiment(CHAIN, ["", "b", "bc"], 80, np.random.default_rng(0)), "abcd")
    source = learn(frame, objective="bdeu").run.problem.source
    rest = frame[frame["set"] == ""].drop(columns="set")
    alone = exactpgm.learn(rest, objective="bdeu", model="dag").run.problem.source
    assert source.family(1, [0, 2]) == pytest.approx(alone.family(1, [0, 2]))
    assert source.family(0, [1]) != pytest.approx(alone.family(0, [1]))


@pytest.mark.parametrize("objective", ["posterior", "bic", "bge"])
@pytest.mark.parametrize("kind", ["measured", "mixed", "interacting"])
def test_a_parent_may_be_constant_where_its_child_is_scored(objective, kind):
    rng = np.random.default_rng(1)
    frame = experiment(CHAIN, ["", "ac"], 200, rng)
    frame["a"] = np.where(frame["set"] == "", 0.1, frame["a"])
    if kind != "measured" and objective != "bge":
        u, v = rng.integers(2, size=(2, len(frame)))
        frame["u"], frame["v"] = np.where(frame["set"] == "", "x", np.where(u, "y", "x")), v
        frame["w"] = (u ^ v if kind == "interacting" else u) ^ (rng.random(len(frame)) < 0.1)
    frame["set"] = frame["set"].str.replace("a;", "")
    source = learn(frame, objective=objective).run.problem.source
    for child in range(len(source.names)):
        for parents in combinations(set(range(len(source.names))) - {child}, 2):
            assert source.family(child, parents) == pytest.approx(
                family_score(source, child, parents), abs=1e-6
            )


def test_with_no_options_an_experiment_settles_directions(tmp_path, command):
    frame = experiment(CHAIN, ["", "c"], 500, np.random.default_rng(2))
    result = learn(frame, all_optimal=True)
    shown = Graph("abcd", ["bc", "cd"], ["ab"])
    assert (result.model, result.equivalence_class, result.determined) == ("dag", shown, shown)
    assert result.unique and result.interventions == (("c",),)
    assert any("only DAGs" in note for note in result.notes)
    assert "not scored on the rows where they were set: c" in str(result)
    assert exactpgm.score(frame, result, interventions="set").value == pytest.approx(result.value)

    result.save(saved := tmp_path / "result.json")
    backwards = Graph("abcd", ["dc", "cb", "ba"])
    (other := tmp_path / "other.json").write_text(json.dumps(backwards.to_dict()))
    assert exactpgm.representative(saved) == shown
    assert exactpgm.compare(CHAIN, saved).distance == 0
    assert exactpgm.compare(backwards, result).distance == 3
    assert command("compare", other, saved, "--model", "dag", "--json").json["distance"] == 3
    assert not exactpgm.equivalent(backwards, result)
    assert exactpgm.effect(frame, result, "c", "d", interventions="set").identified

    edges = exactpgm.probabilities(frame, interventions="set").edges
    forward = {(edge.a, edge.b): edge.forward for edge in edges}
    assert forward["c", "d"] > 0.95 and 0.3 < forward["a", "b"] < 0.7


def test_the_bootstrap_counts_the_finer_classes():
    frame = experiment(CHAIN, ["", "c"], 500, np.random.default_rng(2))
    found = exactpgm.bootstrap(frame, interventions="set", resamples=4)
    edges = {(edge.a, edge.b): edge for edge in found.edges}
    assert edges["c", "d"].forward == edges["a", "b"].undirected == 1
    assert found.equivalence_class == Graph("abcd", ["bc", "cd"], ["ab"])


@pytest.mark.parametrize("objective", ["posterior", "bic"])
def test_a_variable_that_is_always_set_has_no_parents(objective):
    frame = experiment(CHAIN, ["b"], 500, np.random.default_rng(3))
    result = learn(frame, objective=objective)
    assert result.equivalence_class == Graph("abcd", ["bc", "cd"])


def test_far_settings_are_neither_wild_nor_ranked():
    frame = experiment(CHAIN, ["", "", "", "b"], 300, np.random.default_rng(4), shift=12)
    frame = frame.iloc[:902]
    result = learn(frame)
    assert set(result.forms.values()) == {"plain"} and not result.restrictions
    assert result.equivalence_class == CHAIN


@pytest.mark.parametrize("discrete", [False, True])
def test_gaps_are_not_filled_from_a_variable_that_was_set(discrete):
    rng = np.random.default_rng(5)
    frame = experiment(CHAIN, ["", "b", "c"], 4000, rng, shift=2)
    if discrete:
        levels = rng.integers(3, size=len(frame))
        for name in "abcd":
            is_fresh = (frame["set"] == name) | (rng.random(len(frame)) < 0.3)
            levels = np.where(is_fresh, rng.integers(3, size=len(frame)), levels)
            frame[name] = np.array(list("pqr"))[levels]
    frame[list("abcd")] = frame[list("abcd")].mask(rng.random((len(frame), 4)) < 0.15)
    assert learn(frame).equivalence_class == CHAIN


def test_toulbar2_agrees():
    pytest.importorskip("pytoulbar2")
    rng = np.random.default_rng(6)
    frame = experiment(random_graph(rng, "dag", 7), ["", "a", "cd"], 200, rng)
    ours, theirs = learn(frame), learn(frame, engine="toulbar2")
    assert theirs.equivalence_class == ours.equivalence_class
    with pytest.raises(InputError, match="cannot list the classes"):
        learn(frame, engine="toulbar2", top=2)


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "weight"},
        {"model": "amp"},
        {"model": "undirected"},
        {"engine": "pc"},
        {"engine": "clingo"},
        {"max_block": 3},
    ],
)
def test_what_cannot_honour_experiments_says_so(options):
    frame = experiment(CHAIN, ["", "c"], 50, np.random.default_rng(7))
    with pytest.raises(InputError, match="honour"):
        learn(frame, **options)
    with pytest.raises(InputError, match="honour"):
        exactpgm.test_independence(frame, "a", "b", interventions="set")
