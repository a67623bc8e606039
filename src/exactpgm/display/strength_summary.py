"""The result of a bootstrap, for people."""

from collections.abc import Iterator

from exactpgm.display.wording import describe_objective, describe_restriction, shown
from exactpgm.graphs.graph import mirrored
from exactpgm.graphs.structure import marks_of
from exactpgm.models.registry import model_named
from exactpgm.results.strengths import MARKS, Strengths

LEAST_LISTED = 0.1


def _marks(result: Strengths) -> list[str]:
    symbols = {"->", *model_named(result.model).class_edges}
    return [mark for mark in MARKS if {mark, mirrored(mark)} & symbols]


def strength_headings(result: Strengths) -> tuple[str, ...]:
    return "adjacent", *(f"a {mark} b" for mark in _marks(result))


def strength_facts(result: Strengths) -> Iterator[str]:
    """What was resampled, and how much of it is proved."""
    name = model_named(result.model).title
    part = "" if result.finished == result.resamples else f"{result.finished:,} of "
    yield (
        f"Bootstrap of {result.rows:,} rows: {part}{result.resamples:,} resamples, "
        f"seed {result.seed}."
    )
    yield f"Model: {name}. Objective: {describe_objective(result.objective)}."
    yield f"Proved optimal: {result.proved:,} of the {result.learnt:,} resamples that are counted."
    for restriction in result.restrictions.items():
        yield f"Restricted to: {describe_restriction(*restriction)}."
    if "knowledge" in result.restrictions:
        mark = "o-o" if model_named(result.model).is_ancestral else "--"
        yield (
            f"Frequencies are those of the classes, so an arrow that the knowledge gives can "
            f"count as {mark}."
        )


def strength_rows(result: Strengths) -> Iterator[tuple[str, str | None, str, list[float]]]:
    """For each pair: a, its stated mark in the consensus or None, b, and its shares."""
    marks = marks_of(result.narrowed_class) if result.narrowed_class else {}
    for edge in result.edges:
        shares = [edge.adjacent, *map(edge.share, _marks(result))]
        yield edge.a, marks.get((edge.a, edge.b)), edge.b, shares


def summarise_strengths(result: Strengths) -> str:
    lines = list(strength_facts(result))
    if result.graph is None:
        return "\n".join([*lines, "No resample gave a graph."])
    rows = list(strength_rows(result))
    listed = [row for row in rows if row[1] or row[3][0] >= LEAST_LISTED]
    labels = [f"{shown(a)} {mark or '..'} {shown(b)}" for a, mark, b, _ in listed]
    width = max(map(len, labels), default=0)
    headings = strength_headings(result)
    groups = {
        True: f"Consensus (adjacent in over {result.threshold:.0%} of the classes):",
        False: "Not in the consensus:",
    }
    for is_kept, title in groups.items():
        table = [
            f"  {label:{width}}" + "".join(f"{share:10.2f}" for share in shares)
            for label, (_, mark, _, shares) in zip(labels, listed, strict=True)
            if bool(mark) == is_kept
        ]
        if table:
            lines += ["", title, " " * (width + 2) + "".join(f"{h:>10}" for h in headings), *table]
        elif is_kept:
            lines += ["", "The consensus has no edges."]
    if result.graph.edges():
        lines += [
            "",
            "The consensus has a direction only where learn states it for the whole table.",
        ]
    if rare := len(rows) - len(listed):
        lines += ["", f"Pairs below {LEAST_LISTED:.0%}, which the JSON result lists: {rare}."]
    return "\n".join(lines)
