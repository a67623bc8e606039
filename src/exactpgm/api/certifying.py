"""`learn --certificate`: what can be certified, and the proof that follows the search."""

import math
from dataclasses import fields
from typing import Any

import numpy as np

from exactpgm.api.result import Result
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.check import tolerance
from exactpgm.data.options import ReadOptions
from exactpgm.engines.certificates.lines import Certificate
from exactpgm.engines.certificates.networks import Candidates, certify_network
from exactpgm.engines.certificates.statements import HARD, MOST_VARIABLES, certify_statements
from exactpgm.engines.listed_families import rows_of
from exactpgm.engines.problem import Problem, ScoreProblem, StatementProblem
from exactpgm.engines.registry import ENGINES
from exactpgm.errors import CheckError, InputError, LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.io.files import extension, write_file
from exactpgm.knowledge.constraints import AtMost, Constraint, Separation
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.knowledge.rules import ABSENT, ANY_EDGE, BACKWARD, FORWARD, compile_rules
from exactpgm.options import STATEMENT_OBJECTIVES, ObjectiveOptions, SeedOptions
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.options import EvidenceOptions
from exactpgm.statements.statements import Statements

# The options that turn an input into evidence. A certificate that includes its evidence has them.
RECORDED = {
    option.name
    for group in (ReadOptions, EvidenceOptions, ObjectiveOptions, SeedOptions)
    for option in fields(group)
}
_MODELS = ("lwf", "amp", "mvr", "dag", "undirected")
# The knowledge on a pair that a chain graph and its arrangement obey alike.
_OF_ARRANGEMENTS = (
    ABSENT | ANY_EDGE,
    ABSENT,
    ABSENT | FORWARD,
    ABSENT | BACKWARD,
    FORWARD,
    BACKWARD,
)
# For the bound of a search that gave up by its counted work.
_WORK_WITHOUT_PROOF = 1e10


def require_certifiable(task: Task) -> None:
    if reason := _why_not(task):
        raise InputError(f"--certificate cannot be given here: {reason}")


def _why_not(task: Task) -> str | None:
    names, over_statements = task.evidence.names, task.objective in STATEMENT_OBJECTIVES
    if not names:
        return "no column varies, so there is only one graph, and nothing to prove"
    if not ENGINES[task.options.engine].is_exact:
        return f"the engine {task.options.engine} proves nothing"
    if task.options.asp:
        return "no verifier can follow the rules of --asp"
    if task.model not in _MODELS:
        return f"the model {task.model} has no verifier"
    if task.model not in ("lwf", "dag") and not over_statements:
        return f"the search by score under {task.model} has no verifier; use --objective weight"
    if over_statements and not 2 <= len(names) <= MOST_VARIABLES:
        return f"statements are certified for 2 to {MOST_VARIABLES} variables, not {len(names)}"
    if isinstance(task.evidence, Statements) and task.evidence.weight.sum() >= HARD:
        return "the weights must sum to less than 2**48"
    if isinstance(task.evidence, LocalScores) and not task.evidence.finished:
        return "the list of scores is not finished"
    for constraint in task.knowledge:
        if not _is_certifiable(constraint, task, over_statements):
            return f"no verifier can follow the constraint: {constraint.cited()}"
    return None


def _is_certifiable(constraint: Constraint, task: Task, over_statements: bool) -> bool:
    if isinstance(constraint, Separation):
        return over_statements
    if isinstance(constraint, AtMost):
        if over_statements or task.model == "dag":
            return not over_statements
        return constraint.relatives == "parents" and constraint.node is None
    rules = compile_rules((constraint,), task.evidence.names, task.model)
    if over_statements:
        return not (rules.ancestry or rules.no_immoralities)
    is_of_arrangements = bool(np.isin(rules.states, _OF_ARRANGEMENTS).all())
    return rules.is_local and (task.model == "dag" or is_of_arrangements)


def write_certificate(
    source: str | None, task: Task, problem: Problem, result: Result, budget: Budget
) -> list[str]:
    """Returns a note for each way in which the certificate falls short of the result."""
    path = task.options.certificate
    assert path
    if result.graph is None or result.value is None:
        return [f"there is no graph, so {path} was not written"]
    graph, notes = result.graph.with_nodes(problem.names), list[str]()
    given = task.options.changed() | {"model": task.model, "objective": task.objective}
    about = {"input": "included", "options": {k: v for k, v in given.items() if k in RECORDED}}
    try:
        if isinstance(problem, StatementProblem):
            is_file = source is not None and extension(source) == ".lp"
            proof = _of_statements(task, problem, graph, result, budget, None if is_file else about)
        else:
            assert isinstance(problem, ScoreProblem)
            proof = _of_scores(task, problem, graph, result, budget, about, notes)
    except (LimitReached, MemoryError) as limit:
        return [f"{path} was not written: {str(limit) or 'memory ran out'}"]

    def is_beaten(value: float) -> bool:
        gain = value - proof.found if result.minimised else proof.found - value
        return gain > 2 * tolerance(problem, value)

    if result.bound is not None and is_beaten(result.bound):
        raise CheckError(
            f"the engine's bound {result.bound} is false: a graph has the value {proof.found}"
        )
    if is_beaten(result.value):
        notes.append(
            f"a graph with the value {proof.found:.10g} exists; a longer search may find it"
        )
    write_file(path, proof.text)
    if not proof.optimal:
        notes.append(f"the certificate proves the bound {proof.bound:.10g}, and not an optimum")
    return notes


def _of_statements(
    task: Task,
    problem: StatementProblem,
    graph: Graph,
    result: Result,
    budget: Budget,
    about: dict[str, Any] | None,
) -> Certificate:
    """`about` is None if the verifier can read the input itself."""
    unit = 10**problem.statements.decimals
    cost, target = (round((number or 0) * unit) for number in (result.value, result.bound))
    return certify_statements(
        problem,
        graph,
        cost,
        target,
        budget,
        about={"objective": task.objective, **(about or {"input": "file"})},
        max_given=task.options.max_given,
    )


def _of_scores(
    task: Task,
    problem: ScoreProblem,
    graph: Graph,
    result: Result,
    budget: Budget,
    about: dict[str, Any],
    notes: list[str],
) -> Certificate:
    work = math.inf
    if isinstance(listed := problem.source, LocalScores):
        candidates, rules, chosen = Candidates.of(listed), problem.rules, rows_of(listed, graph)
        about, lines = {"input": "file"}, list[str]()
    else:
        from exactpgm.engines.certificates.tables import included_scores

        if result.status != "optimal" and task.options.time_limit is None:
            work = _WORK_WITHOUT_PROOF
        # With no bound of its own, the search itself could not list the blocks.
        has_no_bound = result.status != "optimal" and result.bound in (None, listed.ceiling())
        stated: Restrictions = {"max_block": 1} if has_no_bound else {}
        found = included_scores(problem, graph, stated | result.restrictions, budget, work)
        candidates, rules, limits, chosen, lines = found
        about = about | {"max_block": limits.nodes, "max_block_parents": limits.block_parents}
        size = len(problem.names)
        if limits.parents < min(size - 1, result.restrictions.get("max_parents", size)):
            notes.append(f"the certificate covers graphs with at most {limits.parents} parents")
        if problem.model == "lwf" and limits.nodes < result.restrictions.get("max_block", size):
            notes.append("the certificate covers no blocks but the graph's own")
    assert chosen is not None
    return certify_network(
        problem.names, candidates, rules, chosen, budget, about, included=lines, most_work=work
    )
