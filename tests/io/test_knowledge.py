import subprocess
import sys
from types import SimpleNamespace

import pytest

from exactpgm.errors import InputError
from exactpgm.io.knowledge.gathering import gather_knowledge
from exactpgm.knowledge.constraints import Ancestor, AtMost, Edge, OnlyEdges, Separation, Tiers
from exactpgm.options import Options

NAMES = ("a", "b", "c", "age", "a -> b", "M. Work", "x, y", "item #3", "half-life")


def gather(**options):
    return gather_knowledge(Options(**options), NAMES)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"require": "a->b"}, Edge("a", "->", "b")),
        ({"require": "a <- b"}, Edge("b", "->", "a")),
        ({"forbid": "a--b"}, Edge("a", "--", "b", False)),
        ({"forbid": "a<->b"}, Edge("a", "<->", "b", False)),
        ({"require": "a~b"}, Edge("a", "~", "b")),
        ({"forbid": "a~>b"}, Ancestor("a", "b", False)),
        ({"allow": ["a->b", "b~c"]}, OnlyEdges((("a", "->", "b"), ("b", "~", "c")))),
        ({"tier": ["a,b", ["x, y", "c"]]}, Tiers((("a", "b"), ("x, y", "c")))),
        ({"independent": "a,b|c,age"}, Separation("a", "b", ("c", "age"))),
        ({"dependent": "a,b|"}, Separation("a", "b", (), False)),
        ({"max_parents": 0}, AtMost(0, "parents")),
        ({"max_neighbours": 2}, AtMost(2, "neighbours")),
        ({"require": "M. Work->half-life"}, Edge("M. Work", "->", "half-life")),
        ({"require": "a -> b->item #3"}, Edge("a -> b", "->", "item #3")),
        ({"require": "c -- 'a -> b'"}, Edge("c", "--", "a -> b")),
        ({"independent": "x, y,a|c"}, Separation("x, y", "a", ("c",))),
    ],
)
def test_option_gives_its_constraint(options, expected):
    """Each option becomes one constraint whose source is that option, odd names included."""
    (constraint,) = gather(**options)
    assert constraint == expected
    assert constraint.source == "--" + next(iter(options)).replace("_", "-")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "Age->b"}, "--require: there is no variable 'Age'; the nearest is 'age'"),
        ({"require": "a->a"}, "'a' is named twice"),
        ({"allow": "a~a"}, "'a' is named twice"),
        ({"require": "a-b"}, "cannot read 'a-b'; expected a -> b"),
        ({"forbid": "a->"}, "cannot read 'a->'"),
        ({"allow": "a~>b"}, "cannot read"),
        ({"tier": ["a,b", "b"]}, "'b' is named twice"),
        ({"tier": "a,b"}, "one tier orders nothing"),
        ({"independent": "a,b|a"}, "'a' is named twice"),
        ({"independent": "a,b,c"}, "expected x, y"),
        ({"knowledge": Edge("a", "=>", "b")}, "an edge is one of"),
        ({"knowledge": AtMost(-1, "parents")}, "0 or more"),
        ({"knowledge": Ancestor("a", "d")}, "no variable 'd'"),
        ({"knowledge": 3}, "knowledge must be paths"),
        ({"knowledge": "missing.txt"}, "cannot read missing.txt"),
    ],
)
def test_bad_knowledge_is_refused_with_its_cause(options, message):
    """Nothing that is malformed gets through."""
    with pytest.raises(InputError, match=message):
        gather(**options)


def test_two_readings_are_refused():
    """Text that names either two columns or one is not guessed at."""
    with pytest.raises(InputError, match="two ways"):
        gather_knowledge(Options(tier=["a,b", "c"]), ("a", "b", "a,b", "c"))


def test_expert_knowledge_is_translated():
    """The four fields of pgmpy's ExpertKnowledge each become constraints."""
    expert = SimpleNamespace(
        required_edges={("a", "b")},
        forbidden_edges={("c", "a")},
        search_space={("b", "c"), ("a", "b")},
        temporal_order=[["b", "a"], ["c"]],
    )
    assert gather(knowledge=expert) == (
        Edge("a", "->", "b"),
        Edge("c", "->", "a", False),
        OnlyEdges((("a", "->", "b"), ("b", "->", "c"))),
        Tiers((("a", "b"), ("c",))),
    )


def test_no_knowledge_loads_no_reader():
    """A run without knowledge does not pay for the parsers."""
    code = (
        "import sys; from exactpgm.io.knowledge.gathering import *;"
        "assert gather_knowledge(KnowledgeOptions(), 'ab') == ();"
        "assert not [m for m in sys.modules if m.endswith(('_text', '_knowledge', '_constraints'))]"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("starred", "written_out"),
    [
        ({"tier": "age<*"}, {"tier": ["age", "x1,x2,y"]}),
        ({"tier": ["age", ["*"], "y"]}, {"tier": ["age", "x1,x2", "y"]}),
        ({"tier": ["x*", "*"]}, {"tier": ["x1,x2", "age,y"]}),
        ({"forbid": "*->age"}, {"forbid": "x1->age, x2->age, y->age"}),
        ({"require": [("x*", "y")]}, {"require": "x1->y, x2->y"}),
        ({"allow": "x*~y"}, {"allow": "x1~y, x2~y"}),
        ({"independent": "age,x*|*"}, {"independent": ["age,x1|x2,y", "age,x2|x1,y"]}),
    ],
)
def test_stars(starred, written_out):
    """A star stands for the variables that fit, less those that the clause names itself."""
    names = ("age", "x1", "x2", "y")
    assert gather_knowledge(Options(**starred), names) == gather_knowledge(
        Options(**written_out), names
    )


def test_stars_that_are_no_pattern():
    """A variable may have a star in its name, and a pattern that fits nothing is an error."""
    assert gather_knowledge(Options(forbid="a*->b"), ("a*", "a1", "b")) == (
        Edge("a*", "->", "b", False),
    )
    with pytest.raises(InputError, match=r"no variable 'z\*'"):
        gather(forbid="z*->a")
    with pytest.raises(InputError, match="only one tier"):
        gather(tier="*<a<*")


def test_encoding_of_knowledge(tmp_path):
    """--encoding holds for a file of knowledge too."""
    (tmp_path / "k.txt").write_text("require вес -> y", encoding="cp1251")
    found = gather_knowledge(Options(knowledge=tmp_path / "k.txt"), ("вес", "y"), "cp1251")
    assert found == (Edge("вес", "->", "y"),)
