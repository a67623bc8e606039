"""A result's edges in plain words, and the dependences that its graph denies."""

import textwrap
from collections.abc import Iterator, Sequence

from exactpgm.display.columns import aligned
from exactpgm.display.questions import questions
from exactpgm.display.standing import Shown, shown_edges
from exactpgm.display.wording import WIDTH, correlation, gained, shown, some
from exactpgm.knowledge.constraints import Edge
from exactpgm.models.pag import is_visible
from exactpgm.models.registry import model_named
from exactpgm.names import is_earlier
from exactpgm.results.findings import FIRM, EdgeFinding
from exactpgm.results.learnt import Learnt

_MOST_EDGES, _MOST_MISSED, _MOST_GIVEN = 200, 5, 8
_BY_TIME = "Effects of earlier values"
_BARRED = ("->", False)
_REMARKS = {
    "implied": "follows from the knowledge",
    "disputed": "tied graphs differ",
    "optional": "not in every optimum",
}
_SHAPES = {"curved": "curved", "joint": "acts jointly with another cause", None: ""}
# docs/methods/support.md has the measurement.
_RECORD = (
    f"The data support a direction from {FIRM} up. On real tables with a known order, 79 in 100 "
    "such arrows were right."
)


def edge_lines(result: Learnt) -> Iterator[str]:
    edges = list(shown_edges(result))
    if not edges:
        yield "No edges."
        return
    strongest = sorted(edges, key=weakness)[:_MOST_EDGES]
    listed = list(filter(set(strongest).__contains__, edges))
    rows = [
        (
            f"{shown(a)} {mark} {shown(b)}",
            correlation(finding.strength, finding.sign),
            gained(finding.gain),
            support_of(finding),
        )
        for a, mark, b, _, finding in listed
    ]
    heading, *lines = _table(f"Edges ({len(edges):,})", rows)
    yield heading
    texts = zip(lines, remarks(result, listed), strict=True)
    line_of = dict(zip(listed, (f"{line}   {text}".rstrip() for line, text in texts), strict=True))
    for title, own in groups(result, edges).items():
        yield from [f"{title} ({len(own):,})"] * bool(title)
        yield from (line_of[edge] for edge in own if edge in line_of)
    if len(edges) > len(listed):
        yield f"  ... and {len(edges) - len(listed):,} weaker ones, which the JSON result lists"
    if notes := legend(result):
        yield ""
        yield from textwrap.wrap(" ".join(notes), WIDTH)


def groups(result: Learnt, edges: Sequence[Shown]) -> dict[str, list[Shown]]:
    """The edges by the grounds for their directions, under titles."""
    if "->" not in model_named(result.model).edges:
        return {"": list(edges)}
    if result.has_support:
        found = "Directions that the data support"
    else:
        sharers = "every optimum has" if result.determined else "all equivalent graphs share"
        found = f"Directions that {sharers}"
    given, open_ = "Directions that you gave", "Links whose direction is not known"
    titled: dict[str, list[Shown]] = {_BY_TIME: [], given: [], found: [], open_: []}
    for edge in edges:
        is_given = edge.standing == "knowledge" or edge.finding.support == 1
        is_open = edge.mark in ("--", "o-o") and edge.standing != "knowledge"
        title = open_ if is_open else given if is_given else found
        titled[_BY_TIME if is_earlier(edge.a, result.columns) else title].append(edge)
    return {title: own for title, own in titled.items() if own}


def question_lines(result: Learnt) -> Iterator[str]:
    for place, (text, answers) in enumerate(questions(result)):
        yield from ["", "What you know can settle more. Run again with an answer:"] * (not place)
        yield from textwrap.wrap(text, WIDTH, initial_indent="  ", subsequent_indent="  ")
        yield from (f"    {words + ':':10} {option}" for words, option in answers)


def support_of(edge: EdgeFinding) -> str:
    """What is given needs none."""
    return "" if edge.support in (None, 1) else f"{edge.support:.2f}"


def missed_lines(result: Learnt) -> Iterator[str]:
    missed = result.missed[:_MOST_MISSED]
    rows = [
        (f"{shown(m.a)}, {shown(m.b)}", correlation(m.strength, m.sign), gained(m.gain))
        for m in missed
    ]
    yield "The data show strong dependences that this graph denies:"
    lines = _table("", rows)
    yield next(lines)
    for line, each in zip(lines, missed, strict=True):
        cause = "; the knowledge forbids an edge" * each.forbidden
        yield f"{line}   given {some(each.given, _MOST_GIVEN) or 'nothing'}{cause}"
    if len(result.missed) > len(missed):
        yield "  ... and more, which a report (-o report.html) lists"


def weakness(edge: Shown) -> tuple[float, float]:
    return -(edge.finding.strength or 0), -(edge.finding.gain or 0)


def remarks(result: Learnt, edges: Sequence[Shown]) -> Iterator[str]:
    """What there is to say of each edge, beyond its mark and its figures."""
    model = model_named(result.model)
    problem = result.run.problem if result.run else None
    rules = problem.knowledge if problem else ()
    barred = {(r.a, r.b) for r in rules if isinstance(r, Edge) and (r.kind, r.required) == _BARRED}
    for a, mark, b, standing, finding in edges:
        parts = [_causes(result, a, mark, b, finding)] if model.is_ancestral else []
        if standing in _REMARKS:
            parts.append(_REMARKS[standing])
        elif standing == "knowledge" and mark != "->" and not model.is_ancestral:
            parts.append("symmetric, by the knowledge")
        elif mark == "<->" and not model.is_ancestral:
            parts.append("a hidden common cause")
        if finding.leaning and standing == "open":
            parts.append(f"leans towards {shown(finding.leaning[1])}")
        for tail, head in ((a, b), (b, a)):
            if mark != "->" and (tail, head) in barred:
                parts.append(f"the knowledge forbids only an arrow into {shown(head)}")
        parts += [_SHAPES.get(finding.shape, ""), "doubtful" * finding.is_doubtful]
        yield "; ".join(filter(None, parts))


def _causes(result: Learnt, a: str, mark: str, b: str, finding: EdgeFinding) -> str:
    """What an edge of a partial ancestral graph says."""
    if mark == "<->":
        return "a hidden common cause; neither causes the other"
    if mark == "o-o":
        return "a cause either way, or a hidden common cause"
    if mark == "o->":
        return "a cause, or a hidden common cause"
    # Only what all the tied classes share counts.
    classes = result.determined if result.unique is False else result.narrowed_class
    is_plain = finding.unconfounded is not False and classes and is_visible(classes, a, b)
    return "a cause, with no hidden common cause" if is_plain else "a cause, perhaps confounded"


def legend(result: Learnt) -> list[str]:
    """Sentences on what the edges' figures and marks mean."""
    notes, edges = [], result.edges
    if any(edge.strength is not None for edge in edges):
        notes.append("r is the partial correlation.")
        is_bent = any(edge.shape in _SHAPES for edge in edges if edge.shape)
        notes += ["For a curved or joint edge it is that of the whole effect."] * is_bent
        if not all(edge.sign for edge in edges):
            notes.append("It has no sign for unordered levels, or where a line is a poor summary.")
    signed = {end for edge in edges if edge.sign for end in (edge.a, edge.b)}
    signed.update(end for each in result.missed if each.sign for end in each[:2])
    by_level: dict[str, list[str]] = {}
    for name, level in result.top_levels.items():
        is_plain = result.columns.get(name) == "ordinal" and level.isdecimal()
        if name in signed and not is_plain:
            by_level.setdefault(level, []).append(name)
    if by_level:
        tops = "; ".join(f"{shown(level)} in {some(own)}" for level, own in by_level.items())
        notes.append(f"Its sign takes these levels as high: {tops}.")
    if any(edge.gain is not None for edge in edges):
        notes.append("The gain is what the edge adds to the score.")
    if any(edge.is_doubtful for edge in edges):
        notes.append("A doubtful edge adds so little that it may be chance.")
    if any(support_of(edge) for edge in edges):
        notes.append(_RECORD)
    if any(edge.lean for edge in edges):
        notes.append("A link leans towards its head in the best class, which is only a guess.")
    if {"->", "--"} <= set(model_named(result.model).edges) and edges and not result.dag_class:
        notes.append("No DAG is equivalent to this graph, so some of its links are symmetric.")
    if model_named(result.model).is_ancestral:
        notes.append(
            "An arrowhead at a variable says that it does not cause the other; a circle leaves "
            "that open. A cause may be indirect. Selection of rows and feedback are assumed absent."
        )
    if result.model == "mvr" and any(e.mark == "->" and e.direction != "knowledge" for e in edges):
        notes.append("An arrow's head is settled; a hidden common cause may stand in for its tail.")
    return notes


def _table(title: str, rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    """A heading and the rows, at one width, without the figures that no row has."""
    used = [place for place in range(len(rows[0])) if any(row[place] for row in rows)]
    cells = [[row[place] for place in used] for row in [(title, "r", "gain", "support"), *rows]]
    heading, *lines = aligned(cells)
    yield (title + heading[len(title) + 2 :].rjust(len(heading) - len(title))).rstrip()
    width = max(map(len, (heading, *lines)))
    yield from (line.ljust(width) for line in lines)
