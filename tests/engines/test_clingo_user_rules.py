from dataclasses import replace

import numpy as np
import pytest

from exactpgm.budget import Budget
from exactpgm.check import verify
from exactpgm.engines.clingo import emit, solve
from exactpgm.engines.problem import Request
from exactpgm.errors import InputError
from exactpgm.knowledge.constraints import Ancestor, AtMost, Edge, Separation
from tests.support.brute_force import Ranking, assert_agrees
from tests.support.random_problems import random_statement_problem

NAMES = ("1", "Age", "b", "c d")


@pytest.fixture(scope="module")
def problem():
    drawn = random_statement_problem(np.random.default_rng(1), "lwf", 4)
    soft = np.zeros_like(drawn.statements.hard)
    return replace(drawn, statements=replace(drawn.statements, names=NAMES, hard=soft))


def asking(text, **fields):
    return Request(user_rules=(("mine.lp", text),), **fields)


@pytest.mark.parametrize(
    ("text", "constraint"),
    [
        ('arc("Age",b).', Edge("Age", "->", "b")),
        (':- not edge(1,"c d"). % a comment', Edge("1", "--", "c d")),
        ('key(b). :- key(X), not ancestor(X,"1").', Ancestor("b", "1")),
        (":- arc(X,Y), X = 1, Y = b.", Edge("1", "->", "b", False)),
        ("key(1). :- key(X), not adjacent(X,b).", Edge("1", "~", "b")),
        ("#const k=0. :- node(Y), #count { X : arc(X,Y) } > k.", AtMost(0, "parents")),
        ('member(s,"Age"). :- connected(1,b,s).', Separation("1", "b", ("Age",))),
    ],
)
def test_rules_act_like_the_same_knowledge(problem, text, constraint):
    """Names may be strings, bare words or numbers, and the result names the file."""
    request = asking(text, top=4)
    outcome = solve(problem, request, Budget())
    assert_agrees(replace(problem, knowledge=(constraint,)), request, outcome)
    assert outcome.restrictions == {"asp": ["mine.lp"]}


def test_own_objective_is_added(problem):
    """At priority 0 it ranks like an edge cost, and each value leaves it out."""
    outcome = solve(problem, asking(":~ adjacent(X,Y), X < Y. [7,X,Y]", top=4), Budget())
    expected = Ranking(replace(problem, edge_cost=7)).values[:4]
    assert [value + 7 * len(g.edges()) for g, value in outcome.solutions] == list(expected)
    assert outcome.statistics["costs"] == [[cost] for cost in expected]
    assert outcome.bound is None
    verify(problem, *outcome.solutions[0])


def test_higher_priority_comes_first(problem):
    """An objective above priority 0 decides, even among the members of one class."""
    outcome = solve(
        problem, asking("#maximize { 1@1,X,Y : arc(X,Y) }.", all_optimal=True), Budget()
    )
    assert [len(graph.directed) for graph, _ in outcome.solutions] == [6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n:- arc(age,b).", "mine.lp, line 2: there is no variable 'age'; the nearest is 'Age'"),
        (":- arc(Age,b).", 'write "Age"'),
        (":- not arc(Age,b).", "mine.lp, line 1.*unsafe"),
        (":- arc(c-d,b).", "is not a name"),
        (":- arcs(1,b).", "nothing derives arcs/2; the nearest is arc/2"),
        ("ancestor(1,b).", "only the encoding may derive ancestor/2"),
        ("1 { cost(1,x); other } 1.", "only the encoding may derive cost/2"),
        ("#count { 1 : adjacent(1,b) } 1.", "only the encoding may derive adjacent/2"),
        ("\narc(1,b", "mine.lp, line .*syntax error"),
        ("#program later. :- arc(1,b).", "only the part base"),
        ("#project arc/2.", "#project is not supported"),
    ],
)
def test_rules_that_would_mislead_are_refused(problem, text, message):
    """A slip that clingo would pass over is named with its line."""
    with pytest.raises(InputError, match=message):
        emit(problem, asking(text), Budget(), ".lp")


def test_whole_weights_are_not_added_to_decimal_ones(problem):
    """clingo's unit would not be the user's."""
    scaled = replace(problem, statements=replace(problem.statements, decimals=2))
    with pytest.raises(InputError, match="priority other than 0"):
        emit(scaled, asking(":~ arc(X,Y). [1,X,Y]"), Budget(), ".lp")
