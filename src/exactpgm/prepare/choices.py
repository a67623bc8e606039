"""How a table entered the score, kept by name so that its resamples enter in the same way.

Choosing takes longer than a search, and rows that repeat would pass for curves and piles. A
resample still gets its own ranks, splines and filled values.
"""

from collections.abc import Mapping
from typing import NamedTuple

from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.graphs.graph import Graph
from exactpgm.prepare.curves import with_terms
from exactpgm.prepare.cut_off import drawn_behind, has_pile
from exactpgm.prepare.forms import Columns, straight_encoding, whole_codes
from exactpgm.scores.posterior.curves import Term
from exactpgm.scores.posterior.encoding import Encoding


class Choices(NamedTuple):
    """`graph` is a good one for the table. `terms` are those on offer, as in `Term`, by child."""

    forms: Mapping[str, str]
    tabled: tuple[str, ...]
    cut_off: tuple[str, ...]
    terms: Mapping[str, tuple[tuple[str, str, int], ...]]
    graph: Graph

    @classmethod
    def of(cls, encoding: Encoding, forms: Mapping[str, str], graph: Graph) -> "Choices":
        """`forms` is in the order of the encoding's variables."""
        names, curves = list(forms), encoding.curves
        tabled = tuple(name for name, form in forms.items() if form == "table")
        if not curves:
            return cls(forms, tabled, encoding.cut_off, {}, graph)
        # In curves a tabled column has features too.
        wide = {name: "levels" for v, name in enumerate(names) if len(curves.places[v]) > 1}
        terms = {
            names[child]: tuple((names[a], names[b], degree) for a, b, degree in offer.terms)
            for child, offer in curves.offers.items()
        }
        return cls({**forms, **wide}, tabled, encoding.cut_off, terms, graph)

    def encoding(self, columns: Columns, budget: Budget) -> Encoding:
        """Of columns that were made with these `forms`. A resample can lack some."""
        table, graph = columns.table, self.graph
        index = {name: v for v, name in enumerate(table.names)}
        for name in filter(index.__contains__, self.cut_off):
            values = table.columns[index[name]].values
            near = self._near(name, table)
            if has_pile(values) and near:
                others = [columns.features[index[other]] for other in near]
                columns.features[index[name]] = drawn_behind(values, others, budget)
                columns.cut_off.append(name)
        tabled = [
            v for name, v in index.items() if name in self.tabled or columns.forms[v] == "table"
        ]
        codes = whole_codes(columns, tabled, budget)
        for v in tabled:
            columns.forms[v] = "table"
        listed = [
            {
                Term(index[a], index[b], degree)
                for a, b, degree in self.terms.get(child, ())
                if a in index and b in index
            }
            for child in index
        ]
        if not any(listed):
            return straight_encoding(columns, codes, budget)
        start = [sorted(index[u] for u in graph.parents[v] if u in index) for v in index]
        return with_terms(columns, codes, listed, start, budget)

    def _near(self, name: str, table: Table) -> list[str]:
        """The columns within two edges."""
        adjacent = self.graph.adjacent
        near = set(adjacent[name]).union(*(adjacent[other] for other in adjacent[name]))
        return [other for other in table.names if other in near and other != name]
