"""What every public function has in common."""

import doctest
import inspect
import re
from typing import get_args

import pytest

import exactpgm
from exactpgm import Graph, InputError
from exactpgm.engines.engine import EngineName
from exactpgm.engines.registry import ENGINES
from exactpgm.models.model import ModelName
from exactpgm.models.registry import MODELS
from exactpgm.options import Options
from tests.support.small_tables import collider_table

FUNCTIONS = [name for name in exactpgm.__all__ if name.islower()]
ARROW = Graph("abc", [("a", "b")])
CYCLE = Graph("abc", [("a", "b"), ("b", "c"), ("c", "a")])
OF_A_GRAPH = {
    "separated": lambda graph, model: exactpgm.separated(graph, model, "a", "c"),
    "open_route": lambda graph, model: exactpgm.open_route(graph, model, "a", "c"),
    "equivalent": lambda graph, model: exactpgm.equivalent(graph, graph, model),
    "representative": exactpgm.representative,
    "compare": lambda graph, model: exactpgm.compare(graph, graph, model),
    "write_graph": lambda graph, model: exactpgm.write_graph(graph, model, "graph.json"),
    "to_networkx": lambda graph, model: list(exactpgm.to_networkx(graph, model).edges),
    "to_pgmpy": lambda graph, model: list(exactpgm.to_pgmpy(graph, model).edges),
    "score": lambda graph, model: exactpgm.score(table(), graph, model=model),
    "fit": lambda graph, model: exactpgm.fit(table(), graph, model=model).dimension,
}


def table(columns="abc"):
    return collider_table()[list(columns)]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_has_an_example_that_runs(name):
    function = getattr(exactpgm, name)
    known = {"exactpgm": exactpgm, "frame": table("abcd"), name: function}
    example = doctest.DocTestParser().get_doctest(function.__doc__, known, name, None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert tried and not failed


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_parameter_is_typed_and_described(name):
    function = getattr(exactpgm, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty
        assert re.search(rf"(?m)^[\w, ]*\b{parameter.name}\b[\w, ]* : ", function.__doc__)


def test_editors_know_the_registries_names():
    assert (get_args(ModelName), get_args(EngineName)) == (tuple(MODELS), tuple(ENGINES))
    assert {name for engine in ENGINES.values() for name in engine.options} <= vars(
        Options()
    ).keys()


@pytest.mark.parametrize("call", OF_A_GRAPH.values(), ids=list(OF_A_GRAPH))
def test_unknown_models_and_invalid_graphs_are_refused(call):
    with pytest.raises(InputError, match="'AMP'"):
        call(ARROW, "AMP")
    with pytest.raises(InputError, match="cycle"):
        call(CYCLE, "dag")
    with pytest.raises(InputError, match="<->"):
        call(Graph("abc", bidirected=[("a", "b")]), "lwf")


@pytest.mark.parametrize("call", OF_A_GRAPH.values(), ids=list(OF_A_GRAPH))
def test_a_result_stands_for_its_graph_and_model(call):
    result = exactpgm.learn(table(), model="dag")
    assert call(result, None) == call(result.graph, "dag")


def test_an_option_that_would_be_ignored_is_refused():
    for function, arguments, keyword in [
        (exactpgm.score, [ARROW], {"top": 2}),
        (exactpgm.fit, [ARROW], {"forbid": "a->b"}),
        (exactpgm.bootstrap, [], {"all_optimal": True}),
        (exactpgm.local_scores, [], {"alpha": 0.1}),
        (exactpgm.test_independence, ["a", "b"], {"model": "dag"}),
    ]:
        with pytest.raises(InputError, match=f"does not take `{next(iter(keyword))}`"):
            function(table(), *arguments, **keyword)


def test_score_heeds_the_limit_on_blocks():
    square = Graph("abcd", undirected=["ab", "bc", "cd", "ad"])
    found = [exactpgm.score(table("abcd"), square, objective="bic", max_block=k) for k in (1, 4)]
    assert [each.feasible for each in found] == [False, True]


def test_python_hears_keywords_and_the_command_flags(command):
    table().to_csv("t.csv", index=False)
    with pytest.raises(InputError, match=r"^largest=True needs engine='clingo'$"):
        exactpgm.learn("t.csv", largest=True)
    assert "--largest needs --engine clingo" in command("learn", "t.csv", "--largest").errors
    options = {"objective": "bic", "alpha": 0.2}
    assert exactpgm.learn("t.csv", **options).notes[0].startswith("`alpha` has no effect")
    run = command("score", "t.csv", _saved(ARROW), "--objective=bic", "--alpha=0.2")
    assert "--alpha has no effect" in run.errors


def _saved(graph):
    exactpgm.write_graph(graph, "dag", "graph.json")
    return "graph.json"


def test_a_users_own_text_is_not_respelt():
    with pytest.raises(InputError, match="my --top 3 runs"):
        exactpgm.learn("my --top 3 runs.csv")
    result = exactpgm.learn(table().assign(**{"--seed": 1.0}).rename(columns={"a": "x --top 2"}))
    assert "--seed" in result.notes[0] and "x --top 2" in str(result)


def test_results_print_as_short_summaries():
    frame = table("abcd")
    result = exactpgm.learn(frame, model="dag")
    printed = {
        "Optimal Bayesian network": result,
        "is better": exactpgm.score(frame, result),
        "Distance     0": exactpgm.compare(result, result),
        "Log-likelihood": exactpgm.fit(frame, result),
        "parent sets of 4 variables": exactpgm.local_scores(frame),
        "independence is rejected": exactpgm.test_independence(frame, "a", "c"),
    }
    for words, each in printed.items():
        assert words in str(each) and len(str(each)) < 2000
        assert type(each).__name__ in exactpgm.__all__
