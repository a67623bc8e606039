"""What `effect` and `query` print."""

from collections.abc import Iterator, Mapping, Sequence

from exactpgm.data.messages import listed
from exactpgm.display.columns import aligned, figure
from exactpgm.display.wording import shown
from exactpgm.graphs.graph import Pair
from exactpgm.results.effects import (
    Contrast,
    CurvePoint,
    Effect,
    EffectsFound,
    RelearntInterval,
    Span,
)
from exactpgm.results.predictions import Predictions

_MOST_ANSWERS = 20


def summarise_effects(result: EffectsFound) -> str:
    x, y = shown(result.cause), shown(result.outcome)
    if not result.effects:
        return (
            f"The total effect of {x} on {y} is not identified by adjustment: no set of measured "
            "variables\nserves for all the directions and hidden common causes that the graph "
            "allows."
        )
    if not any(each.has_path for each in result.effects):
        return f"By the knowledge or the arrows that you gave, {x} has no effect on {y}."
    size = len(result.overall)
    cases = [result.effects[start : start + size] for start in range(0, len(result.effects), size)]
    lasting = ": that of a lasting change, by fixed effects" * result.is_lasting
    lines = [f"Total effect of {x} on {y}{lasting}."]
    is_open = len(cases) > 1 or [e[1:3] for e in result.overall] != [e[2:4] for e in cases[0]]
    if is_open:
        spans = [(_change(result, e.contrast, e.group), _between(e)) for e in result.overall]
        lines += ["", "Whatever the directions that you did not give:"]
        lines += [*aligned([("", "95% interval"), *spans]), ""]
    if result.outcome_seems_first:
        lines.append(f"The data suggest that {y} comes before {x}, but they can be wrong on that.")
    lines += _left_open(len(cases), result.settled_by)
    if is_open and len(cases) == 1:
        lines.append(f"To narrow it, say with --tier what comes before {x} and what comes after.")
    for own in cases[:_MOST_ANSWERS]:
        if_ = (
            _condition(own[0].directions, len(cases))
            or ["If the graph's arrows are right:"] * is_open
        )
        lines += ["", *if_, *_case(result, own)]
        lines += _about_the_first(result, own) if own is cases[0] else ()
    if result.relearnt:
        count = result.relearnt[0].resamples
        lines += ["", f"95% interval with the graph learnt again from each of {count:,} resamples:"]
        lines += aligned([(_change(result, e.contrast), _between(e)) for e in result.relearnt])
    if result.horizon:
        lines += ["", "--horizon sets that limit, and --scale hazard gives the hazard ratio."]
    symmetric = f", and that the lines at {x} are symmetric" if result.through_lines else ""
    feedback = f", and that earlier values of {y} do not move {x}" * result.is_lasting
    others = " but the factors" * result.allows_hidden_factors
    assumed = f"This assumes no hidden common causes{others}{symmetric}{feedback}."
    if result.allows_hidden_causes:
        assumed = "This allows for hidden common causes only where the graph leaves room for them."
    return "\n".join([*lines, "", assumed])


def _case(result: EffectsFound, effects: Sequence[Effect]) -> list[str]:
    if not effects[0].has_path:
        return [f"  None: {shown(result.outcome)} then comes first."]
    rows = [
        (
            _change(result, e.contrast, e.group),
            figure(e.estimate, (e.high - e.low) / 4),
            _between(e),
        )
        for e in effects
    ]
    title = {"difference": "effect", "ratio": "ratio"}.get(result.scale, f"{result.scale} ratio")
    adjusted = listed(effects[0].adjust_for, shown) or "nothing"
    return [*aligned([("", title, "95% interval"), *rows]), f"  Adjusted for: {adjusted}."]


def _about_the_first(result: EffectsFound, effects: Sequence[Effect]) -> Iterator[str]:
    x, y, nil = shown(result.cause), shown(result.outcome), result.scale != "difference"
    if result.by is not None:
        groups = f"the groups of {shown(result.by)}"
        yield f"  Test that {groups} have one effect: p = {result.by_p_value:.2g}."
    clear = [e.robustness for e in effects if e.robustness and not e.low <= nil <= e.high]
    if clear and not result.allows_hidden_causes:
        which = "it" if len(effects) == 1 else "the clearest"
        yield (
            f"  To explain {which} away, a hidden common cause would have to account for "
            f"{max(clear):.0%} of what is left of the variance of both {x} and {y}."
        )
    if result.is_curved and result.curve:
        yield from ("", f"  The effect is not a straight line. With {x} set to each value:")
        rows = [
            (figure(e.x), figure(e.mean, (e.high - e.low) / 4), _between(e)) for e in result.curve
        ]
        yield from aligned([(x, _height(result), "95% interval"), *rows], texts=0)


def effect_chart(result: EffectsFound) -> str:
    from exactpgm.display.charts import curve_chart

    title = f"{_height(result)}, with its 95% interval"
    title += ", in the first case" * (not result.identified)
    return curve_chart(result.curve, f"{shown(result.cause)}, set to", title)


def _height(result: EffectsFound) -> str:
    """What the curve shows. Hazards are compared with those of the rows as they are."""
    what = _measure(result, result.effects[0].contrast.outcome)
    return f"relative {what}" if result.scale == "hazard" else what


def _measure(result: EffectsFound, level: str | None) -> str:
    y = shown(result.outcome)
    if level is not None:
        return f"probability of {y}={shown(level)}"
    if result.scale == "hazard":
        return "hazard of the event"
    return f"mean of {y}" + (f" up to {result.horizon:g}" if result.horizon else "")


def _between(ends: Effect | Span | RelearntInterval | CurvePoint) -> str:
    return " to ".join(figure(end, (ends.high - ends.low) / 4) for end in (ends.low, ends.high))


def summarise_query(result: Predictions) -> str:
    conditions = [
        f"{word} {_settings(values)}"
        for word, values in (("given", result.given), ("on setting", result.do))
        if values
    ]
    lines = [", ".join([f"Distribution of {shown(result.variable)}", *conditions]) + "."]
    lines += _left_open(len(result.answers), result.settled_by)
    for each in sorted(result.answers, key=lambda own: not own.directions)[:_MOST_ANSWERS]:
        lines += ["", *_condition(each.directions, len(result.answers))]
        if each.probabilities:
            rows = [(shown(level), f"{p:.4f}") for level, p in each.probabilities.items()]
        else:
            rows = [
                (n, figure(v, (each.sd or 0) / 100))
                for n, v in (("mean", each.mean), ("sd", each.sd))
            ]
        lines += aligned(rows)
        if each.error:
            lines.append(f"  By sampling, with a standard error of {each.error:.2g}.")
    hidden = ", and assumes no hidden common causes" if result.do else ""
    return "\n".join([*lines, "", f"This takes the graph and its fit as given{hidden}."])


def _change(result: EffectsFound, contrast: Contrast, group: str | None = None) -> str:
    x, what = shown(result.cause), _measure(result, contrast.outcome)
    start, end, _ = (None if level is None else shown(level) for level in contrast)
    change = f"per unit of {x}" if start is None else f"{x} from {start} to {end}"
    where = f", where {shown(result.by)}={shown(group)}" if result.by and group is not None else ""
    return f"{what}, {change}{where}"


def _left_open(answers: int, pairs: Sequence[Pair]) -> list[str]:
    if answers == 1:
        return []
    shown_here = f", of which these are the first {_MOST_ANSWERS}" * (answers > _MOST_ANSWERS)
    edges = ", ".join(f"{shown(a)} -- {shown(b)}" for a, b in pairs)
    return [
        f"The graph allows {answers} answers{shown_here}.",
        f"To settle it, give these directions with --tier or --require: {edges}.",
    ]


def _condition(directions: Sequence[Pair], answers: int) -> list[str]:
    arrows = ", ".join(f"{shown(a)} -> {shown(b)}" for a, b in directions)
    return [] if answers == 1 else [f"If {arrows}:" if arrows else "Otherwise:"]


def _settings(values: Mapping[str, str]) -> str:
    return " and ".join(f"{shown(name)}={shown(value)}" for name, value in values.items())
