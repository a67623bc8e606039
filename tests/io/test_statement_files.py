import pytest

from exactpgm.errors import InputError
from exactpgm.io.statement_files import read_facts


def listed(statements):
    fields = ("x", "y", "given", "independent", "weight", "hard")
    return list(zip(*(getattr(statements, field).tolist() for field in fields), strict=True))


def facts(tmp_path, text):
    (tmp_path / "facts.lp").write_bytes(text.encode())
    return read_facts(tmp_path / "facts.lp")


@pytest.mark.parametrize(
    "text",
    [
        "node(1..3).\ndep(1,2,0,7).\nindep(1,3,2,5).\n",
        "node(1..3).\r\nindep(1,3,2,5).\r\ndep(1,2,0,7).",
        "% trial\rnode(1). node(2..3). dep( 2, 1, 0, 7 ) . indep(1,3,2,5). % weak",
        "%* dep(2,3,0,1).\n*% node(1..3). dep(1,2,0,7). dep(1,2,0,7). indep(1,3,2,5).",
    ],
)
def test_facts_in_any_layout(tmp_path, text):
    """Order, spacing, comments, line ends and repeats do not change the statements."""
    statements = facts(tmp_path, text)
    assert statements.names == ("1", "2", "3")
    assert listed(statements) == [(0, 1, 0, False, 7, False), (0, 2, 2, True, 5, False)]


def test_the_last_of_64_nodes(tmp_path):
    """The highest bit of a conditioning set survives."""
    assert facts(tmp_path, f"node(1..64). dep(1,2,{2**63 + 4},1).").given.tolist() == [2**63 + 4]


def test_nodes_alone(tmp_path):
    """A file without statements is a problem in which every graph costs nothing."""
    assert len(facts(tmp_path, "node(1..2).")) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node(1..3).\ndep(1,2,0,7)\n", "line 2: cannot read"),
        ("node(1..3).\n\ndep(1,2,0,-7).", "line 3: cannot read"),
        ("node(1..3).\nnot dep(1,2,0,7).", "line 2: cannot read 'not dep"),
        ("node(1..3).\ndep(1,4,0,7).", "line 2.*not among"),
        ("node(1..3).\ndep(1,2,8,7).", "not among"),
        ("node(1..3).\ndep(2,2,0,7).", "the same"),
        ("node(1..3).\ndep(1,2,2,7).", "conditioning set"),
        (f"node(1..3).\ndep(1,2,0,{2**53}).", "sum to less"),
        ("dep(1,2,0,7).", "declared"),
        ("node(0..3).", "declared"),
        ("node(1..9999999999).", "at most 64"),
    ],
)
def test_bad_facts(tmp_path, text, message):
    """A fault is refused with its cause and its line."""
    with pytest.raises(InputError, match=message):
        facts(tmp_path, text)
