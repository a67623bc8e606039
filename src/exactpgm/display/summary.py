"""A result in plain words: what was optimised, what is proved, and what the data determine."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from exactpgm.data.limits import is_wide
from exactpgm.data.messages import ALLOWED_FOR
from exactpgm.display.edge_summary import edge_lines, missed_lines, question_lines
from exactpgm.display.wording import (
    WIDTH,
    correlation,
    describe_objective,
    describe_restriction,
    number,
    shown,
    some,
)
from exactpgm.engines.problem import SCORE_TOLERANCE
from exactpgm.models.registry import ANCESTRAL_MODEL, model_named
from exactpgm.names import is_earlier
from exactpgm.results.learnt import Learnt

_LABEL_WIDTH, _MOST_CLASSES_SHOWN, _MOST_BLOCKS_SHOWN, _MOST_FORMS_SHOWN = 12, 20, 5, 12
_MOST_TOUCHED_SHOWN = 24
# These restrictions state the problem. Any other is a limit, which narrows the proof.
_PREMISES = {
    "knowledge": "Knowledge",
    "asp": "Knowledge",
    "asp_objective": "Knowledge",
    "filled_values": "Assumed",
    "cut_off": "Assumed",
    "effective_rows": "Assumed",
    "hidden_factors": "Assumed",
}
_FORMS = {"ranks": "by their ranks", "logs": "in logarithms", "table": "in full tables"}


def summarise(result: Learnt) -> str:
    lines = [headline(result), ""]
    for label, text in facts(result):
        first, rest = label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
        lines += textwrap.wrap(text, WIDTH, initial_indent=first, subsequent_indent=rest)
    if result.factors:
        lines += ["", *_factors(result)]
    if result.graph:
        lines += ["", *edge_lines(result)]
    if result.missed:
        lines += ["", *missed_lines(result)]
    if result.classes:
        lines += ["", *_classes(result)]
    return "\n".join([*lines, *question_lines(result)])


def headline(result: Learnt) -> str:
    """One sentence on what was found and whether it is proved."""
    kind, took = model_named(result.model).title, f"{result.seconds:.3f} s"
    cause = "Interrupted" if result.interrupted else "Stopped at a limit"
    if result.status == "optimal":
        labels = {_PREMISES.get(name) for name in result.restrictions}
        given = " given your knowledge" * ("Knowledge" in labels)
        reach = "within stated limits" if None in labels else "outright"
        is_filled = "filled_values" in result.restrictions
        table = ", for the table with its missing values filled" * is_filled
        given += ", beside the estimated hidden factors" * bool(result.factors)
        return f"Optimal {kind}{given}, proved {reach} in {took}{table}."
    if result.status == "limit":
        stop = ", when interrupted" if result.interrupted else ""
        return f"The best {kind} found in {took}{stop}. It is NOT proved optimal."
    if result.status == "heuristic":
        return f"{kind} from the heuristic {result.engine}, in {took}. Nothing is proved about it."
    return f"{cause} before any graph was found."


def facts(result: Learnt) -> Iterator[tuple[str, str]]:
    """Labelled lines on the data, the objective, the bound, the restrictions and ties."""
    if result.rows is not None:
        kinds = sorted(set(result.columns.values()))
        listed = (f"{kind}: {some(_having(result.columns, kind))}" for kind in kinds)
        yield "Data", "; ".join([f"{result.rows} rows", *listed])
    for note in (note for note in result.notes if note.startswith(ALLOWED_FOR)):
        yield "Allowed for", note.removeprefix(ALLOWED_FOR).removesuffix(".")
    forms = [
        f"{words}: {some(names, _MOST_FORMS_SHOWN)}"
        for form, words in _FORMS.items()
        if (names := _having(result.forms, form))
    ]
    if forms:
        yield "Scored", "; ".join(forms)
    if result.interventions:
        groups = "; ".join(map(some, result.interventions))
        yield "Experiments", f"not scored on the rows where they were set: {groups}"
    if result.value is not None:
        yield "Objective", describe_objective(result.objective)
        yield "Value", number(result.value)
    if result.status == "limit":
        if result.bound is None or result.gap is None:
            advice = "; a longer --time-limit lets the proof go on"
            may_help = "<->" not in model_named(result.model).edges or result.minimised
            may_help &= not is_wide(len(result.columns))
            yield "Bound", "none is proved" + advice * may_help
        else:
            yield (
                "Bound",
                f"no graph is better than {number(result.bound)} (gap {number(result.gap)})",
            )
    for label in ("Knowledge", "Assumed", "Limits"):
        texts = [
            describe_restriction(name, value).removeprefix("knowledge: ")
            for name, value in result.restrictions.items()
            if _PREMISES.get(name, "Limits") == label
        ]
        yield from (("" if place else label, text) for place, text in enumerate(texts))
    if result.status == "optimal":
        yield "Ties", _ties(result)
    if "<->" in model_named(result.model).edges and "gain_over_dag" in result.statistics:
        yield "Or a DAG?", _hidden_or_not(result)
    elif (
        result.statistics.get("gain_over_dag") is not None
        and result.restrictions.get("max_block") != 1
    ):
        for place, text in enumerate(_comparison_with_dag(result.statistics)):
            yield "" if place else "Or a DAG?", text
    if touched := result.statistics.get("touched_by_hidden_factors"):
        better = f"hidden factors of {len(touched):,} columns fit clearly better"
        yield "Hidden?", f"{better}; try --factors auto"
    elif pairs := result.statistics.get("confounded_pairs"):
        more = f", and of {len(pairs) - 1:,} more," * (len(pairs) > 1)
        better = f"a hidden common cause of {' and '.join(map(shown, pairs[0]))}{more} fits"
        yield "Hidden?", f"{better} clearly better; try --model {ANCESTRAL_MODEL}"
    elif "gain_of_factors" in result.statistics and not result.factors:
        yield "Factors", "no hidden cause of many columns was found"


def _factors(result: Learnt) -> Iterator[str]:
    yield f"Hidden factors ({len(result.factors)}), and the columns that each touches"
    for factor in result.factors:
        # Wrapping must not part a name from its figure.
        figures = (correlation(*own) for own in zip(factor.strengths, factor.signs, strict=False))
        items = [f"{shown(v)}\0{r}" for v, r in zip(factor.columns, figures, strict=False)]
        if len(items) > _MOST_TOUCHED_SHOWN:
            items[_MOST_TOUCHED_SHOWN:] = [f"and {len(items) - _MOST_TOUCHED_SHOWN:,} more"]
        text = f"{factor.name}: {', '.join(items) or 'none clearly'}"
        lines = textwrap.wrap(text, WIDTH, initial_indent="  ", subsequent_indent="    ")
        yield from (line.replace("\0", " ") for line in lines)
    gain = result.statistics.get("gain_of_factors")
    verdict = ""
    if gain is not None:
        verdict = f" They add {gain:,.0f} to the score." if gain > 0 else " They fit no better."
    yield from textwrap.wrap(
        f"The figures are partial correlations.{verdict} The edges below are what remains given "
        "the factors; --factors 0 leaves those out.",
        WIDTH,
    )


def _having(words: Mapping[str, str], word: str) -> list[str]:
    """An earlier value is of its variable's kind."""
    names = (name for name, own in words.items() if own == word)
    return [name for name in names if not is_earlier(name, words)]


def _comparison_with_dag(statistics: Mapping[str, Any]) -> Iterator[str]:
    dag = "the best DAG" if statistics["best_dag_proved"] else "the best DAG found"
    gain, of_blocks = round(statistics["gain_over_dag"], 2), statistics["gain_of_blocks"]
    if not statistics["blocks"] or statistics["gain_over_dag"] <= SCORE_TOLERANCE:
        yield f"{dag} scores as well, so a DAG will do"
        return
    if statistics.get("needs_blocks"):
        verdict = f"; {number(round(of_blocks, 2))} of that needs a chain graph"
    elif of_blocks is None or "needs_blocks" not in statistics:
        verdict = ""
    elif of_blocks > 0:
        verdict = ", which is no more than chance gives"
    else:
        verdict = ", but only because its blocks stand in for families that a restriction bars"
    yield f"this graph scores {number(gain)} more than {dag}{verdict}"
    for block in statistics["blocks"][:_MOST_BLOCKS_SHOWN]:
        edges = ", ".join(f"{shown(a)} {mark} {shown(b)}" for a, mark, b in block["edges"])
        gained = "" if block["gain"] is None else f" gains {number(round(block['gain'], 2))}"
        yield f"the block {edges}{gained}"
    if (more := len(statistics["blocks"]) - _MOST_BLOCKS_SHOWN) > 0:
        yield f"{more:,} more blocks gain less"


def _hidden_or_not(result: Learnt) -> str:
    statistics, hidden = result.statistics, "else hidden" if result.factors else "hidden"
    dag = "the best DAG" if statistics["best_dag_proved"] else "the best DAG found"
    if statistics["gain_over_dag"] <= 0:
        return f"{dag} fits as well, so the data show no sign of anything {hidden}"
    verdicts = {
        True: f", which is more than chance gives: evidence of something {hidden}",
        False: f", which chance can give: the edges <-> are no evidence of anything {hidden}",
        None: "; whether chance could give that is not judged",
    }
    verdict = verdicts[statistics.get("needs_hidden_causes")]
    gain = number(round(statistics["gain_over_dag"], 2))
    lead = f"costs {gain} less" if result.minimised else f"scores {gain} more"
    return f"this graph {lead} than {dag}{verdict}"


def _ties(result: Learnt) -> str:
    if result.unique:
        return "none: every other equivalence class is worse"
    if result.unique is None:
        return "not settled: another class may be as good (--all-optimal finds out)"
    hint = "" if result.classes else " (--all-optimal lists them)"
    return f"other equivalence classes are as good; this is the first by name{hint}"


def _classes(result: Learnt) -> Iterator[str]:
    proof = "proved" if result.classes_complete else "not proved to be all of them"
    yield f"Best classes ({len(result.classes)}, {proof})"
    best = result.classes[0]
    best_edges = best.equivalence_class.edges()
    for rank, (value, _, graph) in enumerate(result.classes[:_MOST_CLASSES_SHOWN], start=1):
        assert value is not None and best.value is not None
        if rank == 1:
            yield f"  1. {number(value)}, the graph above"
            continue
        behind = number(round(abs(value - best.value), 5))
        changes = [
            f"{sign} {shown(a)} {mark} {shown(b)}"
            for sign, edges, others in (
                ("with", graph.edges(), best_edges),
                ("without", best_edges, graph.edges()),
            )
            for a, mark, b in edges
            if (a, mark, b) not in others
        ]
        standing = "tied" if behind == "0" else f"{behind} behind"
        if "costs" in result.statistics:
            standing = f"with your objective {result.statistics['costs'][rank - 1]}"
        yield f"  {rank}. {number(value)}, {standing}: {', '.join(changes)}"
    if len(result.classes) > _MOST_CLASSES_SHOWN:
        yield "  ... (the JSON result has them all)"
