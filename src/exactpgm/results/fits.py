"""What a fit found."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from exactpgm.data.table import Data


class Coefficient(NamedTuple):
    """One estimate in the data's units. It or its error is None where the data give none."""

    node: str
    family: str
    # The levels of the parents, where each group of rows has estimates of its own.
    group: tuple[tuple[str, str], ...]
    # The node's level that it is about.
    outcome: str | None
    term: str
    estimate: float | None
    error: float | None


class Fitted(Protocol):
    """The figures of a fit that its summary shows."""

    @property
    def data(self) -> Data: ...
    @property
    def coefficients(self) -> Sequence[Coefficient]: ...
    @property
    def widened(self) -> Sequence[Coefficient] | None: ...
    @property
    def dimension(self) -> int: ...
    @property
    def df(self) -> int: ...
    @property
    def log_likelihood(self) -> float | None: ...
    @property
    def bic(self) -> float | None: ...
    @property
    def aic(self) -> float | None: ...
    @property
    def deviance(self) -> float | None: ...
    @property
    def p_value(self) -> float | None: ...
