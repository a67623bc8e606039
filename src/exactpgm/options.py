"""Every option of `learn`, declared once for the library and the command line."""

import os
from dataclasses import dataclass, fields
from typing import Any

from exactpgm.data.options import ReadOptions
from exactpgm.engines.engine import EngineName
from exactpgm.engines.registry import ENGINES
from exactpgm.errors import InputError
from exactpgm.models.model import ModelName
from exactpgm.models.registry import MODELS
from exactpgm.names import nearest
from exactpgm.option_values import (
    FILE,
    SIZE,
    SWITCH,
    Values,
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
@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions, EvidenceOptions):
    """Validated settings. None stands for a default that depends on the input."""

    model: ModelName | None = option("problem", one_of(*MODELS), None,
        "the kind of graph (default: lwf; dag for local scores or toulbar2)")
    objective: str | None = option("problem", one_of(*STATEMENT_OBJECTIVES, *SCORES),
        None, "what to optimise (default: weight; bic for dag, or for lwf above 9 variables)")
    engine: EngineName = option("problem", one_of(*ENGINES), "native",
        "who searches; pc, lcd and ckes prove nothing")

    knowledge: tuple[Any, ...] = option("knowledge", several("FILE", unchanged), (),
        "a file of constraints: exactpgm's, Tetrad's or GOBNILP's")
    require: tuple[Any, ...] = option("knowledge", several("EDGE", unchanged), (),
        "a->b, a--b, a<->b, a~b (any edge) or a~>b (a is an ancestor of b)")
    forbid: tuple[Any, ...] = option("knowledge", several("EDGE", unchanged), (),
        "as for --require")
    allow: tuple[Any, ...] = option("knowledge", several("EDGE", unchanged), (),
        "allow only the edges that are listed this way")
    tier: tuple[Any, ...] = option("knowledge", several("COL,COL", unchanged), (),
        "the variables of one tier; repeat from the earliest to the latest")
    independent: tuple[Any, ...] = option("knowledge", several("X,Y|Z", unchanged), (),
        "an independence that the graph must show")
    dependent: tuple[Any, ...] = option("knowledge", several("X,Y|Z", unchanged), (),
        "a dependence that the graph must show")
    max_parents: int | None = option("knowledge", whole(0), None, "the most parents of a node")
    max_neighbours: int | None = option("knowledge", whole(0), None,
        "the most lines or bidirected edges at a node")
    max_block: int | None = option("knowledge", whole(1), None,
        "for lwf with a score: the most nodes that are fitted jointly")

    top: int = option("search", whole(1), 1, "return this many best classes")
    all_optimal: bool = option("search", SWITCH, False, "return every class tied with the best")
    start: Any = option("search", Values("GRAPH", "a graph", unchanged), None,
        "a graph to start from")
    time_limit: float = option("search", real("a positive number", lambda v: v > 0, "SECONDS"),
        600, "for the whole run")
    memory_limit: int | None = option("search", SIZE, None,
        "such as 4G (default: 80% of what is available)")
    threads: int | None = option("search", whole(1, 1024), None, "(default: all cores)")
    seed: int = option("search", whole(0, 2**63 - 1), 0, "for every random choice")
    scheduler: Any = option("search", Values("ADDRESS", "an address or an Executor", unchanged),
        None, "a Dask scheduler, such as tcp://host:8786, whose workers share the work")
    resume: str | None = option("search", FILE, None,
        "keep finished work in this file, and go on from it")
    emit: str | None = option("search", FILE, None,
        "also write the model: .lp for clingo, .cfn or .wcsp for toulbar2")

    rule_set: str = option("clingo", one_of("original", "refined", "redundant"), "redundant",
        "the inference rules: 0-9; 0-4 and 8-11; or those with 12-17")
    largest: bool = option("clingo", SWITCH, False, "search only largest chain graphs")
    asp: tuple[str, ...] = option("clingo", several("FILE", os.fspath), (),
        "your own rules or objective")
    clingo_option: tuple[str, ...] = option("clingo", several("OPTION"), (),
        "passed to clingo, as in --clingo-option=--opt-strategy=usc")

    consistency: str = option("toulbar2",
        one_of("node", "arc", "default", "vac-preprocess", "vac-search"), "default",
        "the local consistency that bounds the search")
    strict_ordering: bool = option("toulbar2", SWITCH, False,
        "branch first on variables that are not strictly arc consistent")
    literal: bool = option("toulbar2", SWITCH, False,
        "the published model alone, without cluster constraints or a first incumbent")

    runs: int = option("ckes", whole(1), 3, "keep the best of this many runs")
    # fmt: on

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> "Options":
        known = [each.name for each in fields(cls)]
        for name in keywords:
            if name not in known:
                hint = nearest(name, known)
                raise InputError(f"there is no option {name!r}; the nearest is {hint!r}")
        return cls(**keywords)

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        pairs = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in pairs if value != each.default}
