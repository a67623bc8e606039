"""The table from which every command starts. What is chosen here is chosen once, and noted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.messages import listed
from exactpgm.data.table import Data, Design, Table
from exactpgm.names import source_and_lag
from exactpgm.prepare.glitches import glitches_of
from exactpgm.prepare.outliers import outliers_of
from exactpgm.scores.options import EvidenceOptions
from exactpgm.scores.score import Score

if TYPE_CHECKING:
    from exactpgm.prepare.choices import Choices


@dataclass(frozen=True, eq=False)
class Prepared:
    """`given` is as it was read, in its design. `outliers` holds their rows, by column."""

    given: Data
    transform: str
    outliers: Mapping[str, NDArray[np.intp]] = field(default_factory=dict)
    # Outliers of an adjusted table are rows of its design, which is then adjusted again.
    _budget: Budget | None = None
    # Those of the table that this one is a resample of.
    choices: "Choices | None" = None

    @classmethod
    def of(
        cls, data: Data, options: EvidenceOptions, score: Score | None, budget: Budget
    ) -> "Prepared":
        """With no `score`, the table is for tests and weights."""
        transform = options.transform or (
            score.transform if score else "none" if options.test else "auto"
        )
        if not isinstance(data, Table) or (score and "transform" not in score.options):
            return cls(data, "none")
        if transform != "auto":
            return cls(data, transform)
        if data.design and data.design.is_adjusted:  # Residuals hold only what is linear.
            observed = Table(data.design.columns, len(data.design.columns[0].values))
            return cls(data, "none", _far_values(observed, budget), budget)
        return cls(data, transform, _far_values(data, budget))

    @cached_property
    def data(self) -> Data:
        """With each outlier as a missing value."""
        return self._without_outliers(is_winsorised=False)

    @cached_property
    def winsorised(self) -> Data:
        """For a method that can fill in no missing value, the nearest other one stands in."""
        return self._without_outliers(is_winsorised=True)

    def notes(self, is_winsorised: bool = False) -> tuple[str, ...]:
        if not self.outliers:
            return ()
        where = listed(
            list(self.outliers), lambda name: f"{len(self.outliers[name]):,} in {name!r}"
        )
        filling = " The nearest other value stands in for each." * is_winsorised
        return (
            f"Outliers, which lie far beyond all the other values, are treated as missing: {where}."
            f"{filling} --transform none keeps them.",
        )

    def _without_outliers(self, is_winsorised: bool) -> Data:
        if not (self.outliers and isinstance(self.given, Table)):
            return self.given
        design = self.given.design if self._budget else None
        columns = list((design or self.given).columns)
        for v, column in enumerate(columns):
            if (rows := self.outliers.get(column.name)) is not None:
                values = column.values.copy()
                values[rows] = np.nan
                if is_winsorised:
                    values[rows] = column.values[rows].clip(np.nanmin(values), np.nanmax(values))
                columns[v] = replace(column, values=values)
        if not (design and self._budget):
            return replace(self.given, columns=tuple(columns))
        from exactpgm.prepare.designs import table_of

        is_whole = is_winsorised and not any(c.missing.any() for c in self.given.columns)
        design = replace(design, columns=tuple(columns), static=self._static_of(design))
        table = table_of("the table", design, "rows" if is_whole else "model", self._budget)
        if table.names != self.given.names:
            return self.given
        return replace(table, notes=self.given.notes, reading=self.given.reading)

    def _static_of(self, design: Design) -> Design | None:
        """A panel's rows without their past lose the same values, which stand on other rows."""
        if not design.static:
            return None
        columns = {column.name: column for column in design.static.columns}
        for column in (own for own in design.columns if own.name in self.outliers):
            own = columns[source_and_lag(column.name)[0]]
            is_far = np.isin(own.values, column.values[self.outliers[column.name]])
            columns[own.name] = replace(own, values=np.where(is_far, np.nan, own.values))
        return replace(design.static, columns=tuple(columns.values()))


def _far_values(table: Table, budget: Budget) -> dict[str, NDArray[np.intp]]:
    found = outliers_of(table, budget)
    for name, rows in glitches_of(table, budget).items():
        found[name] = np.union1d(found.get(name, rows), rows)
    return found
