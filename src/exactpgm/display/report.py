"""One offline page about a result. It has no script, and loads nothing."""

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from pathlib import Path

from exactpgm import __version__
from exactpgm.data.table import Table
from exactpgm.display.bound_chart import bound_chart
from exactpgm.display.markup import Markup, element, joined, names, table
from exactpgm.display.report_evidence import (
    SIGNS,
    against_graph,
    for_curves,
    for_edges,
    for_questions,
)
from exactpgm.display.reproduction import command_for
from exactpgm.display.summary import facts, headline
from exactpgm.display.wording import correlation, number
from exactpgm.models.registry import model_named
from exactpgm.results.evidence import Evidence
from exactpgm.results.learnt import Learnt

MOST_LEVELS_SHOWN = 8
MOST_CLASSES_SHOWN = 50
_FORMS = {
    "plain": "as it stands",
    "ranks": "by its ranks",
    "logs": "by its logarithm",
    "levels": "with an effect for each level",
    "table": "in full tables",
}
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{title}
<style>
{style}</style>
</head>
<body>
{body}
</body>
</html>
"""


def picture_page(
    title: str, caption: str, picture: str | None, facts: Iterable[str], heading: str, edges: Markup
) -> str:
    """A short page: a picture, what was done, and a table of edges."""
    sections = {
        caption: [element("figure", Markup(picture or "No picture was drawn."))],
        "What was done": [element("p", fact) for fact in facts],
        heading: [edges],
    }
    return page(title, [_section(name, content) for name, content in sections.items()])


def format_report(result: Learnt, evidence: Evidence, picture: str | None) -> str:
    source = result.run.source if result.run else None
    title = model_named(result.model).title + (f" from {Path(source).name}" if source else "")
    verdict = "proved" if result.status == "optimal" else "unproved"
    parts = [element("p", headline(result), style=verdict)]
    for heading, content in _sections(result, evidence, picture):
        if listed := list(content):
            parts.append(_section(heading, listed))
    return page(title[0].upper() + title[1:], parts)


def page(title: str, parts: Iterable[str]) -> str:
    """A whole document around `parts`, of which those that are not `Markup` are escaped."""
    footer = element("footer", f"Made by exactpgm {__version__}.")
    body = "\n".join(map(joined, [element("h1", title), *parts, footer]))
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    return _PAGE.format(title=element("title", title), style=style, body=body)


def _section(heading: str, content: Iterable[str]) -> Markup:
    return element("section", element("h2", heading), *content)


def _sections(
    result: Learnt, evidence: Evidence, picture: str | None
) -> Iterator[tuple[str, Iterable[str]]]:
    if picture:
        yield "The graph", [element("figure", Markup(picture))]
    yield "What was proved", _proved(result)
    yield "Hidden factors", _factors(result)
    if result.graph:
        yield "Evidence for each edge", for_edges(result, evidence)
        yield "Curves", for_curves(evidence)
        yield "What you know can settle more", for_questions(result)
        yield "What the graph contradicts most", against_graph(result, evidence)
    yield "Columns", _columns(result)
    yield "Best classes", _classes(result)
    if chart := bound_chart(result.run.history if result.run else ()):
        yield "Value and bound over time", [element("figure", Markup(chart))]
    yield "To reproduce", _reproduction(result)


def _proved(result: Learnt) -> Iterator[str]:
    listed = [(label, text) for label, text in facts(result) if label not in ("Data", "Scored")]
    if result.status == "optimal" and result.bound is not None:
        listed.insert(2, ("Bound", f"no graph is better than {number(result.bound)}"))
    listed.append(("Engine", result.engine))
    listed += [("" if place else "Notes", note) for place, note in enumerate(result.notes)]
    yield element("dl", *(joined(element("dt", k), element("dd", text)) for k, text in listed))


def _factors(result: Learnt) -> Iterator[str]:
    rows = [
        (factor.name, names([column]), correlation(strength, sign))
        for factor in result.factors
        for column, strength, sign in zip(*factor[1:], strict=True)
    ]
    if rows:
        yield element("p", "The graph is what remains given these causes, which it does not show.")
        yield table(("Factor", "Column", "Partial correlation"), rows, ("Partial correlation",))


def _columns(result: Learnt) -> Iterator[str]:
    if not result.columns:
        return
    data = result.run.data if result.run else None
    values: dict[str, str] = {}
    for column in data.columns + data.constant if isinstance(data, Table) else ():
        if column.kind == "discrete":
            more = len(column.levels) - MOST_LEVELS_SHOWN
            shown = names(column.levels[:MOST_LEVELS_SHOWN])
            values[column.name] = joined(shown, f" and {more:,} more" if more > 0 else "")
        elif (seen := column.values[column.values == column.values]).size:
            values[column.name] = f"{seen.min():.6g} to {seen.max():.6g}"
    if result.rows is not None:
        yield element("p", f"{result.rows:,} rows were used.")
    rows = [
        (names([name]), kind, _FORMS.get(result.forms.get(name, ""), ""), values.get(name, ""))
        for name, kind in result.columns.items()
    ]
    yield table(("Column", "Kind", "Scored", "Values"), rows)


def _classes(result: Learnt) -> Iterator[str]:
    if not result.classes:
        return
    proof = "proved" if result.classes_complete else "not proved"
    shown = result.classes[:MOST_CLASSES_SHOWN]
    yield element("p", f"{len(result.classes):,} classes, {proof} to be the best.")
    first = shown[0].equivalence_class.edges()

    def only_in(edges: list[tuple[str, str, str]], others: list[tuple[str, str, str]]) -> Markup:
        common = set(others)
        own = (names((a, b), SIGNS[m]) for a, m, b in edges if (a, m, b) not in common)
        return Markup("; ".join(own))

    rows = [
        (
            str(rank),
            "" if value is None else number(value),
            only_in(graph.edges(), first),
            only_in(first, graph.edges()),
        )
        for rank, (value, _, graph) in enumerate(shown, 1)
    ]
    yield table(("Rank", "Value", "Has, unlike the first", "Lacks"), rows, ("Rank", "Value"))


def _reproduction(result: Learnt) -> Iterator[str]:
    if result.run is None:
        yield element("p", "This page was made from a saved result, which holds no command.")
    else:
        yield element(
            "pre", Markup(escape(command_for(result.run).encode(errors="replace").decode()))
        )
