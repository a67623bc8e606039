from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactpgm.errors import InputError
from exactpgm.io.knowledge import gobnilp_constraints, knowledge_text, tetrad_knowledge
from exactpgm.io.knowledge.gathering import gather_knowledge
from exactpgm.knowledge.constraints import (
    Ancestor,
    AtMost,
    Edge,
    NoImmorality,
    OnlyEdges,
    Separation,
    Tiers,
)
from exactpgm.options import Options

NAMES = ("A", "B", "C", "D", "X1", "X2", "M. Work")


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        path = tmp_path / "known.txt"
        path.write_bytes(text.encode(encoding))
        return gather_knowledge(Options(knowledge=path), NAMES)

    return read_text


def lines_of(knowledge):
    return [str(constraint) for constraint in knowledge]


@given(st.lists(st.text("ab1 ,<->~|#\"\\'\né", min_size=1), min_size=4, max_size=4, unique=True))
def test_every_constraint_reads_back_from_its_text(names):
    """`str` of a constraint is its line, whatever the variables are called."""
    a, b, c, d = names
    for constraint in [
        *(Edge(a, kind, b, kind == "~") for kind in ("->", "--", "<->", "~")),
        OnlyEdges(((a, "->", b), (c, "~", d))),
        Tiers(((a, b), (c,), (d,))),
        AtMost(2, "parents"),
        AtMost(0, "neighbours", a),
        Ancestor(a, b, False),
        NoImmorality(a, b, c),
        Separation(a, b),
        Separation(a, b, (c, d), False),
    ]:
        assert list(knowledge_text.parse_lines([("", str(constraint))], names)) == [constraint]


@pytest.mark.parametrize(
    ("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "utf-8-sig")]
)
def test_own_format(read, end, encoding):
    """Comments, lists, case and line ends leave the constraints and their line numbers right."""
    text = """# what we know

        Require A → B, C <~ A   # two at once
        allow A -> B
        allow M. Work ~ C
        max_neighbors 1 A, B
        require A -> D <- C
    """
    knowledge = read(text.replace("\n", end), encoding)
    assert lines_of(knowledge) == [
        "require A -> B",
        "require A ~> C",
        "max-neighbours 1 A",
        "max-neighbours 1 B",
        "require A -> D",
        "require C -> D",
        "forbid A ~ C",
        'allow A -> B, "M. Work" ~ C',
    ]
    assert knowledge[0].source.endswith("known.txt, line 3")


def test_tetrad(read):
    """Tiers with both flags, pairs, groups and wildcards mean what they mean in Tetrad."""
    text = """/knowledge
        addtemporal
        3 D
        1*- A\tB
        2 C
        4
        forbiddirect
        X* C
        requiredirect
        B "M. Work"
        forbiddengroup
        A B
        B
        requiredgroup
    """
    assert lines_of(read(text)) == [
        "forbid X1 -> C",
        "forbid X2 -> C",
        'require B -> "M. Work"',
        "forbid A -> B",
        "tiers A, B < C < D",
        "forbid A ~ B",
        "forbid A ~ D",
        "forbid B ~ D",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "/knowledge comma\naddtemporal\n0 M. Work, A\n1 B",
        'addtemporal\n1 "M. Work" A\n2 B\n',
        '50\nA B\n1.0\n0.3 2.0\n/knowledge\ntierstructure time\n1 "M. Work" A\n2 B\n',
    ],
)
def test_tetrad_variants(read, text):
    """Commas, a missing header and a covariance matrix before the block are all read."""
    assert read(text) == (Tiers((("M. Work", "A"), ("B",))),)


def test_gobnilp_order(read):
    """A<B<C lets no later node be an ancestor of an earlier one, even with B left out."""
    assert lines_of(read("A<B\nB<C")) == ["forbid B ~> A", "forbid C ~> B", "forbid C ~> A"]


def test_gobnilp(read):
    """Each of GOBNILP's forms is translated; its A-B is any edge, not a line."""
    text = "# note\nB<-A\n~A-C\n~A->D<-B\nA,B_|_C|D,X1\nA_|_X2\n~D<--C\nsink X2\n"
    assert lines_of(read(text)) == [
        "require A -> B",
        "forbid A ~ C",
        "forbid A -> D <- B",
        "independent A, C | D, X1",
        "independent B, C | D, X1",
        "independent A, X2",
        "forbid C ~> D",
        *(f"forbid X2 -> {name}" for name in ("A", "B", "C", "D", '"M. Work"', "X1")),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("require A -> B\nforbit A -> C", "line 2: .* the nearest is 'forbid'"),
        ("", "is empty"),
        ("A -> B", "line 1: a line starts with one of require"),
        ("max-parents two", "line 1: max-parents takes a whole number"),
        ("tiers A, B", "line 1: cannot read"),
        ('require "A\\x" -> B', "backslash"),
        ("A<B\nC<D", "line 2: the orders after 'A' and after 'C' are unrelated"),
        ("A<B\nB<A", "line 1: the order puts 'A' before itself"),
        ("B<-A\n~A_|_C", "line 2: cannot read"),
        ("B<-a", "line 1: there is no variable 'a'; the nearest is 'A'"),
        ("/knowledge\nA B", "line 2: expected addtemporal"),
        ("forbid A -> B\n/knowledge", "line 1: expected /knowledge"),
        ("/knowledge\nforbiddirect\nA B C", "line 3: expected two names"),
        ("/knowledge\nrequiredgroup\nA B", "line 3: a group needs"),
        ("/knowledge\naddtemporal\nA B", "line 3: expected a tier's number"),
        ("/knowledge\naddtemporal\n1 A\n2 A B", "'A' is named twice"),
        ("/knowledge\nforbiddirect\nY* A", "line 3: there is no variable 'Y\\*'"),
    ],
)
def test_faults_name_their_line(read, text, message):
    """No line is skipped: one that cannot be honoured is refused."""
    with pytest.raises(InputError, match=message):
        read(text)


WORDS = [*"AB1 ,\"'*|#~<>-\\", "->", "<-", "_|_", "sink", "require ", "tiers ", "max-parents "]


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=7).map("".join), max_size=3),
    st.sampled_from(["addtemporal", "forbiddirect", "requiredgroup"]),
)
def test_scrambled_lines_are_read_or_refused(texts, heading):
    """Any text gives constraints or an InputError, never another exception."""
    lines = [("here", text.strip()) for text in texts if text.strip()]
    for parser, given_lines in [
        (knowledge_text, lines),
        (gobnilp_constraints, lines),
        (tetrad_knowledge, [("here", heading), *lines]),
    ]:
        with suppress(InputError):
            assert all(each.source == "here" for each in parser.parse_lines(given_lines, NAMES))
