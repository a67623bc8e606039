"""The three objectives over statements, each as a weighted problem."""

from dataclasses import replace

import numpy as np

from exactpgm.engines.problem import StatementProblem
from exactpgm.knowledge.constraints import Knowledge
from exactpgm.models.model import ModelName
from exactpgm.statements.statements import Statements


def statement_problem(
    statements: Statements, objective: str, model: ModelName, knowledge: Knowledge = ()
) -> StatementProblem:
    """`weight` keeps the weights. `indep` and `edge` make every dependence hard, and count missed
    independences or edges.
    """
    if objective == "weight":
        return StatementProblem(model, knowledge, statements)
    counted = statements.independent & (objective == "indep")
    hard = statements.hard | ~statements.independent
    reweighted = replace(statements, weight=counted.astype(np.int64), hard=hard, decimals=0)
    return StatementProblem(model, knowledge, reweighted, edge_cost=int(objective == "edge"))
