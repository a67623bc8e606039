"""Which module solves which problem. An engine is imported only when it is used."""

from importlib import import_module
from types import ModuleType

from exactpgm.budget import Budget
from exactpgm.engines.problem import Outcome, Problem, Request, StatementProblem
from exactpgm.graphs.graph import Model
from exactpgm.options import HEURISTICS, Engine


def solve(problem: Problem, request: Request, budget: Budget) -> Outcome:
    """Solve with the engine that the request's options name."""
    outcome: Outcome = _module(request.options.engine, problem).solve(problem, request, budget)
    return outcome


def emit(problem: Problem, request: Request, budget: Budget, extension: str) -> str:
    """The problem as a file for the stock solver behind a declarative engine."""
    text: str = _module(request.options.engine, problem).emit(problem, request, budget, extension)
    return text


def _module(engine: Engine, problem: Problem) -> ModuleType:
    return load(engine, problem.model, isinstance(problem, StatementProblem))


def load(engine: Engine, model: Model, over_statements: bool) -> ModuleType:
    if engine in HEURISTICS:
        name = f"heuristics.{engine}"
    elif engine != "native":
        name = engine
    elif over_statements:
        name = "native.statements"
    else:
        name = "native.networks" if model == "dag" else "native.score_chain_graphs"
    return import_module(f"exactpgm.engines.{name}")
