"""One offline page about a bootstrap."""

from exactpgm.display.markup import Markup, element, names, table
from exactpgm.display.report import page
from exactpgm.display.strength_summary import strength_facts, strength_headings, strength_rows
from exactpgm.results.strengths import Strengths


def format_strength_report(result: Strengths, picture: str | None) -> str:
    rows = [
        [names([a]), mark or "none", names([b]), *(f"{s:.2f}" if s else "" for s in shares)]
        for a, mark, b, shares in strength_rows(result)
    ]
    headings = strength_headings(result)
    facts = [element("p", fact) for fact in (*strength_facts(result), *result.notes)]
    sections = {
        "The consensus": [element("figure", Markup(picture or "No picture was drawn."))],
        "What was done": facts,
        "How often each edge is found": [table(("a", "consensus", "b", *headings), rows, headings)],
    }
    parts = [element("section", element("h2", name), *body) for name, body in sections.items()]
    return page("Edge strengths", parts)
