"""What `effect` and `query` print."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from exactpgm.display.columns import aligned, figure
from exactpgm.display.wording import shown
from exactpgm.graphs.graph import Pair
from exactpgm.results.effects import Contrast, EffectsFound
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
    answers = [
        list(own) for _, own in groupby(result.effects, lambda e: (e.has_path, e.adjust_for))
    ]
    lines = [f"Total effect of {x} on {y}.", *_left_open(len(answers), result.settled_by)]
    for own in sorted(answers, key=lambda own: not own[0].directions)[:_MOST_ANSWERS]:
        lines += ["", *_condition(own[0].directions, len(answers))]
        if not own[0].has_path:
            lines.append(f"  None in this graph: no causal path leads from {x} to {y}.")
            continue
        rows = [
            (
                _change(result, e.contrast),
                *(figure(v, e.error) for v in (e.estimate, e.low, e.high)),
            )
            for e in own
        ]
        cells = [(change, estimate, f"{low} to {high}") for change, estimate, low, high in rows]
        lines += aligned([("", "effect", "95% interval"), *cells])
        lines.append(f"  Adjusted for: {', '.join(map(shown, own[0].adjust_for)) or 'nothing'}.")
    if result.relearnt:
        count = result.relearnt[0].resamples
        lines += ["", f"95% interval with the graph learnt again from each of {count:,} resamples:"]
        ends = [[figure(v, (e.high - e.low) / 4) for v in (e.low, e.high)] for e in result.relearnt]
        changes = [_change(result, each.contrast) for each in result.relearnt]
        lines += aligned([(c, " to ".join(own)) for c, own in zip(changes, ends, strict=True)])
    symmetric = f", and that the lines at {x} are symmetric" if result.through_lines else ""
    first = "The first intervals take" if result.relearnt else "Intervals take"
    advice = "" if result.relearnt else "; --resamples 200 learns it again"
    assumed = (
        f"This assumes no hidden common causes{symmetric}. {first} the graph as given{advice}."
    )
    if result.allows_hidden_causes:
        assumed = "This allows for hidden common causes. Intervals take the graph as given."
    return "\n".join([*lines, "", assumed])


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


def _change(result: EffectsFound, contrast: Contrast) -> str:
    x, y = shown(result.cause), shown(result.outcome)
    start, end, outcome = (None if level is None else shown(level) for level in contrast)
    what = f"mean of {y}" if outcome is None else f"probability of {y}={outcome}"
    return f"{what}, " + (f"per unit of {x}" if start is None else f"{x} from {start} to {end}")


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
