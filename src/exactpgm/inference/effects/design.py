"""The terms of the outcome's regression, at any values of the cause."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.inference.effects.sample import CAUSE, Rows, Sample
from exactpgm.inference.factors.factor import Array
from exactpgm.inference.factors.terms import Term, Terms


@dataclass(frozen=True)
class Design:
    """It has no constant. `balancing` makes `more` terms from the `fixed` ones and the cause."""

    terms: Terms
    balancing: Callable[[Array, NDArray[Any]], Array] | None = None
    more: int = 0

    @cached_property
    def fixed(self) -> Terms:
        return self.terms.where(lambda term: CAUSE not in term.variables)

    @cached_property
    def moving(self) -> Terms:
        return self.terms.where(lambda term: CAUSE in term.variables)

    @property
    def width(self) -> int:
        return self.terms.width - 1 + self.more

    @property
    def is_additive(self) -> bool:
        """Whether setting the cause from one value to another changes every row's terms alike."""
        return self.moving.terms == (Term((CAUSE,)),) and not self.balancing

    def on(self, sample: Sample, rows: Rows) -> Callable[[NDArray[Any] | None], Array]:
        """The terms on these rows, for any values of the cause; None stands for those observed."""
        values = sample.values_on(rows)
        fixed = self.fixed.on(values, count := len(values[CAUSE]))[1:]

        def given(causes: NDArray[Any] | None) -> Array:
            causes = values[CAUSE] if causes is None else causes
            more = [self.balancing(fixed, causes)] if self.balancing else []
            return np.vstack([self.moving.on(values | {CAUSE: causes}, count)[1:], *more, fixed])

        return given
