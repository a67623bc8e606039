"""The options, declared once for the library and the command line.

They come in groups, from which each function inherits those that it heeds.
"""

import os
from typing import Any

from exactpgm.data.options import ReadOptions
from exactpgm.engines.engine import EngineName
from exactpgm.engines.registry import ENGINES
from exactpgm.models.model import ModelName
from exactpgm.models.registry import MODELS
from exactpgm.option_values import (
    FILE,
    SIZE,
    SWITCH,
    Declared,
    File,
    Several,
    Size,
    Values,
    declaration,
    one_of,
    option,
    real,
    several,
    unchanged,
    whole,
)
from exactpgm.scores.options import EvidenceOptions
from exactpgm.scores.registry import SCORES

STATEMENT_OBJECTIVES = ("weight", "indep", "edge")


# fmt: off
@declaration
class ModelOptions(Declared):
    model: ModelName | None = option("problem", one_of(*MODELS), None,
        "the kind of graph (default: lwf; dag for local scores or toulbar2)")


@declaration
class ObjectiveOptions(ModelOptions):
    objective: str | None = option("problem", one_of(*STATEMENT_OBJECTIVES, *SCORES),
        None, "what to optimise (default: posterior; weight where there is no score)")


@declaration
class KnowledgeOptions(Declared):
    knowledge: Several[Any] = option("knowledge", several("FILE", unchanged), (),
        "a file of constraints: exactpgm's, Tetrad's or GOBNILP's")
    require: Several[Any] = option("knowledge", several("EDGE", unchanged), (),
        "a->b, a--b, a<->b, a~b (any edge) or a~>b (a is an ancestor of b)")
    forbid: Several[Any] = option("knowledge", several("EDGE", unchanged), (),
        "as for --require")
    allow: Several[Any] = option("knowledge", several("EDGE", unchanged), (),
        "allow only the edges that are listed this way")
    tier: Several[Any] = option("knowledge", several("COL,COL", unchanged), (),
        "the variables of one tier; repeat from the earliest to the latest, or write a,b<c; * is "
        "all others")
    independent: Several[Any] = option("knowledge", several("X,Y|Z", unchanged), (),
        "an independence that the graph must show")
    dependent: Several[Any] = option("knowledge", several("X,Y|Z", unchanged), (),
        "a dependence that the graph must show")
    max_parents: int | None = option("knowledge", whole(0), None, "the most parents of a node")
    max_neighbours: int | None = option("knowledge", whole(0), None,
        "the most lines or bidirected edges at a node")


@declaration
class LimitOptions(Declared):
    time_limit: float | None = option("search",
        real("a positive number", lambda v: v > 0, "SECONDS"), None,
        "for the whole run (default: 600, and a proof from a table ends sooner if out of reach)")
    memory_limit: Size = option("search", SIZE, None,
        "such as 4G (default: 80% of what is available)")

    @property
    def seconds(self) -> float:
        return self.time_limit or 600


@declaration
class SeedOptions(Declared):
    seed: int = option("search", whole(0, 2**63 - 1), 0, "for every random choice")


@declaration
class ThreadOptions(LimitOptions):
    threads: int | None = option("search", whole(1, 1024), None, "(default: all cores)")


@declaration
class ProblemOptions(
    SeedOptions, ThreadOptions, KnowledgeOptions, EvidenceOptions, ReadOptions, ObjectiveOptions
):
    """All that decides which graphs are feasible, and what their values are."""

    engine: EngineName = option("problem", one_of(*ENGINES), "native",
        "who searches; pc, lcd and ckes prove nothing")
    max_block: int | None = option("knowledge", whole(1), None,
        "under a score: the most nodes that are fitted jointly")


@declaration
class SearchOptions(ProblemOptions):
    """Also how and where the best graph is searched for."""

    scheduler: Any = option("search", Values("ADDRESS", "an address or an Executor", unchanged),
        None, "a Dask scheduler, such as tcp://host:8786, whose workers share the work")
    resume: File = option("search", FILE, None,
        "keep finished work in this file, and go on from it")

    rule_set: str = option("clingo", one_of("original", "refined", "redundant"), "redundant",
        "the inference rules: 0-9; 0-4 and 8-11; or those with 12-17")
    largest: bool = option("clingo", SWITCH, False, "search only largest chain graphs")
    asp: Several[Any] = option("clingo", several("FILE", os.fspath), (),
        "your own rules or objective")
    clingo_option: Several[str] = option("clingo", several("OPTION"), (),
        "passed to clingo, such as '--opt-strategy=usc'; on the command line, after a =")

    consistency: str = option("toulbar2",
        one_of("node", "arc", "default", "vac-preprocess", "vac-search"), "default",
        "the local consistency that bounds the search")
    strict_ordering: bool = option("toulbar2", SWITCH, False,
        "branch first on variables that are not strictly arc consistent")
    literal: bool = option("toulbar2", SWITCH, False,
        "the published model alone, without cluster constraints or a first incumbent")

    runs: int = option("ckes", whole(1), 3, "keep the best of this many runs")


@declaration
class Options(SearchOptions):
    """All that `learn` takes."""

    top: int = option("search", whole(1), 1, "return this many best classes")
    all_optimal: bool = option("search", SWITCH, False, "return every class tied with the best")
    start: Any = option("search", Values("GRAPH", "a graph", unchanged), None,
        "a graph to start from")
    emit: File = option("search", FILE, None,
        "also write the model: .lp for clingo, .cfn or .wcsp for toulbar2")
    certificate: File = option("search", FILE, None, "also write a proof that verify can check")
# fmt: on
