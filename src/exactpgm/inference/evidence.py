"""Works out the figures that a report shows, beyond those that a result holds."""

from exactpgm.budget import Budget
from exactpgm.engines.problem import StatementProblem, TestingProblem
from exactpgm.inference.allowance import allowance
from exactpgm.inference.contradictions import heaviest_contradictions
from exactpgm.inference.edge_losses import removal_losses
from exactpgm.inference.figures import curve_plots, nearest_misses
from exactpgm.inference.pair_tests import edge_tests
from exactpgm.results.evidence import MOST_CONTRADICTIONS, Contradictions, Evidence
from exactpgm.results.learnt import Learnt
from exactpgm.scores.registry import SCORES
from exactpgm.statements.statements import Statements


def for_report(result: Learnt, whole: Budget) -> Evidence:
    budget = allowance(whole)
    problem = result.run.problem if result.run else None
    # The tests take the columns as they stand, and would contradict a score that does not.
    score = SCORES.get(result.objective)
    tests = {} if score and score.takes_features else edge_tests(result, budget)
    if isinstance(problem, TestingProblem) and isinstance(problem.source, Statements):
        problem = StatementProblem(problem.model, (), problem.source)
    if result.graph is None or not isinstance(problem, StatementProblem):
        plots = curve_plots(result, budget)
        return Evidence({}, tests, nearest_misses(result, MOST_CONTRADICTIONS, budget), None, plots)
    found = heaviest_contradictions(problem, result.graph, MOST_CONTRADICTIONS)
    contradictions = Contradictions(*found, len(problem.statements))
    return Evidence(removal_losses(result, budget), tests, contradictions=contradictions)
