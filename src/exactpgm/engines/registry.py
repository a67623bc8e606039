"""Every engine, by name. None is imported until it is used."""

from exactpgm.engines.engine import SEARCH_OPTIONS, Engine
from exactpgm.errors import InputError

_MODELS = ("lwf", "amp", "mvr", "dag", "undirected", "mag")
_LISTED = (
    Engine(
        name="native",
        over_statements=dict.fromkeys(_MODELS, "native.statements"),
        over_scores=dict.fromkeys(("dag", "lwf", "undirected", "mag", "mvr"), "scores.driver"),
        options=SEARCH_OPTIONS,
    ),
    Engine(
        name="clingo",
        over_statements=dict.fromkeys(_MODELS, "clingo"),
        options=(*SEARCH_OPTIONS, "emit", "rule_set", "largest", "asp", "clingo_option"),
    ),
    Engine(
        name="toulbar2",
        over_scores={"dag": "toulbar2"},
        options=(*SEARCH_OPTIONS, "emit", "consistency", "strict_ordering", "literal"),
        default_model="dag",
    ),
    Engine(name="pc", over_statements={"lwf": "heuristics.pc"}, is_exact=False),
    Engine(name="lcd", over_statements={"lwf": "heuristics.lcd"}, is_exact=False),
    Engine(
        name="ckes", over_statements={"lwf": "heuristics.ckes"}, options=("runs",), is_exact=False
    ),
)
ENGINES: dict[str, Engine] = {engine.name: engine for engine in _LISTED}


def engine_named(name: str) -> Engine:
    if name not in ENGINES:
        raise InputError(f"there is no engine {name!r}; the engines are {', '.join(ENGINES)}")
    return ENGINES[name]
