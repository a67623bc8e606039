"""The options that say how data become scores, tests and weights."""

import math

from exactpgm.option_values import PROBABILITY, Declared, declaration, one_of, option, real, whole


# fmt: off
@declaration
class IndependenceOptions(Declared):
    test: str | None = option("evidence",
        one_of("wilks", "fisher-z", "g2", "g2-adjusted", "g2-classical", "cg"), None,
        "the test of independence (default: wilks, g2 or cg, by the columns' kinds)")
    alpha: float = option("evidence", PROBABILITY, 0.01, "the level of the test")


@declaration
class ScoreOptions(Declared):
    ess: float | None = option("evidence", real("a positive number", lambda v: 0 < v < math.inf),
        None, "equivalent sample size (default: bdeu 1; weight 10 if discrete, 1.5 if continuous)")
    penalty: float = option("evidence", real("a positive number", lambda v: 0 < v < math.inf), 1.0,
        "multiplies the price of a parameter under bic")
    edge_cost: float | None = option("evidence",
        real("a number from 0 up", lambda v: 0 <= v < math.inf), None,
        "subtracted from a score for each edge (default: 0; for posterior, ln columns)")
    transform: str | None = option("evidence", one_of("auto", "ranks", "none"), None,
        "of measurements (default: auto; none for bic, aic and bge)")


@declaration
class EvidenceOptions(ScoreOptions, IndependenceOptions):
    prior: float = option("evidence", PROBABILITY, 0.3,
        "the prior probability of independence, for weight")
    max_given: int | None = option("evidence", whole(0), None, "the largest conditioning set")
# fmt: on
