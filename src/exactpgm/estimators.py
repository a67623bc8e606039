"""`learn` as scikit-learn estimators, in the manner of pgmpy's causal discovery.

Settings go to the constructor, and `fit` sets `causal_graph_` and `adjacency_matrix_`. `result_`
holds the whole result, with what was proved.
"""

import math
import warnings
from collections.abc import Hashable, Mapping
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import pandas as pd

from exactpgm.api.evaluation import score
from exactpgm.api.interface import public
from exactpgm.api.learning import Learning
from exactpgm.api.outputs import exported
from exactpgm.api.resources import budget_for
from exactpgm.display.progress import showing_progress
from exactpgm.display.summary import headline
from exactpgm.errors import InputError, LimitReached, import_extra
from exactpgm.graphs.graph import Graph
from exactpgm.io.graphs.adjacency import matrix
from exactpgm.io.graphs.conversions import to_networkx
from exactpgm.models.model import ModelName
from exactpgm.options import Options, ProblemOptions
from exactpgm.spelling import spelt

_BaseEstimator: Any = import_extra("sklearn.base", "interop").BaseEstimator
_validation = import_extra("sklearn.utils.validation", "interop")
_ConvergenceWarning = import_extra("sklearn.exceptions", "interop").ConvergenceWarning
# The endings of pgmpy's names of scores, as in bic-d, say which kind of column they expect.
_COLUMN_KINDS = {"": {}, "cg": {}, "d": {"discrete": "all"}, "g": {"continuous": "all"}}


@dataclass(eq=False, repr=False)
class _ExactEstimator(_BaseEstimator):  # type: ignore[misc]
    scoring_method: str | None = None
    _: KW_ONLY
    max_indegree: int | None = None
    expert_knowledge: Any = None
    return_type: str = "pdag"
    time_limit: float | None = None
    n_jobs: int | None = None
    show_progress: bool = False
    options: Mapping[str, Any] | None = None

    @public
    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from a data frame, or from an array, whose columns are then x0, x1, ..."""
        frame = self._frame(X, reset=True)
        options = Options(**self._keywords())
        display: Any = showing_progress if self.show_progress else nullcontext
        with budget_for(options) as budget, display(budget):
            result = Learning(frame, options, budget).run()
        if result.interrupted:
            raise KeyboardInterrupt
        if result.graph is None or result.equivalence_class is None:
            raise LimitReached(" ".join([headline(result), *result.notes]))
        for note in result.run.data.notes if result.run and result.run.data else ():
            warnings.warn(spelt(note), stacklevel=3)
        if result.status == "limit":
            warnings.warn(headline(result), _ConvergenceWarning, stacklevel=3)
        is_class = self.return_type in ("pdag", "class")
        graph = result.narrowed_class if is_class else result.graph
        assert graph is not None
        own = {str(label): label for label in getattr(frame, "column_names", frame.columns)}
        # Earlier values and joined indicators are nodes that are no columns.
        self._labels = labels = own | {node: own.get(node, node) for node in graph.nodes}
        self.result_ = result
        self.causal_graph_ = self._converted(graph)
        order = [labels[node] for node in graph.nodes]
        kept = [label for name, label in labels.items() if name in graph.index]
        self.adjacency_matrix_ = pd.DataFrame(matrix(graph), order, order).loc[kept, kept]
        return self

    def score(
        self, X: Any = None, y: None = None, *, true_graph: Any = None, metric: Any = None
    ) -> Any:
        """The objective on `X`, with costs negated so that higher is better.

        With a `true_graph` or a `metric`, one of pgmpy's metrics is computed instead. One that
        takes only DAGs is given `result_.graph`.
        """
        _validation.check_is_fitted(self, "result_")
        if (X is None) == (true_graph is None):
            raise InputError("score takes either X or true_graph")
        frame = None if X is None else self._frame(X, reset=False)
        if true_graph is None and metric is None:
            keywords: dict[str, Any] = self._keywords() | {"objective": self.result_.objective}
            heeded = ProblemOptions.of(Options(**keywords)).changed()
            value = score(frame, self.result_, **heeded).value
            return -math.inf if value is None else -value if self.result_.minimised else value
        if self.result_.model != "dag":
            raise InputError("pgmpy's metrics are for DAGs; use exactpgm.compare for other models")
        metric = _metric("shd" if metric is None else metric)
        graph = self.causal_graph_
        assert self.result_.graph is not None
        if not isinstance(graph, metric.get_tag("supported_graph_types")):
            graph = _for_pgmpy(self.result_.graph, self._labels, is_class=False)
        if frame is not None:
            return metric.evaluate(frame, graph)
        return metric.evaluate(true_causal_graph=true_graph, est_causal_graph=graph)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, reset: bool) -> Any:
        if hasattr(X, "columns"):
            _validation.validate_data(self, X, reset=reset, skip_check_array=True)
            # As in pgmpy, an index is no data, unless the options name its times.
            is_ignored = isinstance(X, pd.DataFrame) and "time" not in (self.options or {})
            return X.reset_index(drop=True) if is_ignored else X
        array = _validation.validate_data(
            self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan", ensure_min_samples=2
        )
        return pd.DataFrame(array, columns=[f"x{place}" for place in range(array.shape[1])])

    def _keywords(self) -> dict[str, Any]:
        own = {
            "max_parents": self.max_indegree,
            "knowledge": self.expert_knowledge,
            "time_limit": self.time_limit,
            "threads": None if self.n_jobs == -1 else self.n_jobs,
            **self._problem(),
        }
        given = {name: value for name, value in own.items() if value is not None}
        for name in given.keys() & (self.options or {}).keys():
            raise InputError(f"options holds {name!r}, which a parameter of the estimator sets")
        return {**given, **(self.options or {})}

    def _require_return_type(self, *choices: str) -> None:
        if self.return_type not in choices:
            raise InputError(f"return_type must be one of {choices}, not {self.return_type!r}")


class ExactNetworkSearch(_ExactEstimator):
    """The best Bayesian network, where pgmpy's `HillClimbSearch` or `GES` finds a good one.

    `scoring_method` is an objective of `learn`, or pgmpy's name for it, such as `bic-d`.
    `causal_graph_` is a pgmpy PDAG with the arrows that `learn` states: those that are firm or
    given. With `return_type="dag"` it is the best DAG, whose other arrows are guesses.
    `options` holds any other keywords of `learn`.
    """

    def _problem(self) -> dict[str, Any]:
        self._require_return_type("pdag", "dag")
        return {"model": "dag", **_objective(self.scoring_method)}

    def _converted(self, graph: Graph) -> Any:
        return _for_pgmpy(graph, self._labels, is_class=self.return_type == "pdag")


@dataclass(eq=False, repr=False, kw_only=True)
class ExactChainGraphSearch(_ExactEstimator):
    """The best graph of any model of `learn`.

    pgmpy has no chain graphs, so `causal_graph_` is a NetworkX graph, as from `to_networkx`. It has
    the directions that `learn` states, or with `return_type="graph"` is the best graph itself.
    """

    model: ModelName = "lwf"
    return_type: str = "class"

    def _problem(self) -> dict[str, Any]:
        self._require_return_type("class", "graph")
        return {"model": self.model, **_objective(self.scoring_method)}

    def _converted(self, graph: Graph) -> Any:
        is_class = self.return_type == "class"
        model = exported(self.result_, False)[1] if is_class else self.result_.model
        converted = to_networkx(graph, model)
        return import_extra("networkx", "interop").relabel_nodes(converted, self._labels)


def _for_pgmpy(graph: Graph, labels: Mapping[str, Hashable], is_class: bool) -> Any:
    """The graph on the frame's own labels, which need not be strings."""
    base = import_extra("pgmpy.base", "interop")
    arrows, lines = (
        [(labels[a], labels[b]) for a, b in pairs] for pairs in (graph.directed, graph.undirected)
    )
    converted = base.PDAG(arrows, lines) if is_class else base.DAG(arrows)
    converted.add_nodes_from(labels[node] for node in graph.nodes)
    return converted


def _objective(scoring_method: object) -> dict[str, Any]:
    if scoring_method is None:
        return {}
    name, _, ending = str(scoring_method).lower().partition("-")
    if not isinstance(scoring_method, str) or ending not in _COLUMN_KINDS:
        raise InputError(f"scoring_method must be a name such as 'bic', not {scoring_method!r}")
    # pgmpy's BDeu and K2 take every column for categories.
    return {"objective": name, **_COLUMN_KINDS["d" if name in ("bdeu", "k2") else ending]}


def _metric(metric: Any) -> Any:
    if not isinstance(metric, str):
        return metric
    for found in import_extra("pgmpy.metrics", "interop").get_metrics():
        if found.get_class_tag("name").lower() == metric.lower():
            return found()
    raise InputError(f"pgmpy has no metric {metric!r}")
