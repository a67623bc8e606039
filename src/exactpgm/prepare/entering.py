"""How a prepared table enters a score or the tests: each column in the form that suits it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.standardising import correlations
from exactpgm.data.table import Column, Covariance, Data, Table, interventions_of
from exactpgm.errors import InputError
from exactpgm.prepare.curves import with_curves
from exactpgm.prepare.faint_bends import without_faint_bends
from exactpgm.prepare.features import normal_scores
from exactpgm.prepare.forms import ORDERED, Columns, encoding_of
from exactpgm.prepare.prepared import Prepared
from exactpgm.scores.options import EvidenceOptions
from exactpgm.scores.posterior.encoding import LEAST_NOISE, Encoding
from exactpgm.scores.priors import prior_for
from exactpgm.scores.score import Score
from exactpgm.scores.table_score import TableScore

Forms = Mapping[str, str]


class Scored(NamedTuple):
    score: TableScore
    forms: Forms


class Tested(NamedTuple):
    """In `data`, ordered categories and normal scores are continuous columns with an `order`."""

    data: Data
    forms: Forms


def for_score(
    prepared: Prepared,
    score: Score,
    options: EvidenceOptions,
    budget: Budget,
    edges: Collection[str] = ("->",),
) -> Scored:
    """For graphs with these kinds of edge. Raises InputError for data that do not suit."""
    score.require_suited(prepared.given)
    prior = prior_for(score.prior, len(prepared.given.names), options.edge_cost)
    # With no arrow that a line could be chosen over, a block costs nothing.
    if "->" not in edges:
        prior = replace(prior, block=0)
    build = import_module(f"exactpgm.scores.{score.module}").build
    forms: Forms = {}
    if score.takes_features:
        encoding, forms = _encoded(prepared, options, budget, edges)
        source = build(score.name, prepared.data, prior, encoding)
    else:
        source = build(score.name, _transformed(prepared, budget), prior, options, budget)
    if interventions_of(prepared.given):
        from exactpgm.scores.interventions import without_set_rows

        source = without_set_rows(source, score.fewest_rows_of(prepared.given), budget)
    return Scored(source, forms)


def for_tests(prepared: Prepared, options: EvidenceOptions, budget: Budget) -> Tested:
    table = prepared.data
    if not isinstance(table, Table) or not table.columns:
        return Tested(table, dict.fromkeys(table.names, "plain"))
    columns = [c if options.may_order(c.order) else replace(c, order="none") for c in table.columns]
    chosen = Columns.of(replace(table, columns=tuple(columns)), prepared.transform, budget)
    forms = dict(zip(table.names, chosen.given_forms(), strict=True))
    for v, (own, form) in enumerate(zip(columns, forms.values(), strict=True)):
        if not own.levels:
            column = _measurement(prepared, v, form)
            columns[v] = replace(column, order="stated" if form == "ranks" else "none")
        elif form in ORDERED:
            scores = chosen.features_of(v)
            columns[v] = replace(own, kind="continuous", values=scores, levels=(), order="stated")
        else:
            forms[own.name] = "table"
    return Tested(replace(table, columns=tuple(columns)), forms)


def as_lines(prepared: Prepared, budget: Budget) -> Encoding:
    """With no curves, and no features for a column that only a full table can take."""
    data, size = prepared.data, len(prepared.data.names)
    if isinstance(data, Table) and size:
        columns = Columns.of(data, prepared.transform, budget)
        return _in_given_order(encoding_of(columns, budget, False), columns, data)
    matrix = correlations(data.matrix) if isinstance(data, Covariance) else np.eye(0)
    matrix /= 1 + LEAST_NOISE
    np.fill_diagonal(matrix, 1)
    return Encoding(data.rows, (1,) * size, matrix, matrix[:0], (None,) * size)


def _encoded(
    prepared: Prepared, options: EvidenceOptions, budget: Budget, edges: Collection[str]
) -> tuple[Encoding, Forms]:
    data = prepared.data
    if isinstance(data, Covariance) or not data.names:
        encoding = as_lines(prepared, budget)
        if options.factors:
            from exactpgm.prepare.hidden_factors.conditioning import given_factors

            encoding = given_factors(encoding, options.factors, budget)
        return encoding, dict.fromkeys(data.names, "plain")
    budget.report("choosing how each column enters the score")
    observed = None
    if data.design and options.transform in (None, "auto"):
        from exactpgm.prepare.observed import Observed, with_walks_calibrated

        observed = Observed(data, budget) if data.design.is_adjusted else None
        data = with_walks_calibrated(observed.table if observed else data)
    choices = prepared.choices
    columns = Columns.of(data, prepared.transform, budget, choices and choices.forms)
    columns.observed_curve = observed.curve if observed else None
    undirected = "->" not in edges
    with_tables = not undirected and data.sampling.is_simple
    if not with_tables and "table" in columns.forms:
        column = data.columns[columns.given_forms().index("table")]
        raise InputError(
            f"{column.name!r} has {len(column.levels):,} unordered levels, too many for an "
            f"undirected graph of {data.rows:,} rows, which takes {columns.most_levels()}; merge "
            "levels, --drop the column, name it in --ordinal if its levels have an order, or use "
            "--model dag"
        )
    untabled = columns.forms.copy()
    # A tabled column can be in no district, so only one that has too many levels for features is.
    with_tables &= "<->" not in edges or "table" in columns.forms
    if choices:
        encoding = choices.encoding(columns, budget)
    else:
        encoding = encoding_of(columns, budget, with_tables)
    if (observed or prepared.transform == "auto") and not undirected:
        encoding = encoding if choices else with_curves(columns, encoding, budget)
        encoding = without_faint_bends(columns, encoding, budget)
    if options.factors:
        from exactpgm.prepare.hidden_factors.conditioning import table_given_factors

        encoding = table_given_factors(columns, untabled, encoding, options.factors, budget)
    encoding = _in_given_order(encoding, columns, data)
    forms: dict[str, str] = dict(zip(data.names, columns.given_forms(), strict=True))
    return encoding, forms | {
        name: "logs" for name in forms if observed and name in observed.logged
    }


def _in_given_order(encoding: Encoding, columns: Columns, table: Table) -> Encoding:
    return encoding if columns.table is table else encoding.reordered(columns.places, columns.rows)


def _transformed(prepared: Prepared, budget: Budget) -> Data:
    """For a score that takes measurements as they are given. Categories stay as they are."""
    table = prepared.data
    if prepared.transform == "none" or not isinstance(table, Table) or not table.columns:
        return table
    forms = Columns.of(table, prepared.transform, budget).given_forms()
    columns = (
        own if own.levels else _measurement(prepared, v, forms[v])
        for v, own in enumerate(table.columns)
    )
    return replace(table, columns=tuple(columns))


def _measurement(prepared: Prepared, v: int, form: str) -> Column:
    """Among normal scores an outlier keeps its place, which is next to the nearest other value."""
    table = prepared.given if form == "ranks" else prepared.winsorised
    assert isinstance(table, Table)
    column = table.columns[v]
    return replace(column, values=normal_scores(column.values)) if form == "ranks" else column
