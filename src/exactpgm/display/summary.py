"""A result in plain words: what was optimised, what is proved, and what the data determine."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from exactpgm.display.imposed import imposed_arrows
from exactpgm.display.wording import (
    describe_objective,
    describe_restriction,
    number,
    shown,
)
from exactpgm.engines.problem import SCORE_TOLERANCE
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import heads
from exactpgm.knowledge.constraints import Edge
from exactpgm.models.registry import model_named
from exactpgm.results.learnt import Learnt

_WIDTH, _LABEL_WIDTH, _MOST_CLASSES_SHOWN = 100, 12, 20


def summarise(result: Learnt) -> str:
    lines = [headline(result), ""]
    for label, text in facts(result):
        first, rest = label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
        lines += textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=rest)
    if result.graph:
        lines += ["", *_edges(result, result.graph)]
    if result.classes:
        lines += ["", *_classes(result)]
    return "\n".join(lines)


def headline(result: Learnt) -> str:
    """One sentence on what was found and whether it is proved."""
    kind, took = model_named(result.model).title, f"{result.seconds:.3f} s"
    cause = "Interrupted" if result.interrupted else "Stopped at a limit"
    if result.status == "optimal":
        within = " within the restrictions below" if result.restrictions else ""
        return f"Optimal {kind}{within}, proved in {took}."
    if result.status == "limit":
        stop = ", when interrupted" if result.interrupted else ""
        return f"The best {kind} found in {took}{stop}. It is NOT proved optimal."
    if result.status == "heuristic":
        return f"{kind} from the heuristic {result.engine}, in {took}. Nothing is proved about it."
    return f"{cause} before any graph was found."


def facts(result: Learnt) -> Iterator[tuple[str, str]]:
    """Labelled lines on the data, the objective, the bound, the restrictions and ties."""
    if result.rows is not None:
        kinds: dict[str, list[str]] = {}
        for name, kind in result.columns.items():
            kinds.setdefault(kind, []).append(shown(name))
        listed = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in sorted(kinds.items()))
        yield "Data", f"{result.rows} rows; {listed}"
    if result.interventions:
        groups = "; ".join(", ".join(map(shown, group)) for group in result.interventions)
        yield "Experiments", f"not scored on the rows where they were set: {groups}"
    if result.value is not None:
        yield "Objective", describe_objective(result.objective)
        yield "Value", number(result.value)
    if result.status == "limit":
        if result.bound is None or result.gap is None:
            yield "Bound", "none is proved; a longer --time-limit is used to go on with the proof"
        else:
            yield (
                "Bound",
                f"no graph is better than {number(result.bound)} (gap {number(result.gap)})",
            )
    for place, restriction in enumerate(result.restrictions.items()):
        yield "" if place else "Restricted", describe_restriction(*restriction)
    if result.status == "optimal":
        yield "Ties", _ties(result)
    if (
        result.statistics.get("gain_over_dag") is not None
        and result.restrictions.get("max_block") != 1
    ):
        for place, text in enumerate(_comparison_with_dag(result.statistics)):
            yield "" if place else "Or a DAG?", text


def _comparison_with_dag(statistics: Mapping[str, Any]) -> Iterator[str]:
    dag = "the best DAG" if statistics["best_dag_proved"] else "the best DAG found"
    gain, of_blocks = round(statistics["gain_over_dag"], 2), statistics["gain_of_blocks"]
    if not statistics["blocks"] or statistics["gain_over_dag"] <= SCORE_TOLERANCE:
        yield f"{dag} scores as well: nothing found here needs a chain graph"
        return
    if of_blocks is None:
        verdict = ""
    elif statistics.get("needs_blocks") is False and of_blocks > 0:
        verdict = ", which is no more than chance gives"
    elif of_blocks > 0:
        verdict = f"; {number(round(of_blocks, 2))} of that needs a chain graph"
    else:
        verdict = ", but only because its blocks stand in for families that a restriction bars"
    yield f"this graph scores {number(gain)} more than {dag}{verdict}"
    for block in statistics["blocks"]:
        edges = ", ".join(f"{shown(a)} {mark} {shown(b)}" for a, mark, b in block["edges"])
        gained = "" if block["gain"] is None else f" gains {number(round(block['gain'], 2))}"
        yield f"the block {edges}{gained}"


def _ties(result: Learnt) -> str:
    if result.unique:
        return "none: every other equivalence class is worse"
    if result.unique is None:
        return "not settled: another class may be as good (--all-optimal finds out)"
    hint = "" if result.classes else " (--all-optimal lists them)"
    return f"other equivalence classes are as good; this is the first by name{hint}"


def _edges(result: Learnt, graph: Graph) -> Iterator[str]:
    if not graph.edges():
        yield "No edges."
        return
    assert result.equivalence_class
    in_graph, in_class = heads(graph), heads(result.equivalence_class)
    in_all = heads(result.determined) if result.determined else None
    problem = result.run.problem if result.run else None
    knowledge = problem.knowledge if problem else ()
    imposed = imposed_arrows(result)
    rows = []
    for a, mark, b in graph.edges():
        own = {(a, b), (b, a)} & in_graph
        if result.determined and b not in result.determined.adjacent[a]:
            remark = "not in every optimum"
        elif (a, b) in imposed:
            remark = "direction given by the knowledge"
        elif not own:
            remark = "no direction determined" if "->" in model_named(result.model).edges else ""
        elif not own <= in_class:
            remark = "direction not determined: an equivalent graph has another"
        elif in_all is None:
            remark = "direction shared by all equivalent graphs"
        elif own <= in_all:
            remark = "direction determined"
        else:
            remark = "direction not determined: a tied graph has another"
        for tail, head in ((a, b), (b, a)):
            if mark != "->" and Edge(tail, "->", head, required=False) in knowledge:
                remark += f"; takes the place of the forbidden {shown(tail)} -> {shown(head)}"
        rows.append((f"{shown(a)} {mark} {shown(b)}", remark.removeprefix("; ")))
    width = max(len(edge) for edge, _ in rows)
    yield f"Edges ({len(rows)})"
    for edge, remark in rows:
        yield f"  {edge.ljust(width)}   {remark}".rstrip()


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
