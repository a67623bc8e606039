"""What a picture says: which edges it shows, with which ends, and the key that explains them.

The graph of a result is one of many that fit equally well. So its picture shows the equivalence
class, and gives an edge a head only if no equally good graph contradicts it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from exactpgm.display.imposed import imposed_arrows
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.results.evidence import Evidence
from exactpgm.results.learnt import Learnt

Look = Literal["arrow", "imposed", "line", "bidirected", "disputed", "optional"]
_LOOKS: dict[str, Look] = {"->": "arrow", "--": "line", "<->": "bidirected"}
THINNEST, PLAIN, THICKEST = 0.7, 1.3, 2.8


class Stroke(NamedTuple):
    """An edge as it is drawn, with its width in points."""

    a: str
    b: str
    look: Look
    width: float = PLAIN


@dataclass(frozen=True)
class Drawing:
    """`key` explains the looks in use, and `captions` say the rest."""

    nodes: tuple[str, ...]
    strokes: tuple[Stroke, ...]
    key: tuple[tuple[Look, str], ...] = ()
    captions: tuple[str, ...] = ()


def of_graph(
    graph: Graph, model: ModelName, strengths: Mapping[Pair, float] | None = None
) -> Drawing:
    """A graph as it is. `strengths` run from 0 to 1."""
    strokes = _widened([Stroke(a, b, _LOOKS[mark]) for a, mark, b in graph.edges()], strengths)
    rules = model_named(model)
    key = _key(strokes, {} if "--" in rules.edges else {"line": rules.line_meaning})
    return Drawing(graph.nodes, strokes, key, ("Wider edges are stronger.",) if strengths else ())


def of_result(result: Learnt, evidence: Evidence | None = None) -> Drawing:
    """The class of a result's graph. The evidence gives the edges their widths."""
    assert result.graph is not None
    shown = result.equivalence_class or result.graph
    determined = result.determined or shown
    settled, imposed = set(determined.edges()), imposed_arrows(result)
    strokes = []
    for a, mark, b in shown.edges():
        if b not in determined.adjacent[a]:
            strokes.append(Stroke(a, b, "optional"))
        elif (a, b) in imposed or (b, a) in imposed:
            strokes.append(
                Stroke(a, b, "imposed") if (a, b) in imposed else Stroke(b, a, "imposed")
            )
        else:
            strokes.append(Stroke(a, b, _LOOKS[mark] if (a, mark, b) in settled else "disputed"))
    rivals = "equivalent" if result.determined is None else "equally good"
    meanings: dict[Look, str] = {
        "arrow": f"no {rivals} graph reverses it",
        "imposed": "direction given by prior knowledge",
        "line": model_named(result.model).line_meaning,
        "bidirected": "hidden common cause",
        "disputed": "equally good graphs differ on its direction",
        "optional": "missing from some equally good graph",
    }
    strengths, caption = _strengths(result, evidence or Evidence())
    captions = [caption] if strengths else []
    widened = _widened(strokes, strengths)
    return Drawing(shown.nodes, widened, _key(widened, meanings), (*captions, *_caveats(result)))


def _strengths(result: Learnt, evidence: Evidence) -> tuple[dict[Pair, float], str]:
    if evidence.losses and not result.only_counts:
        return _on_log_scale(evidence.losses), "Wider edges cost more to remove."
    surprise = {pair: -test.log_p for pair, test in evidence.edge_tests.items()}
    return _on_log_scale(surprise), "Wider edges have smaller p-values."


def _caveats(result: Learnt) -> list[str]:
    if result.status != "optimal":
        return ["Not proved optimal."]
    if result.determined is None and result.unique is False:
        return ["Other classes are equally good."]
    return []


def _on_log_scale(losses: Mapping[Pair, float]) -> dict[Pair, float]:
    """Losses span orders of magnitude. Map them to 0..1, whatever their unit."""
    positive = [loss for loss in losses.values() if 0 < loss < math.inf]
    if len(set(losses.values())) < 2 or not positive:
        return {}
    most = max(positive)
    least = min(max(min(positive), most / 200), most / 10)
    return {
        pair: math.log(min(max(loss, least), most) / least) / math.log(most / least)
        for pair, loss in losses.items()
    }


def _widened(strokes: list[Stroke], strengths: Mapping[Pair, float] | None) -> tuple[Stroke, ...]:
    def widened(stroke: Stroke) -> Stroke:
        strength = known.get((stroke.a, stroke.b), known.get((stroke.b, stroke.a)))
        if strength is None:
            return stroke
        share = min(max(strength, 0), 1)
        return stroke._replace(width=round(THINNEST + share * (THICKEST - THINNEST), 2))

    known = strengths or {}
    return tuple(map(widened, strokes))


def _key(strokes: tuple[Stroke, ...], meanings: Mapping[Look, str]) -> tuple[tuple[Look, str], ...]:
    used = {stroke.look for stroke in strokes}
    return tuple((look, meaning) for look, meaning in meanings.items() if look in used)
