"""`fit`: the parameters of a given graph, and how well it fits."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.api.interface import takes
from exactpgm.api.resources import budget_for
from exactpgm.api.study import Study
from exactpgm.budget import Budget
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Data, sampling_of
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.inference.deviance import deviance_of
from exactpgm.inference.factors.factor import Factor, all_columns
from exactpgm.inference.fitting import Distribution, Fitter
from exactpgm.inference.sampling import sample_of
from exactpgm.option_values import declaration
from exactpgm.options import ObjectiveOptions, Options, SeedOptions, ThreadOptions
from exactpgm.results.fits import Coefficient
from exactpgm.results.learnt import FORMAT_VERSION
from exactpgm.scores.options import TransformOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Fit:
    """A fitted graph. docs/guide/fit.md describes each figure, and when it is None.

    `graph` includes the constant columns, which no factor does. `gaussian` is its fit with straight
    lines and normal noise, if every column is a measurement.
    """

    distribution: Distribution
    graph: Graph
    deviance: float | None
    df: int
    p_value: float | None
    notes: tuple[str, ...]
    gaussian: Distribution | None = None
    is_textbook: bool = False
    # With hidden factors, whose drawn values fix neither the errors nor a likelihood.
    widened: tuple[Coefficient, ...] | None = None

    @property
    def data(self) -> Data:
        return self.distribution.data

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self.distribution.factors

    @property
    def coefficients(self) -> tuple[Coefficient, ...]:
        """Named tuples, which `pandas.DataFrame` takes as they are."""
        return self.widened or self.distribution.coefficients

    @property
    def log_likelihood(self) -> float | None:
        return None if self.widened else self.distribution.log_likelihood

    @property
    def dimension(self) -> int:
        return self.distribution.dimension

    @property
    def bic(self) -> float | None:
        return self._penalised(math.log(self.data.rows) / 2)

    @property
    def aic(self) -> float | None:
        return self._penalised(1)

    def sample(self, rows: int, seed: int = 0) -> "pd.DataFrame":
        """Independent cases from the fitted distribution."""
        import pandas as pd

        if rows < 1:
            raise InputError(f"a sample needs at least 1 row, not {rows}")
        drawn = sample_of(self.distribution, rows, np.random.default_rng(seed), self.is_textbook)
        values: dict[str, Any] = {self.data.names[v]: column for v, column in drawn.items()}
        for column in all_columns(self.data):
            own = values.get(column.name, np.full(rows, column.values[0]))
            if column.levels:
                own = pd.Categorical.from_codes(
                    own, pd.Index(column.levels), ordered=column.order != "none"
                )
            elif not self.is_textbook and (own % 1 == 0).all() and abs(own).max() < 2**53:
                own = own.astype(np.int64)
            values[column.name] = own
        return pd.DataFrame({node: values[node] for node in self.graph.nodes})

    def covariance(self) -> NDArray[np.float64]:
        """The fitted covariance of continuous data, in the order of `data.names`."""
        if not self.gaussian:
            raise InputError(
                "only an unweighted fit of continuous columns has one covariance matrix"
            )
        return self.gaussian.moments()[1]

    def to_dict(self) -> dict[str, Any]:
        figures = ("log_likelihood", "dimension", "bic", "aic", "deviance", "df", "p_value")
        fields = {
            "format": FORMAT_VERSION,
            "rows": self.data.rows,
            **{name: getattr(self, name) for name in figures},
            "graph": self.graph.to_dict(),
            "levels": {c.name: list(c.levels) for c in all_columns(self.data) if c.levels},
            "parameters": [factor.to_dict() for factor in self.factors],
            "coefficients": [c._asdict() | {"group": dict(c.group)} for c in self.coefficients],
            "notes": list(self.notes),
        }
        if self.gaussian:
            means, covariance = self.gaussian.moments()
            fields["gaussian"] = {
                "variables": list(self.data.names),
                "mean": means.tolist(),
                "covariance": covariance.tolist(),
            }
        return fields

    def __str__(self) -> str:
        from exactpgm.display.fit_summary import summarise_fit

        return summarise_fit(self)

    def _penalised(self, penalty: float) -> float | None:
        return (
            None if self.log_likelihood is None else self.log_likelihood - penalty * self.dimension
        )


@declaration
class FitOptions(SeedOptions, ThreadOptions, TransformOptions, ReadOptions, ObjectiveOptions):
    pass


@takes(FitOptions)
def fit(source: Any, graph: Any, options: FitOptions) -> Fit:
    """Estimate the parameters of a graph, and test how well it fits.

    Parameters
    ----------
    source : path, data frame or array
        A table or a covariance matrix.
    graph : Graph, result or path
        Of any model but amp.

    Examples
    --------
    >>> fitted = exactpgm.fit(frame, exactpgm.learn(frame, model="dag"))
    >>> fitted.df, fitted.sample(5).shape
    (3, (5, 4))
    """
    settings = Options.of(options)
    with budget_for(settings) as budget:
        study = Study.of(source, graph, settings, budget)
        fitter = fitter_of(study, budget)
        if study.confounded:
            from exactpgm.inference.ancestral_fitting import AncestralFitter

            fitter = AncestralFitter(fitter.data, study.confounded, budget, fitter.forms)
        fitted = fitter.fit()
        deviance, df, p_value, remarks = deviance_of(fitted, fitter)
        gaussian = _gaussian(fitted, fitter)
        whole = (study.confounded or study.graph).with_nodes(study.nodes)
        said = (*study.notes(fitted), *fitter.notes(fitted))
        notes = (*said, *remarks)
        found = Fit(
            fitted, whole, deviance, df, p_value, notes, gaussian, fitter.forms == "textbook"
        )
        if not study.completion:
            return found
        from exactpgm.api.factor_answers import widened_coefficients

        widened = tuple(widened_coefficients(fitted.coefficients, study))
    return replace(found, deviance=None, p_value=None, notes=said, widened=widened)


def fitter_of(study: Study, budget: Budget) -> Fitter:
    return Fitter.for_answers(study.data, study.graph, budget, study.textbook)


def _gaussian(fitted: Distribution, fitter: Fitter) -> Distribution | None:
    if fitted.is_gaussian:
        return fitted
    is_weighted = sampling_of(fitted.data).weights is not None
    if is_weighted or any(
        column.levels for column in all_columns(fitted.data) if column.name in fitted.data.names
    ):
        return None
    return fitter.fit("straight")
