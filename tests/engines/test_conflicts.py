from dataclasses import replace

import numpy as np
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.engines.conflicts import explain
from tests.support import random_problems
from tests.support.brute_force import Ranking


@pytest.mark.parametrize("model", [*random_problems.MODELS, "scores"])
def test_conflicts_are_minimal(model):
    """By brute force, the named constraints conflict, and no longer do without any one of them."""
    rng, conflicts = np.random.default_rng(0), 0
    while conflicts < 8:
        knowledge = random_problems.random_knowledge(rng, model.replace("scores", "dag"), 4, most=9)
        if model == "scores":
            problem = random_problems.random_score_problem(rng, 4, knowledge)
        else:
            statements = random_problems.all_statements("abcd")
            problem = random_problems.StatementProblem(model, knowledge, statements)
        if len(Ranking(problem).values):
            continue
        conflicts += 1
        lines = [line.strip() for line in str(explain(problem, Budget())).splitlines()]
        named = {constraint for constraint in knowledge if str(constraint).strip() in lines}
        if model == "scores" and "parent sets" not in lines[-1]:
            problem = random_problems.StatementProblem(
                "dag", (), random_problems.all_statements("abcd")
            )
        assert not len(Ranking(replace(problem, knowledge=tuple(named))).values)
        for spared in named:
            assert len(Ranking(replace(problem, knowledge=tuple(named - {spared}))).values)


def test_conflict_with_hard_statements(tmp_path):
    """The statement is named beside the constraints, and what has no part in it is not."""
    (tmp_path / "facts.lp").write_text("node(1..3). dep(1,2,4,1). dep(2,3,0,1).")
    with pytest.raises(exactpgm.KnowledgeError) as raised:
        exactpgm.learn(tmp_path / "facts.lp", objective="edge", forbid=["1~2", "1~3", "2->3"])
    message = str(raised.value)
    assert "dependent 1, 2 | 3 (a hard statement)" in message
    assert "forbid 1 ~ 2" in message and "forbid 1 ~ 3" in message
    assert "2 -> 3" not in message and "dependent 2, 3" not in message
