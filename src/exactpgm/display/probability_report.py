"""One offline page about the probabilities of edges."""

from exactpgm.display.markup import Markup, element, names, table
from exactpgm.display.probability_summary import HEADINGS, probability_facts, probability_rows
from exactpgm.display.report import page
from exactpgm.results.edge_probabilities import EdgeProbabilities


def format_probability_report(result: EdgeProbabilities, picture: str | None) -> str:
    rows = [[names([a]), mark, names([b]), *own] for a, mark, b, own in probability_rows(result)]
    sections = {
        "Edges that are more likely than not": [
            element("figure", Markup(picture or "No picture was drawn."))
        ],
        "What was done": [element("p", f) for f in (*probability_facts(result), *result.notes)],
        "The probability of each edge": [table(("a", "", "b", *HEADINGS), rows, HEADINGS)],
    }
    parts = [element("section", element("h2", name), *body) for name, body in sections.items()]
    return page("Edge probabilities", parts)
