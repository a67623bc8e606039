"""`effect`: what setting one variable does to another."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from exactpgm.api.interface import takes
from exactpgm.api.resources import budget_for
from exactpgm.api.study import Study, on_imputation
from exactpgm.budget import Budget
from exactpgm.data.messages import listed
from exactpgm.data.table import Data, Table, interventions_of
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import common_ends
from exactpgm.inference.effects.answering import Answer, Answering, Question
from exactpgm.inference.effects.cases import Case, Cases, KnownOrder, cases_of
from exactpgm.inference.effects.estimates import p_of_equality, robustness_value
from exactpgm.inference.effects.hidden_causes import identified, possible_ancestors
from exactpgm.inference.effects.panels import may_last, moves_in_jumps
from exactpgm.inference.readings import open_pairs
from exactpgm.io.files import extension, write_file
from exactpgm.models.pag import partial_graph
from exactpgm.names import earlier_name, source_and_lag
from exactpgm.option_values import Values, declaration, one_of, option, real, whole
from exactpgm.options import Options, ProblemOptions
from exactpgm.prepare.survival import censored_times
from exactpgm.results.effects import Contrast, CurvePoint, Effect, EffectsFound, Span
from exactpgm.spelling import spelt, typed

# Of the rows, the share that may have next to no chance of some level of the cause.
_LOPSIDED = 0.2


def _pair(values: Any) -> tuple[str, str]:
    start, end = [values] if isinstance(values, str) else values
    return str(start), str(end)


# fmt: off
@declaration
class EffectOptions(ProblemOptions):
    contrast: Any = option("python", Values("", "two values of the cause", _pair), None,
        "the effect of a change from the first to the second")
    by: str | None = option("question", Values("COL", "the name of a column", str), None,
        "give the effect in each of its groups, and test whether they differ")
    scale: str = option("question", one_of("difference", "ratio", "odds", "hazard"), "difference",
        "the difference of the means or risks, their ratio, or the ratio of the odds or hazards")
    horizon: float | None = option("question", real("a time above 0", lambda t: 0 < t < math.inf),
        None, "under --survival, compare the mean times up to this one")
    resamples: int | None = option("question", whole(20, 100_000), None,
        "also give an interval for which the graph is learnt again from this many resamples")

    @property
    def seconds_in_all(self) -> float:
        """With resamples, the time limit is for each."""
        return math.inf if self.resamples else self.seconds
# fmt: on


class Effects(EffectsFound):
    """What `effect` returns. docs/reference/answers.md describes each field."""

    def __str__(self) -> str:
        from exactpgm.display.answers import summarise_effects

        return spelt(summarise_effects(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fields to a .json file, or the dose-response curve to an .svg file."""
        from exactpgm.display.answers import effect_chart

        require_savable(path)
        if extension(path) == ".json":
            write_file(path, json.dumps(self.to_dict()) + "\n")
        elif len(self.curve) > 1:
            write_file(path, effect_chart(self) + "\n")
        else:
            raise InputError(
                f"cannot write {path}: there is a curve only where a measurement may act on a "
                "measurement, a time or two levels"
            )


def require_savable(path: str | os.PathLike[str]) -> None:
    if extension(path) not in (".json", ".svg"):
        raise InputError(f"cannot write {path}: use .json, or .svg for the curve")


@takes(EffectOptions)
def effect(source: Any, graph: Any, x: str, y: str, options: EffectOptions) -> Effects:
    """The total effect of one variable on another, with a 95% interval and the set to adjust for.

    The options of the search matter only with `resamples`, and the time limit is then for each.

    Parameters
    ----------
    source : path, data frame or array
        A table or a covariance matrix.
    graph : Graph, result or path
        A result stands for its whole class, within the knowledge that it was learnt under.
    x, y : str
        The variable that is set, and the outcome.

    Returns
    -------
    Effects
        One answer for each case that the directions leave open, and an interval over them all.

    Examples
    --------
    >>> found = exactpgm.effect(frame, exactpgm.learn(frame, model="dag"), "a", "c")
    >>> found.identified, found.effects[0].adjust_for
    (True, ('b',))
    """
    with budget_for(options, options.seconds_in_all) as budget:
        return estimated(source, graph, x, y, options, budget)


def estimated(
    source: Any, graph: Any, x: str, y: str, options: EffectOptions, budget: Budget
) -> Effects:
    settings = Options.of(options)
    study = Study.of(source, graph, settings, budget, needs_fit=False)
    if study.index(x, "the cause") == study.index(y, "the outcome"):
        raise InputError(f"the cause and the outcome are both {x!r}")
    if options.by is not None and study.graph.nodes[study.index(options.by, "--by")] in (x, y):
        raise InputError("--by must name neither the cause nor the outcome")
    if options.resamples and (study.factors or options.by):
        raise InputError(
            "--resamples serves neither --by nor hidden factors; use exactpgm bootstrap"
        )
    is_lasting = not options.by and _is_lasting(study, x, y)
    asked = (options.contrast, options.by, options.scale, options.horizon, is_lasting)
    question = Question(x, y, *asked)
    _refuse_censored(study.data, y)
    if study.is_ancestral:
        cases, extremes = Cases(_despite_hidden_causes(study, x, y))
    else:
        cases, extremes = cases_of(
            study.candidates(), study.knowledge, x, y, study.result is None, budget
        )
    if options.by is not None:
        extremes = [own for own in extremes if own.adjusted is None or options.by in own.adjusted]
    answering = _answering(study, question, [*cases, *extremes], budget)
    answers, labels = list(answering.answers([*cases, *extremes], True)), answering.labels
    notes = [*study.notes(), *_notes(answers[: len(cases)], x)]
    if answers:
        notes += _on_the_other_span(study, answering.question, answers[0], budget)
    relearnt: Any = ()
    if options.resamples and cases:
        from exactpgm.api.relearnt_effects import relearnt_intervals

        relearnt = relearnt_intervals(
            study, settings, answering.question, labels, options.resamples, budget, notes.append
        )
    effects = [list(_effects(answer, labels, options.scale)) for answer in answers]
    first = answers[0] if answers and answers[0].rows else None
    groups = len({group for group, _ in labels})
    points = () if first is None or first.curve is None else first.curve.tolist()
    return Effects(
        x,
        y,
        identified=len(cases) == 1,
        effects=tuple(each for own in effects[: len(cases)] for each in own),
        settled_by=open_pairs([case.directions for case in cases if len(cases) > 1]),
        through_lines=any(case.is_through_lines for case in cases),
        relearnt=relearnt,
        notes=(*notes, *study.on_ties()),
        allows_hidden_causes=study.is_ancestral,
        allows_hidden_factors=bool(study.factors),
        overall=tuple(map(_span, zip(*effects, strict=True))),
        outcome_seems_first=any(case.is_against_the_graph for case in cases),
        scale=options.scale,
        by=options.by,
        by_p_value=p_of_equality(first.estimates, groups) if first and groups > 1 else None,
        curve=tuple(CurvePoint(*point) for point in points),
        is_curved=bool(first and first.is_curved),
        horizon=answering.question.horizon,
        is_lasting=is_lasting,
    )


def _answering(study: Study, question: Question, cases: list[Case], budget: Budget) -> Answering:
    if not study.factors:
        return Answering(study.data, study.graph, question, cases, budget)
    from exactpgm.api.factor_answers import AnsweringGivenFactors

    return AnsweringGivenFactors(study, question, cases, budget)


def _refuse_censored(data: Data, y: str) -> None:
    """The mean of times that were cut short is the mean of nothing."""
    columns = data.columns if isinstance(data, Table) else ()
    if flag := censored_times(columns, data.reading.get("continuous", ())).get(y):
        refusal = InputError(
            f"{y!r} stands beside {flag!r}, so it may be a censored time. If so, learn the graph "
            f"with {typed({'survival': f'{y},{flag}'})}; if not, say {typed({'continuous': [y]})}",
            "censored-time",
        )
        refusal.remedies = [{"continuous": [y]}]
        raise refusal


def _effects(
    answer: Answer, labels: Sequence[tuple[str | None, Contrast]], scale: str
) -> Iterator[Effect]:
    estimates, case = answer.estimates, answer.case
    figures = estimates.intervals() if scale == "difference" else np.exp(estimates.intervals())
    for place, (group, contrast) in enumerate(labels):
        value, error = float(estimates.values[place]), float(estimates.errors[place])
        has_variance = answer.rows and scale != "hazard"
        robustness = robustness_value(value, error, answer.rows) if has_variance else None
        estimate, low, high = figures[place].tolist()
        described = (answer.adjusted, case.adjusted is not None, case.directions)
        yield Effect(contrast, estimate, low, high, error, *described, group, robustness)


def _span(cases: Sequence[Effect]) -> Span:
    low, high = min(each.low for each in cases), max(each.high for each in cases)
    return Span(cases[0].contrast, low, high, cases[0].group)


def _notes(answers: Sequence[Answer], x: str) -> Iterator[str]:
    yield from on_imputation(max((answer.imputations for answer in answers), default=1))
    if unused := max((answer.unused_rows for answer in answers), default=0):
        yield f"{unused:,} rows cannot serve for this effect: they are incomplete, or were set."
    if left_out := list(dict.fromkeys(name for own in answers for name in own.left_out)):
        yield f"The rows are too few to adjust also for {listed(left_out)}."
    if (share := max((answer.lopsided for answer in answers), default=0)) > _LOPSIDED:
        yield (
            f"The groups of {x!r} barely overlap: {share:.0%} of the rows could hardly have been "
            "in one of them. For those rows the effect is extrapolated."
        )


def _is_lasting(study: Study, x: str, y: str) -> bool:
    """A policy does little within a step. But fixed effects fail if the outcome moves it."""
    if not may_last(study.data, x, y) or any(
        source_and_lag(name)[0] == y != name for name in study.graph.parents[x]
    ):
        return False
    return moves_in_jumps(study.data, x)


def _on_the_other_span(
    study: Study, question: Question, answer: Answer, budget: Budget
) -> Iterator[str]:
    """A panel answers for one step and for a lasting change. One leads, and this is the other."""
    x, y = question.cause, question.outcome
    if earlier_name(x, 1) in answer.adjusted:
        yield f"This is the effect within one step, with the past of {x!r} held as it was."
    if question.by or not answer.rows or not may_last(study.data, x, y):
        return
    other, cases = replace(question, is_lasting=not question.is_lasting), [answer.case]
    with suppress(InputError):
        answering = Answering(study.data, study.graph, other, cases, budget)
        found = _effects(next(answering.answers(cases, False)), answering.labels, question.scale)
        figures = "; ".join(f"{e.estimate:.3g} ({e.low:.3g} to {e.high:.3g})" for e in found)
        if question.is_lasting:
            yield (
                f"{x!r} moves in a few jumps, so this is the effect of a change that lasts. Within "
                f"the step of a change, and with the past held as it was, it is {figures}."
            )
        else:
            yield (
                f"A lasting change in it goes with {figures}, by fixed effects with no earlier "
                "values. Learn with --lags 0 to have that as the answer."
            )


def _despite_hidden_causes(study: Study, x: str, y: str) -> list[Case]:
    """Only knowledge rules out an effect. The criterion is proved for a class without knowledge."""
    member, data = study.graph, study.data
    known = KnownOrder(study.knowledge, data.names, study.model or "lwf")
    is_drawn = not (study.result or study.drawn.has_circles)
    if y not in known.may_follow(x) or (is_drawn and y in possible_ancestors(member, [x])):
        return [Case(None)]
    shown = member if is_drawn else partial_graph(member)
    if study.result and study.result.has_support:
        # Only firm marks count, and a tail only if the data bear out that nothing is hidden.
        edges = (
            (e.a, "o->" if e.mark == "->" and not e.unconfounded else e.mark, e.b)
            for e in study.result.edges
        )
        shown = common_ends([shown, Graph.from_edges(member.nodes, edges)])
    if (case := identified(shown, member, x, y)) is None:
        return []
    if isinstance(data, Table) and (data.given or interventions_of(data)):
        raise InputError("with hidden causes, an effect needs a table with no design")
    return [case]
