"""Every option of `learn`, declared once for the library and the command line."""

import math
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, get_args

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Model
from exactpgm.names import nearest

Engine = Literal["native", "clingo", "toulbar2", "pc", "lcd", "ckes"]
HEURISTICS = ("pc", "lcd", "ckes")
STATEMENT_OBJECTIVES = ("weight", "indep", "edge")
SCORE_OBJECTIVES = ("bic", "aic", "bdeu", "k2", "bge")


@dataclass(frozen=True)
class Values:
    """What an option takes. `convert` accepts text too, and raises ValueError on anything else."""

    metavar: str
    expected: str
    convert: Callable[[Any], Any]
    repeats: bool = False


def _checked(value: Any, valid: bool) -> Any:
    if not valid:
        raise ValueError(value)
    return value


def one_of(*choices: str) -> Values:
    listed = ", ".join(choices)
    return Values("|".join(choices), f"one of {listed}", lambda v: _checked(v, v in choices))


def whole(least: int, most: int = 2**31 - 1) -> Values:
    def convert(value: Any) -> int:
        number = int(_checked(value, isinstance(value, Integral | str) and value is not True))
        return int(_checked(number, least <= number <= most))

    return Values("N", f"a whole number from {least} to {most}", convert)


def real(expected: str, valid: Callable[[float], bool], metavar: str = "X") -> Values:
    return Values(metavar, expected, lambda value: _checked(float(value), valid(float(value))))


def several(metavar: str, convert: Callable[[Any], Any] = str) -> Values:
    def convert_each(value: Any) -> tuple[Any, ...]:
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(map(convert, value if is_many else [value]))

    return Values(metavar, f"one {metavar} or a list of them", convert_each, repeats=True)


def _bytes(size: Any) -> int:
    if isinstance(size, Real):
        return int(_checked(size, 0 < float(size) < math.inf))
    match = re.fullmatch(r"(\d+\.?\d*) *([KMGT]?)I?B?", size.upper())
    amount, unit = _checked(match, match is not None).groups()
    return _bytes(float(amount) * 1024 ** " KMGT".index(unit or " "))


def _unchanged(value: Any) -> Any:
    return value


SWITCH = Values("", "true or false", lambda value: bool(_checked(value, value in (True, False))))
FILE = Values("FILE", "a path", os.fspath)
PROBABILITY = real("a number above 0 and below 1", lambda value: 0 < value < 1, "P")


def _option(group: str, values: Values, default: Any, text: str) -> Any:
    return field(default=default, metadata={"group": group, "values": values, "help": text})


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Options:
    """Validated settings. None stands for a default that depends on the input."""

    model: Model | None = _option("problem", one_of(*get_args(Model)), None,
        "the kind of graph (default: lwf; dag for local scores or toulbar2)")
    objective: str | None = _option("problem", one_of(*STATEMENT_OBJECTIVES, *SCORE_OBJECTIVES),
        None, "what to optimise (default: weight; bic for dag, or for lwf above 9 variables)")
    engine: Engine = _option("problem", one_of(*get_args(Engine)), "native",
        "who searches; pc, lcd and ckes prove nothing")

    discrete: tuple[str, ...] = _option("input", several("COL"), (),
        "read this column, or all, as categories")
    continuous: tuple[str, ...] = _option("input", several("COL"), (),
        "read this column, or all, as measurements")
    drop: tuple[str, ...] = _option("input", several("COL"), (), "leave this column out")
    missing: str = _option("input", one_of("rows", "testwise"), "rows",
        "leave incomplete rows out of everything, or only out of the tests that need them")
    na: tuple[str, ...] = _option("input", several("TEXT"), (),
        "a further mark of a missing value, such as -999, or COL=99 for one column; an empty one "
        "switches off NA, ? and the like")
    sheet: str | None = _option("input", Values("NAME", "a name", str), None,
        "the sheet of a workbook")
    decimal: str | None = _option("input", one_of("point", "comma"), None,
        "the decimal mark, where the file leaves it in doubt")
    header: str | None = _option("input", one_of("names", "arities", "both", "none"), None,
        "the lines that precede the cases, where the file leaves it in doubt")
    covariance: bool = _option("input", SWITCH, False,
        "the input is a covariance or correlation matrix")
    rows: int | None = _option("input", whole(2), None, "the number of cases behind that matrix")
    statements: bool = _option("input", SWITCH, False,
        "the input is a table of x, y, given, independent, weight")

    test: str | None = _option("evidence",
        one_of("wilks", "fisher-z", "g2", "g2-adjusted", "g2-classical", "cg"), None,
        "the test of independence (default: wilks, g2 or cg, by the columns' kinds)")
    alpha: float = _option("evidence", PROBABILITY, 0.01, "the level of the test")
    prior: float = _option("evidence", PROBABILITY, 0.3,
        "the prior probability of independence, for weight")
    ess: float | None = _option("evidence", real("a positive number", lambda v: 0 < v < math.inf),
        None, "equivalent sample size (default: bdeu 1; weight 10 if discrete, 1.5 if continuous)")
    max_given: int | None = _option("evidence", whole(0), None, "the largest conditioning set")

    knowledge: tuple[Any, ...] = _option("knowledge", several("FILE", _unchanged), (),
        "a file of constraints: exactpgm's, Tetrad's or GOBNILP's")
    require: tuple[Any, ...] = _option("knowledge", several("EDGE", _unchanged), (),
        "a->b, a--b, a<->b, a~b (any edge) or a~>b (a is an ancestor of b)")
    forbid: tuple[Any, ...] = _option("knowledge", several("EDGE", _unchanged), (),
        "as for --require")
    allow: tuple[Any, ...] = _option("knowledge", several("EDGE", _unchanged), (),
        "allow only the edges that are listed this way")
    tier: tuple[Any, ...] = _option("knowledge", several("COL,COL", _unchanged), (),
        "the variables of one tier; repeat from the earliest to the latest")
    independent: tuple[Any, ...] = _option("knowledge", several("X,Y|Z", _unchanged), (),
        "an independence that the graph must show")
    dependent: tuple[Any, ...] = _option("knowledge", several("X,Y|Z", _unchanged), (),
        "a dependence that the graph must show")
    max_parents: int | None = _option("knowledge", whole(0), None, "the most parents of a node")
    max_neighbours: int | None = _option("knowledge", whole(0), None,
        "the most lines or bidirected edges at a node")
    max_block: int | None = _option("knowledge", whole(1), None,
        "for lwf with a score: the most nodes that are fitted jointly")

    top: int = _option("search", whole(1), 1, "return this many best classes")
    all_optimal: bool = _option("search", SWITCH, False, "return every class tied with the best")
    start: Any = _option("search", Values("GRAPH", "a graph", _unchanged), None,
        "a graph to start from")
    time_limit: float = _option("search", real("a positive number", lambda v: v > 0, "SECONDS"),
        600, "for the whole run")
    memory_limit: int | None = _option("search", Values("SIZE", "a size such as 4G", _bytes), None,
        "such as 4G (default: 80% of what is available)")
    threads: int | None = _option("search", whole(1, 1024), None, "(default: all cores)")
    seed: int = _option("search", whole(0, 2**63 - 1), 0, "for every random choice")
    scheduler: Any = _option("search", Values("ADDRESS", "an address or an Executor", _unchanged),
        None, "a Dask scheduler, such as tcp://host:8786, whose workers share the work")
    resume: str | None = _option("search", FILE, None,
        "keep finished work in this file, and go on from it")
    emit: str | None = _option("search", FILE, None,
        "also write the model: .lp for clingo, .cfn or .wcsp for toulbar2")

    rule_set: str = _option("clingo", one_of("original", "refined", "redundant"), "redundant",
        "the inference rules: 0-9; 0-4 and 8-11; or those with 12-17")
    largest: bool = _option("clingo", SWITCH, False, "search only largest chain graphs")
    asp: tuple[str, ...] = _option("clingo", several("FILE", os.fspath), (),
        "your own rules or objective")
    clingo_option: tuple[str, ...] = _option("clingo", several("OPTION"), (),
        "passed to clingo, as in --clingo-option=--opt-strategy=usc")

    consistency: str = _option("toulbar2",
        one_of("node", "arc", "default", "vac-preprocess", "vac-search"), "default",
        "the local consistency that bounds the search")
    strict_ordering: bool = _option("toulbar2", SWITCH, False,
        "branch first on variables that are not strictly arc consistent")
    literal: bool = _option("toulbar2", SWITCH, False,
        "the published model alone, without cluster constraints or a first incumbent")

    runs: int = _option("ckes", whole(1), 3, "keep the best of this many runs")
    # fmt: on

    def __post_init__(self) -> None:
        for option in fields(self):
            value, values = getattr(self, option.name), option.metadata["values"]
            if value is None:
                object.__setattr__(self, option.name, option.default)
                continue
            try:
                object.__setattr__(self, option.name, values.convert(value))
            except (ValueError, TypeError, AttributeError):
                raise InputError(
                    f"{flag(option.name)} must be {values.expected}, not {value!r}"
                ) from None

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> "Options":
        known = [option.name for option in fields(cls)]
        for name in keywords:
            if name not in known:
                hint = nearest(name, known)
                raise InputError(f"there is no option {name!r}; the nearest is {hint!r}")
        return cls(**keywords)

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        pairs = ((option, getattr(self, option.name)) for option in fields(self))
        return {option.name: value for option, value in pairs if value != option.default}


def flag(name: str) -> str:
    """An option's name on the command line."""
    return "--" + name.replace("_", "-")
