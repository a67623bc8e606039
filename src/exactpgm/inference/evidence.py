"""Works out the figures that a picture or a report shows."""

from exactpgm.engines.problem import StatementProblem, TestingProblem
from exactpgm.inference.contradictions import heaviest_contradictions
from exactpgm.inference.edge_losses import removal_losses
from exactpgm.inference.pair_tests import edge_tests, gap_tests
from exactpgm.results.evidence import MOST_CONTRADICTIONS, Contradictions, Evidence
from exactpgm.results.learnt import Learnt
from exactpgm.statements.statements import Statements


def for_picture(result: Learnt) -> Evidence:
    """Just enough to give the edges their widths."""
    losses = {} if result.only_counts else removal_losses(result)
    return Evidence(losses) if losses else Evidence(edge_tests=edge_tests(result))


def for_report(result: Learnt) -> Evidence:
    losses, tests = removal_losses(result), edge_tests(result)
    problem = result.run.problem if result.run else None
    if isinstance(problem, TestingProblem) and isinstance(problem.source, Statements):
        problem = StatementProblem(problem.model, (), problem.source)
    if result.graph is None or not isinstance(problem, StatementProblem):
        return Evidence(losses, tests, gap_tests(result))
    found = heaviest_contradictions(problem, result.graph, MOST_CONTRADICTIONS)
    return Evidence(losses, tests, contradictions=Contradictions(*found, len(problem.statements)))
