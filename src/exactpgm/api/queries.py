"""`query`: one variable's distribution, given observations and interventions."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from exactpgm.api.fitting import FitOptions, fitter_of
from exactpgm.api.interface import takes
from exactpgm.api.resources import budget_for
from exactpgm.api.study import Study
from exactpgm.budget import Budget
from exactpgm.data.table import Column, Table
from exactpgm.errors import InputError
from exactpgm.inference.extrapolation import beyond_range, far_together
from exactpgm.inference.factors.factor import all_columns, levels_of
from exactpgm.inference.queries import Conditionals, answer
from exactpgm.inference.readings import Alike, open_pairs
from exactpgm.inference.values import value_in
from exactpgm.option_values import declaration, option, several
from exactpgm.options import KnowledgeOptions, Options
from exactpgm.results.predictions import Prediction, Predictions
from exactpgm.spelling import spelt

_TEXTS = several("COL=VALUE")
_SETTINGS = replace(_TEXTS, convert=lambda v: v if isinstance(v, Mapping) else _TEXTS.convert(v))


# fmt: off
@declaration
class SettingOptions(KnowledgeOptions, FitOptions):
    do: Any = option("query", _SETTINGS, (), "a value set from outside; in Python, also a mapping")


@declaration
class QueryOptions(SettingOptions):
    given: Any = option("query", _SETTINGS, (), "an observed value; in Python, also a mapping")
# fmt: on


class Query(Predictions):
    """What `query` returns. docs/reference/answers.md describes each field."""

    def __str__(self) -> str:
        from exactpgm.display.answers import summarise_query

        return spelt(summarise_query(self))


@takes(QueryOptions)
def query(source: Any, graph: Any, y: str, options: QueryOptions) -> Query:
    """One variable's distribution, where some are observed (`given`) and some are set (`do`).

    Parameters
    ----------
    source : path, data frame or array
        A table or a covariance matrix.
    graph : Graph, result or path
        A result stands for its whole class, within the knowledge that it was learnt under.
    y : str
        The variable to ask about.

    Returns
    -------
    Query
        `probabilities` for categories, or `mean` and `sd`. Where `do` needs a direction that the
        graph leaves open, they are None, and `answers` has each possibility.

    Examples
    --------
    >>> result = exactpgm.learn(frame, model="dag")
    >>> high = exactpgm.query(frame, result, "c", do={"a": 1})
    >>> high.mean > exactpgm.query(frame, result, "c", do={"a": 0}).mean
    True
    """
    settings = Options.of(options)
    with budget_for(settings) as budget:
        study = Study.of(source, graph, settings, budget)
        texts = pairs_of(options.given, study, "--given"), pairs_of(options.do, study, "--do")
        names = [y, *texts[0], *texts[1]]
        for name in {name for name in names if names.count(name) > 1}:
            raise InputError(f"{name!r} can be only one of asked about, observed and set")
        observed, set_ = (values_of(own, study) for own in texts)
        target = study.index(y, "the variable asked about")
        alike, fitter = (
            readings_of(study, set_, [target, *observed], budget),
            fitter_of(study, budget),
        )
        share = 1 / len(alike)
        answers = [
            answer(Conditionals(fitter, own.graphs[0], target, set_, share), observed)
            for own in alike
        ]
    notes = [
        *study.notes(fitter.distribution(answers[0].factors)),
        *(study.on_ties() if set_ else ()),
    ]
    if all(np.allclose(each.figures, answers[0].figures, 1e-7, 0) for each in answers):
        answers, alike = answers[:1], [Alike([])]
    levels = levels_of(study.data, target)
    directions = [own.directions for own in alike]
    predictions = (
        Prediction(dict(zip(levels, figures.tolist(), strict=True)), None, None, error, arrows)
        if levels
        else Prediction(None, float(figures[0]), float(figures[1]), error, arrows)
        for (figures, error, _), arrows in zip(answers, directions, strict=True)
    )
    notes += _beyond_the_data({**observed, **set_}, study)
    return Query(y, *texts, tuple(predictions), open_pairs(directions), tuple(notes))


def readings_of(
    study: Study, set_: Collection[int], outcomes: Collection[int], budget: Budget
) -> list[Alike]:
    """The ways to direct the graph that may give different answers. Observing needs none."""
    if not set_:
        return [Alike([study.graph])]
    held, reached = ([study.graph.nodes[v] for v in own] for own in (set_, outcomes))
    return study.candidates().readings(held, reached, budget)


def pairs_of(values: Any, study: Study, where: str) -> dict[str, str]:
    """A name or a level may itself hold =, so a text is split where that leaves a known name."""
    if isinstance(values, Mapping):
        pairs = [(str(name), str(value)) for name, value in values.items()]
    else:
        pairs = []
        for text in values:
            cuts = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == "="]
            if not cuts:
                raise InputError(f"{where} takes NAME=VALUE, not {text!r}")
            pairs.append(next((cut for cut in cuts[::-1] if cut[0] in study.nodes), cuts[0]))
    found: dict[str, str] = {}
    for name, value in pairs:
        study.require_node(name, where)
        if found.setdefault(name, value) != value:
            raise InputError(f"{where} gives {name!r} two values: {found[name]!r} and {value!r}")
    return found


def values_of(texts: Mapping[str, str], study: Study) -> dict[int, Any]:
    """Numbers and codes, by variable. A constant column may be given its own value."""
    columns = {column.name: column for column in all_columns(study.data)}
    values = {}
    for name, text in texts.items():
        column = columns.get(name, Column(name, "continuous", np.empty(0)))
        value = value_in(column, text)
        if name in study.graph.index:
            values[study.graph.index[name]] = value
        elif value != column.values[0]:
            raise InputError(f"{name!r} has just one value in the data, and it is not {text}")
    return values


def _beyond_the_data(known: Mapping[int, Any], study: Study) -> list[str]:
    if not isinstance(table := study.data, Table):
        return []
    values = {v: np.array([x]) for v, x in known.items()}
    ranges = (beyond_range(table, v, values[v]) for v in values if not table.columns[v].levels)
    notes = [f"{words}, so this is an extrapolation." for words, beyond in ranges if beyond[0]]
    far = None if notes else far_together(table, values, values)
    if far is not None and far[0]:
        notes.append("No row comes near these values together, so this is an extrapolation.")
    return notes
