"""The model and objective of a run: their defaults, and which combinations exist."""

from dataclasses import fields

from exactpgm.data.limits import MAX_VARIABLES, is_wide, too_wide
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Covariance, Table, interventions_of, sampling_of
from exactpgm.engines.registry import ENGINES
from exactpgm.errors import InputError
from exactpgm.io.sources import Input
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.option_values import flag
from exactpgm.options import STATEMENT_OBJECTIVES, LimitOptions, Options, SeedOptions, ThreadOptions
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.registry import DEFAULT_SCORE, SCORES
from exactpgm.statements.statements import Statements

# Above this size, a heuristic's graph is not weighed against all statements.
MOST_VARIABLES_FOR_WEIGHT = 9
# The objective of a file of local scores, when the user does not say which score it holds.
LISTED_SCORE = "score"
_FOR_WIDE_TABLES = (ReadOptions, LimitOptions, ThreadOptions, SeedOptions)
_OF_TABLES = (
    *("drop", "discrete", "continuous", "ordinal"),
    *("weights", "sampling_weights", "cluster", "survival", "interventions"),
    *("time", "subject", "lags", "independent_rows", "distinct_rows", "composition", "totals"),
)


def choose(options: Options, evidence: Input | None) -> tuple[ModelName, str]:
    """The model and the objective. With no `evidence`, they are those for a table."""
    is_listed = isinstance(evidence, LocalScores)
    model = options.model or ("dag" if is_listed else ENGINES[options.engine].default_model)
    if model == "lwf" and interventions_of(evidence):
        model = "dag"
    if options.objective or is_listed:
        return model, options.objective or LISTED_SCORE
    has_score = model in ENGINES[options.engine].over_scores and options.missing != "testwise"
    return model, DEFAULT_SCORE.name if has_score and not isinstance(
        evidence, Statements
    ) else "weight"


def require_supported(options: Options, evidence: Input, model: ModelName, objective: str) -> None:
    """Refuse what the chosen engine cannot do, and name the nearest thing that works."""
    if reason := _why_unsupported(options, evidence, model, objective):
        raise InputError(reason)
    if isinstance(evidence, Table) and is_wide(len(evidence.columns)):
        _require_wide_search(options, evidence, model, objective)
    over_statements = objective in STATEMENT_OBJECTIVES
    for name in options.changed():
        owners = [engine for engine in ENGINES.values() if name in engine.options]
        if owners and ENGINES[options.engine] not in owners:
            owner = min(owners, key=lambda each: bool(each.why_refuses(model, over_statements)))
            raise InputError(f"{flag(name)} needs --engine {owner.name}")


def _require_wide_search(options: Options, table: Table, model: ModelName, objective: str) -> None:
    """The search among candidates has no state for a pair, and no rows but all."""
    heeded = {field.name for group in _FOR_WIDE_TABLES for field in fields(group)}
    heeded |= {"model", "objective", "transform", "edge_cost", "max_parents"}
    cases = [flag(name) for name in options.changed() if name not in heeded]
    cases += [f"--model {model}"] * (model not in ("dag", "lwf"))
    cases += [f"--objective {objective}"] * (objective != DEFAULT_SCORE.name)
    cases += ["--interventions"] * bool(table.interventions)
    cases += ["clusters or weights"] * (not table.sampling.is_simple)
    if cases:
        raise too_wide("the table", len(table.columns), MAX_VARIABLES, f" with {cases[0]}")


def unused_options(
    options: Options, evidence: Input, model: ModelName, objective: str
) -> list[str]:
    """A note for each option that was given but has no bearing on this run."""
    is_data = isinstance(evidence, Table | Covariance)
    is_tested = objective in ("indep", "edge") or not ENGINES[options.engine].is_exact
    of_score = SCORES[objective].options if objective in SCORES else ()
    applies = {
        **{name: is_data and name in of_score for s in SCORES.values() for name in s.options},
        "transform": is_data and (objective in STATEMENT_OBJECTIVES or "transform" in of_score),
        "test": is_data and objective in STATEMENT_OBJECTIVES,
        "alpha": is_data and is_tested,
        "prior": is_data and objective == "weight",
        "ess": is_data and (objective == "weight" or "ess" in of_score),
        "max_given": objective in STATEMENT_OBJECTIVES,
        "max_block": model_named(model).has_blocks and objective not in STATEMENT_OBJECTIVES,
    }
    return [
        f"{flag(name)} has no effect on this input under the objective {objective}"
        for name in options.changed()
        if not applies.get(name, True)
    ]


def _why_unsupported(
    options: Options, evidence: Input, model: ModelName, objective: str
) -> str | None:
    table_options = [name for name in _OF_TABLES if getattr(options, name)]
    if table_options and isinstance(evidence, LocalScores | Statements):
        return f"{flag(table_options[0])} needs a table of cases as the input"
    over_statements = objective in STATEMENT_OBJECTIVES
    if over_statements and isinstance(evidence, LocalScores):
        return f"local scores cannot give the objective {objective}; leave out --objective"
    if over_statements and isinstance(evidence, Table) and evidence.given:
        return (
            f"statements cannot take {evidence.given[0]!r} as given, as --time and --subject ask; "
            "use a score: --engine native --model dag, without --objective"
        )
    if interventions_of(evidence) and (reason := _why_not_experiments(options, model, objective)):
        return reason
    if options.factors and (reason := why_no_factors(evidence)):
        return reason
    if not (objective in SCORES and SCORES[objective].takes_features):
        if options.factors:
            return f"--factors needs --objective {DEFAULT_SCORE.name}"
        if options.missing == "model":
            return f"--missing model needs --objective {DEFAULT_SCORE.name}"
        if not sampling_of(evidence).is_simple:
            return (
                f"only the objective {DEFAULT_SCORE.name} can honour --cluster and "
                "--sampling-weights; use it, with --engine native and any model but amp"
            )
    if not over_statements:
        if isinstance(evidence, Statements):
            return f"statements cannot give the score {objective}; use --objective weight"
        if options.missing == "testwise":
            return f"the score {objective} tests nothing; use --objective weight, or no --missing"
        if model != "dag" and isinstance(evidence, LocalScores):
            return "local scores describe DAGs; use --model dag"
    if reason := ENGINES[options.engine].why_refuses(model, over_statements):
        for other in ENGINES.values():
            if not other.why_refuses(model, over_statements):
                return f"{reason}; use --engine {other.name}"
        return f"the model {model} has no score; use --objective weight, or --model dag"
    if (
        not over_statements
        and "<->" in model_named(model).edges
        and objective != DEFAULT_SCORE.name
    ):
        return f"{objective} cannot score <->; use --objective {DEFAULT_SCORE.name}, or --model dag"
    if not over_statements and model != "dag" and not SCORES[objective].has_blocks:
        return f"{objective} scores only DAGs; use --model dag, or --objective posterior"
    return None


def why_no_factors(evidence: Input) -> str | None:
    if not isinstance(evidence, Table | Covariance):
        return "--factors needs a table or a covariance matrix"
    if interventions_of(evidence):
        return "--factors excludes --interventions"
    if isinstance(evidence, Table) and evidence.design:
        return "--factors excludes --time, --lags and --subject"
    return None


def _why_not_experiments(options: Options, model: ModelName, objective: str) -> str | None:
    if objective in STATEMENT_OBJECTIVES or model != "dag":
        return (
            "only a score of DAGs can honour --interventions; use --engine native --model dag, "
            f"with --objective {DEFAULT_SCORE.name} or another score"
        )
    if (options.max_block or 1) > 1:
        return "blocks cannot honour --interventions; leave out --max-block"
    if options.engine != "native" and (options.top > 1 or options.all_optimal):
        return f"{options.engine} cannot list the classes of --interventions; use --engine native"
    return None
