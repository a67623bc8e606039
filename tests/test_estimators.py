import polars as pl
import pytest
from pgmpy.base import DAG, PDAG
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import exactpgm
from exactpgm.estimators import ExactChainGraphSearch, ExactNetworkSearch
from tests.support.small_tables import collider_table

ARROWS = {("a", "c"), ("b", "c"), ("c", "d")}
each_estimator = pytest.mark.parametrize("kind", [ExactNetworkSearch, ExactChainGraphSearch])


@each_estimator
@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas], ids=["pandas", "polars"])
def test_fit(kind, library):
    """Fitting gives the graph with its isolated node, and a matrix in the order of the columns."""
    fitted = kind().fit(library(collider_table()[list("edcba")]))
    arcs = ARROWS | {("d", "c")}  # The direction of c -> d is not firm.
    assert set(fitted.causal_graph_.edges) == arcs and "e" in fitted.causal_graph_
    cells = fitted.adjacency_matrix_
    assert (
        list(cells.index) == list(cells.columns) == list(fitted.feature_names_in_) == list("edcba")
    )
    assert {pair for pair, cell in cells.stack().items() if cell} == arcs
    assert (fitted.n_features_in_, fitted.result_.status) == (5, "optimal")


@each_estimator
def test_labels(kind):
    """An array's columns are x0, x1, ..., and labels that are not strings are kept."""
    assert ("x0", "x2") in kind().fit(collider_table().to_numpy()).causal_graph_.edges
    fitted = kind().fit(collider_table().set_axis(range(5), axis=1))
    assert (0, 2) in fitted.causal_graph_.edges and fitted.adjacency_matrix_.loc[0, 2] == 1


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks():
    """scikit-learn's own checks of an estimator pass."""
    check_estimator(ExactNetworkSearch(max_indegree=1, n_jobs=1))


@each_estimator
def test_tuning(kind):
    """A search over parameters clones the estimator, and prefers the settings that fit better."""
    choices = [{"drop": "e", "forbid": ["a~c", "a~d"]}, {"drop": "e"}]
    search = GridSearchCV(kind(), {"options": choices}, cv=2, error_score="raise")
    assert search.fit(collider_table()).best_index_ == 1
    assert list(search.best_estimator_.adjacency_matrix_) == list("abcd")


def test_return_type():
    """The class leaves a lone edge open, and the DAG directs it as the expert says."""
    frame, expert = collider_table()[["a", "d"]], ExpertKnowledge(temporal_order=[["d"], ["a"]])
    pdag = ExactNetworkSearch("bic-g").fit(frame)
    assert type(pdag.causal_graph_) is PDAG and pdag.adjacency_matrix_.to_numpy().sum() == 2
    dag = ExactNetworkSearch(return_type="dag", expert_knowledge=expert).fit(frame).causal_graph_
    assert type(dag) is DAG and list(dag.edges) == [("d", "a")]


def test_pgmpy_metrics():
    """pgmpy's metrics judge the fitted graph."""
    truth = DAG([*ARROWS, ("d", "e")])
    assert ExactNetworkSearch().fit(collider_table()).score(true_graph=truth) == 1


def test_costs_are_negated():
    """Higher is better under every objective."""
    frame = collider_table()
    fitted = ExactChainGraphSearch("weight", options={"forbid": "a~c"}).fit(frame)
    assert fitted.score(frame) == -fitted.result_.value < 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"scoring_method": "bds"}, "objective"),
        ({"scoring_method": "bic-x"}, "scoring_method"),
        ({"return_type": "graph"}, "return_type"),
        ({"options": {"model": "lwf"}}, "'model'"),
    ],
)
def test_bad_settings(settings, cause):
    """A bad setting is stored, and refused by `fit`."""
    estimator = ExactNetworkSearch(**settings)
    with pytest.raises(exactpgm.InputError, match=cause):
        estimator.fit(collider_table())


def test_what_is_left_out_is_a_warning():
    """Nobody reads an estimator's notes, so a column that is left out must be heard of."""
    frame = collider_table().assign(id=lambda table: range(len(table)))
    with pytest.warns(UserWarning, match="'id' seems to hold identifiers"):
        ExactNetworkSearch().fit(frame)
