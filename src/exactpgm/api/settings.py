"""The model and objective of a run: their defaults, and which combinations exist."""

from dataclasses import fields
from typing import get_args

from exactpgm.data.table import Covariance, Table
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Model
from exactpgm.io.sources import Input
from exactpgm.option_values import flag
from exactpgm.options import HEURISTICS, STATEMENT_OBJECTIVES, Engine, Options
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.registry import SCORES
from exactpgm.statements.statements import Statements

# Above this size, proofs over all statements can take minutes, and a score is the default.
MOST_VARIABLES_FOR_WEIGHT = 9
# The objective of a file of local scores, when the user does not say which score it holds.
LISTED_SCORE = "score"


def choose(options: Options, evidence: Input | None) -> tuple[Model, str]:
    """The model and the objective. `evidence` is None if the input could not be read in time."""
    is_listed = isinstance(evidence, LocalScores)
    model = options.model or ("dag" if is_listed or options.engine == "toulbar2" else "lwf")
    return model, options.objective or default_objective(evidence, model, options.engine)


def default_objective(evidence: Input | None, model: Model, engine: Engine) -> str:
    if isinstance(evidence, LocalScores):
        return LISTED_SCORE
    if isinstance(evidence, Table | Covariance) and engine != "clingo":
        is_large = len(evidence.names) > MOST_VARIABLES_FOR_WEIGHT
        if model == "dag" or (model == "lwf" and engine == "native" and is_large):
            return "bic"
    return "weight"


def require_supported(options: Options, evidence: Input, model: Model, objective: str) -> None:
    """Refuse what the chosen engine cannot do, and name the nearest thing that works."""
    if reason := _why_unsupported(options, evidence, model, objective):
        raise InputError(reason)
    changed = options.changed()
    for option in fields(options):
        owner = option.metadata["group"]
        if option.name in changed and owner in get_args(Engine) and owner != options.engine:
            raise InputError(f"{flag(option.name)} needs --engine {owner}")
    if options.emit and options.engine not in ("clingo", "toulbar2"):
        engine = "clingo" if objective in STATEMENT_OBJECTIVES else "toulbar2"
        raise InputError(f"--emit needs --engine {engine}")
    for name in ("top", "all_optimal", "start"):
        if name in changed and options.engine in HEURISTICS:
            raise InputError(f"{flag(name)} needs an exact engine; use --engine native")


def unused_options(options: Options, evidence: Input, model: Model, objective: str) -> list[str]:
    """A note for each option that was given but has no bearing on this run."""
    is_data = isinstance(evidence, Table | Covariance)
    is_tested = objective in ("indep", "edge") or options.engine in HEURISTICS
    of_score = SCORES[objective].options if objective in SCORES else ()
    applies = {
        **{name: is_data and name in of_score for s in SCORES.values() for name in s.options},
        "test": is_data and is_tested,
        "alpha": is_data and is_tested,
        "prior": is_data and objective == "weight",
        "ess": is_data and (objective == "weight" or "ess" in of_score),
        "max_given": objective in STATEMENT_OBJECTIVES,
        "max_block": model == "lwf" and objective not in STATEMENT_OBJECTIVES,
    }
    return [
        f"{flag(name)} has no effect on this input under the objective {objective}"
        for name in options.changed()
        if not applies.get(name, True)
    ]


def _why_unsupported(options: Options, evidence: Input, model: Model, objective: str) -> str | None:
    engine = options.engine
    table_options = [name for name in ("drop", "discrete", "continuous") if getattr(options, name)]
    if table_options and isinstance(evidence, LocalScores | Statements):
        return f"{flag(table_options[0])} needs a table of cases as the input"
    if objective in STATEMENT_OBJECTIVES:
        if isinstance(evidence, LocalScores):
            return f"local scores cannot give the objective {objective}; leave out --objective"
        if engine == "toulbar2":
            return "toulbar2 searches DAGs by score; for statements use --engine native or clingo"
        if engine in HEURISTICS and model != "lwf":
            return f"{engine} learns only --model lwf; for {model} use --engine native"
        return None
    if isinstance(evidence, Statements):
        return f"statements cannot give the score {objective}; use --objective weight"
    if options.missing == "testwise":
        return f"the score {objective} needs whole rows; use --objective weight or --missing rows"
    if engine not in ("native", "toulbar2"):
        return f"{engine} works over statements; for a score use --engine native"
    if model == "dag":
        return None
    if isinstance(evidence, LocalScores):
        return "local scores describe DAGs; use --model dag"
    if model != "lwf":
        return f"the model {model} has no score; use --objective weight, or --model dag"
    if engine == "toulbar2":
        return "toulbar2 searches only --model dag; for lwf use --engine native"
    if not SCORES[objective].has_blocks:
        return f"{objective} scores only DAGs; use --model dag, or --objective bic"
    return None
