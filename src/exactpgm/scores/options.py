"""The options that say how data become scores, tests and weights."""

import math

from exactpgm.option_values import (
    PROBABILITY,
    Declared,
    Values,
    declaration,
    one_of,
    option,
    real,
    whole,
)

_FACTORS = Values(
    "N|auto",
    "auto, or a whole number from 0 to 100",
    lambda value: value if value == "auto" else whole(0, 100).convert(value),
)


# fmt: off
@declaration
class TransformOptions(Declared):
    transform: str | None = option("evidence", one_of("auto", "ranks", "none"), None,
        "of measurements (default: auto; none for bic, aic, bge and a named --test)")


@declaration
class IndependenceOptions(TransformOptions):
    test: str | None = option("evidence",
        one_of("wilks", "fisher-z", "g2", "g2-adjusted", "g2-classical", "cg"), None,
        "a textbook test of independence (default: one that suits the columns' forms)")
    alpha: float = option("evidence", PROBABILITY, 0.01, "the level of the test")


@declaration
class FactorOptions(Declared):
    factors: int | str | None = option("evidence", _FACTORS, None,
        "how many hidden causes of many columns to allow for (default: auto under mag, else 0)")


@declaration
class ScoreOptions(FactorOptions, TransformOptions):
    ess: float | None = option("evidence", real("a positive number", lambda v: 0 < v < math.inf),
        None, "equivalent sample size (default: bdeu 1; weight 1.5, on continuous columns)")
    penalty: float = option("evidence", real("a positive number", lambda v: 0 < v < math.inf), 1.0,
        "multiplies the penalty of a parameter under bic")
    edge_cost: float | None = option("evidence",
        real("a number from 0 up", lambda v: 0 <= v < math.inf), None,
        "subtracted from a score for each edge (default: 0; for posterior, ln columns)")


@declaration
class EvidenceOptions(ScoreOptions, IndependenceOptions):
    prior: float = option("evidence", PROBABILITY, 0.3,
        "the prior probability of independence, for weight")
    max_given: int | None = option("evidence", whole(0), None, "the largest conditioning set")

    @property
    def is_textbook(self) -> bool:
        """Whether the user has named a test or a prior, which then meets categories as such."""
        return self.test is not None or self.ess is not None

    def may_order(self, order: str) -> bool:
        """Whether a test may take levels that have such an order as numbers."""
        is_counted = (self.test or "").startswith("g2")
        return not is_counted and (order == "stated" or not self.is_textbook)
# fmt: on
