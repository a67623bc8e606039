"""The report's tables of evidence: for each edge, and against the graph."""

import math
from collections.abc import Iterator

from exactpgm.display.drawing import Drawing
from exactpgm.display.markup import element, names, table
from exactpgm.display.wording import number
from exactpgm.graphs.graph import Pair
from exactpgm.results.evidence import (
    MOST_CONTRADICTIONS,
    MOST_PER_PAIR,
    Contradictions,
    Evidence,
    PairTest,
)
from exactpgm.results.learnt import Learnt

SIGNS = {"->": " → ", "--": " — ", "<->": " ↔ "}
_MARKS = {"arrow": "->", "imposed": "->", "bidirected": "<->"}
_TEST_HEADINGS = ("Tested given", "Statistic", "Degrees", "p-value")
_NOT_SIGNIFICANCE = (
    "The graph was chosen on these data, so the p-values rank the rows but are not valid "
    "significance levels."
)


def for_edges(result: Learnt, drawing: Drawing, evidence: Evidence) -> Iterator[str]:
    assert result.graph is not None
    if not result.graph.edges():
        yield element("p", "The graph has no edges.")
        return
    losses, tests, meanings = evidence.losses, evidence.edge_tests, dict(drawing.key)
    strokes = {frozenset(stroke[:2]): stroke for stroke in drawing.strokes}

    def weakness(pair: Pair) -> tuple[float, float]:
        return -losses.get(pair, -math.inf), tests[pair].log_p if pair in tests else 0

    rows = []
    for pair in sorted(((a, b) for a, _, b in result.graph.edges()), key=weakness):
        a, b, look, _ = strokes[frozenset(pair)]
        edge = names((a, b), SIGNS[_MARKS.get(look, "--")])
        rows.append((edge, meanings[look], _loss(losses.get(pair)), *_cells(tests.get(pair))))
    notes = [
        "Edges are as in the picture, strongest first. Figures are for one graph of the class."
    ]
    if losses:
        notes.append("The loss is how much worse the objective is without the edge.")
    if math.inf in losses.values():
        notes.append("It is infinite if the graph would then contradict a hard statement.")
    if tests:
        notes.append("The test is of the independence that the graph would then claim.")
        notes.append(_NOT_SIGNIFICANCE)
    yield element("p", " ".join(notes), style="note")
    headings = ("Edge", "Standing", "Loss", *_TEST_HEADINGS)
    yield table(headings, rows, numeric=("Loss", *_TEST_HEADINGS[1:]))


def against_graph(result: Learnt, evidence: Evidence) -> Iterator[str]:
    if evidence.contradictions:
        yield from _contradicted(result, evidence.contradictions)
    elif tests := evidence.gap_tests:
        worst = sorted(tests, key=lambda pair: tests[pair].log_p)[:MOST_CONTRADICTIONS]
        note = (
            f"The graph claims an independence for each pair that has no edge. Of {len(tests):,} "
            f"such claims tested, the data speak most against these. {_NOT_SIGNIFICANCE}"
        )
        yield element("p", note, style="note")
        rows = [(names(pair), *_cells(tests[pair])) for pair in worst]
        yield table(("Pair", *_TEST_HEADINGS), rows, numeric=_TEST_HEADINGS[1:])
    else:
        reason = "there is no pair without an edge, or too many to test"
        reason = reason if result.run and result.run.data else "the report was made without data"
        yield element("p", f"Nothing was tested: {reason}.")


def _contradicted(result: Learnt, contradictions: Contradictions) -> Iterator[str]:
    heaviest, count, statements = contradictions
    yield element("p", f"The graph contradicts {count:,} of {statements:,} statements.")
    words = ("dependent", "independent")
    rows = [
        (
            names((x, y)),
            names(given) or "nothing",
            words[independent],
            words[not independent],
            number(weight) if result.objective == "weight" else "",
        )
        for x, y, given, independent, weight in heaviest
    ]
    if rows:
        note = f"These are the heaviest, with at most {MOST_PER_PAIR} for each pair."
        yield element("p", note, style="note")
        headings = ("Pair", "Given", "The evidence says", "The graph says", "Weight")
        yield table(headings, rows, numeric=["Weight"])


def _loss(loss: float | None) -> str:
    if loss is None:
        return ""
    return "∞" if loss == math.inf else f"{loss:,}" if isinstance(loss, int) else f"{loss:,.2f}"


def _cells(test: PairTest | None) -> tuple[str, ...]:
    if test is None:
        return ("",) * len(_TEST_HEADINGS)
    degrees = number(round(test.degrees, 1))
    return names(test.given) or "nothing", f"{test.statistic:,.1f}", degrees, _p_value(test.log_p)


def _p_value(log_p: float) -> str:
    return f"{math.exp(log_p):.2g}" if log_p > math.log(1e-300) else "< 1e-300"
