"""The maximum-likelihood fit of a given LWF chain graph or DAG, and how well it fits."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.api.resources import budget_for
from exactpgm.api.result import FORMAT_VERSION
from exactpgm.api.task import Task, given_graph
from exactpgm.budget import Budget
from exactpgm.data.table import Column, Covariance, Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import blocks
from exactpgm.graphs.graph import Graph
from exactpgm.inference.factors import (
    Drawn,
    Factor,
    GaussianFactor,
    fit_discrete,
    fit_factor,
    means,
)
from exactpgm.io.sources import path_of, read_input
from exactpgm.options import Options
from exactpgm.scores.chain_graph_scores import blocks_of
from exactpgm.scores.family_scores import covariance_of, family_likelihood, kinds_of

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_ROWS_A_CELL = 5


@dataclass(frozen=True)
class Fit:
    """A fitted graph. docs/guide/fit.md describes each figure.

    `deviance` is None if the saturated model has no maximum, and `p_value` also if the graph is
    saturated. `graph` includes the constant columns, which no factor does.
    """

    data: Data
    graph: Graph
    factors: tuple[Factor, ...]
    log_likelihood: float
    dimension: int
    deviance: float | None
    df: int
    p_value: float | None
    notes: tuple[str, ...]

    @property
    def bic(self) -> float:
        return self.log_likelihood - self.dimension * math.log(self.data.rows) / 2

    @property
    def aic(self) -> float:
        return self.log_likelihood - self.dimension

    def sample(self, rows: int, seed: int = 0) -> "pd.DataFrame":
        """Independent cases from the fitted distribution."""
        import pandas as pd

        if rows < 1:
            raise InputError(f"a sample needs at least 1 row, not {rows}")
        rng, drawn = np.random.default_rng(seed), Drawn()
        for factor in self.factors:
            factor.draw(drawn, rows, rng)
        values: dict[str, Any] = {self.data.names[v]: column for v, column in drawn.items()}
        for column in _all_columns(self.data):
            own = values.get(column.name, np.full(rows, column.values[0]))
            is_discrete = column.kind == "discrete"
            values[column.name] = (
                pd.Categorical.from_codes(own, pd.Index(column.levels)) if is_discrete else own
            )
        return pd.DataFrame({node: values[node] for node in self.graph.nodes})

    def covariance(self) -> NDArray[np.float64]:
        """The fitted covariance of continuous data, in the order of `data.names`."""
        if "discrete" in kinds_of(self.data):
            raise InputError("only a fit of continuous columns has one covariance matrix")
        matrix = np.zeros((len(self.data.names),) * 2)
        for factor in self.factors:
            assert isinstance(factor, GaussianFactor)
            nodes, parents = list(factor.block.nodes), list(factor.block.parents)
            model = factor.regressions[()]
            across = model.coefficients @ matrix[parents]
            across[:, nodes] = model.covariance + across[:, parents] @ model.coefficients.T
            matrix[nodes], matrix[:, nodes] = across, across.T
        return matrix

    def to_dict(self) -> dict[str, Any]:
        figures = ("log_likelihood", "dimension", "bic", "aic", "deviance", "df", "p_value")
        fields = {
            "format": FORMAT_VERSION,
            "rows": self.data.rows,
            **{name: getattr(self, name) for name in figures},
            "graph": self.graph.to_dict(),
            "levels": {c.name: list(c.levels) for c in _all_columns(self.data) if c.levels},
            "parameters": [factor.to_dict() for factor in self.factors],
            "notes": list(self.notes),
        }
        if "discrete" not in kinds_of(self.data):
            fields["gaussian"] = {
                "variables": list(self.data.names),
                "mean": means(self.data, tuple(range(len(self.data.names)))).tolist(),
                "covariance": self.covariance().tolist(),
            }
        return fields


def fit(source: Any, graph: Any, **options: Any) -> Fit:
    """Fit a graph, a result or a graph file to a table. The keywords are those of `learn`."""
    given, own_model = given_graph(graph)
    settings = Options.from_keywords(options)
    model = settings.model or own_model or "lwf"
    if model in ("amp", "mvr") and (given.undirected or given.bidirected):
        raise InputError(f"fit takes LWF chain graphs, DAGs and undirected graphs, not {model}")
    settings = replace(settings, model="dag" if model == "dag" else "lwf", objective="bic")
    with budget_for(settings) as budget:
        data = read_input(source, settings, budget)
        if not isinstance(data, Table | Covariance):
            raise InputError("fit needs a table of cases or a covariance matrix")
        task = Task.of(data, settings)
        part = task.searched_part(given, path_of(graph) or "the graph")
        task.optimisation(budget)
        return replace(fit_graph(data, part, budget), graph=part.with_nodes(task.nodes))


def fit_graph(data: Data, graph: Graph, budget: Budget) -> Fit:
    """Fit a valid graph on the data's variables."""
    from scipy.special import chdtrc

    budget.report("fitting the graph")
    found = blocks_of(data, graph)
    if found is None:
        raise InputError(
            "the graph gives a discrete variable a continuous parent, by an arrow or through its "
            "lines, and a conditional Gaussian model has none"
        )
    factors = tuple(fit_factor(data, block, budget) for block in found)
    log_likelihood = math.fsum(factor.log_likelihood for factor in factors)
    dimension = sum(round(factor.dimension) for factor in factors)
    arities = [len(column.levels) for column in _all_columns(data) if column.levels]
    cells, measures = math.prod(arities), kinds_of(data).count("continuous")
    df = cells * math.comb(measures + 2, 2) - 1 - dimension

    notes, deviance, p_value = [*data.notes], None, None
    if isinstance(data, Covariance):
        notes.append("A covariance matrix has no means, so they are taken as 0.")
    if (best := _saturated_likelihood(data, budget)) == -math.inf:
        notes.append("There are too few rows to fit the saturated model, so there is no deviance.")
    else:
        deviance = max(0.0, 2 * (best - log_likelihood))
        p_value = (float(chdtrc(min(df, 1e300), deviance))) if df else None
        if df and arities and data.rows < _FEWEST_ROWS_A_CELL * cells:
            notes.append(
                f"The full table has under {_FEWEST_ROWS_A_CELL} rows a cell, so the p-value is "
                "unreliable; compare graphs by BIC."
            )
    return Fit(data, graph, factors, log_likelihood, dimension, deviance, df, p_value, tuple(notes))


def probability_tables(table: Table, dag: Graph) -> dict[str, NDArray[np.float64]]:
    """Each node's probabilities, with an axis for each parent in name order and a last for itself.

    The DAG may include constant columns. Parents' states that never occur give a uniform row.
    """
    by_name = {column.name: column for column in _all_columns(table)}
    for node in dag.nodes:
        if by_name[node].kind != "discrete":
            raise InputError(f"probability tables need discrete variables, and {node!r} is not one")
    whole = Table(tuple(by_name[node] for node in dag.nodes), table.rows)
    return {
        dag.nodes[family.nodes[0]]: fit_discrete(whole, family, Budget()).probabilities()
        for family in blocks(dag)
    }


def _all_columns(data: Data) -> tuple[Column, ...]:
    return data.columns + data.constant if isinstance(data, Table) else ()


def _saturated_likelihood(data: Data, budget: Budget) -> float:
    """That of the complete DAG with the discrete variables first."""
    kinds = kinds_of(data)
    order = sorted(range(len(kinds)), key=lambda v: kinds[v] == "continuous")
    if order and "discrete" not in kinds:
        data = Covariance(data.names, covariance_of(data, order), data.rows)
    total = 0.0
    for place in reversed(range(len(order))):
        budget.check()
        total += family_likelihood(data, order[place], order[:place])[0]
        if total == -math.inf:
            break
    return total
