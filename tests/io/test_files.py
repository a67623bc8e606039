import gzip
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactpgm.budget import Budget
from exactpgm.errors import InputError, LimitReached
from exactpgm.io import files
from exactpgm.io.files import check_writable, extension, read_text, write_file
from exactpgm.io.sources import read_input
from exactpgm.options import Options

NUMBERS = "".join(f"\n{row * 1.37:.2f},{row % 7}" for row in range(200))


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff"), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(tmp_path, header):
    """Whatever the names are, valid UTF-8 is read as UTF-8."""
    for text in (header, header + NUMBERS):
        write_file(tmp_path / "table.csv", text)
        assert read_text(tmp_path / "table.csv") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_first_character_does_not_decide(tmp_path, encoding):
    """A file may open with a comment sign, a quote or any other character."""
    for first in [*map(chr, range(9, 256)), "ж", "年", "😀"]:
        (tmp_path / "table.csv").write_bytes(f"{first}é,b\n1,2".encode(encoding))
        assert read_text(tmp_path / "table.csv") == f"{first}é,b\n1,2"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("header", ["größe,âge", "é,b", "temp °C,€", "coding: x,µg "])
def test_encodings_of_spreadsheets(tmp_path, header, encoding):
    """What Windows programs save is read as it was typed."""
    (tmp_path / "table.csv").write_bytes((header + NUMBERS).encode(encoding))
    assert read_text(tmp_path / "table.csv") == header + NUMBERS


@pytest.mark.parametrize("name", ["a.csv", "a.CSV.gz", "a.b.csv.xz"])
def test_compression(tmp_path, name):
    """A file is compressed as its name says, and no draft is left behind."""
    write_file(tmp_path / name, "x,y\n")
    assert read_text(tmp_path / name) == "x,y\n"
    assert extension(name) == ".csv"
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_unreadable_files(tmp_path):
    """A missing or cut-off file is bad input, and is named."""
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(NUMBERS.encode())[:-20])
    for name in ("absent.csv", "cut.csv.gz"):
        with pytest.raises(InputError, match=name):
            read_text(tmp_path / name)


def test_unwritable_paths(tmp_path):
    """A folder, a path in no folder, and an input under another name are refused."""
    (tmp_path / "input.csv").write_text("x")
    (tmp_path / "link.csv").symlink_to("input.csv")
    for path, cause in [(".", "folder"), ("no/out.json", "no folder"), ("link.csv", "an input")]:
        with pytest.raises(InputError, match=cause):
            check_writable(tmp_path / path, [tmp_path / "input.csv"])


def test_paths_that_the_system_refuses(tmp_path):
    """A name that is too long, or a loop of links, is bad input and no fault of ours."""
    (tmp_path / "loop.json").symlink_to("loop.json")
    for name in ("x" * 300 + ".json", "loop.json/out.json"):
        with pytest.raises(InputError, match="cannot write"):
            check_writable(tmp_path / name)


def test_private_files_stay_private(tmp_path):
    """A replaced file keeps its permissions."""
    (tmp_path / "out.json").touch(0o600)
    write_file(tmp_path / "out.json", "{}")
    assert (tmp_path / "out.json").stat().st_mode & 0o777 == 0o600


@given(st.text("ab\r\n"), st.integers(0, 5))
def test_pieces(text, length):
    """Wherever a text is cut, its lines are the same."""
    with patch.object(files, "_PIECE_LENGTH", length):
        whole = "\n".join(files.pieces(text, Budget()))
    assert whole == text.replace("\r\n", "\n").replace("\r", "\n")


@pytest.mark.parametrize("limit", [{"memory": 20}, {"deadline": 0}, {"interrupted": True}])
@pytest.mark.parametrize(
    ("name", "text"), [("a.jkl", "1\nA 1\n-7.5 0\n"), ("a.lp", "node(1..2). dep(1,2,0,7).")]
)
def test_limits_hold_for_every_input(tmp_path, name, text, limit):
    """Scores and statements are read under the limits, as tables are."""
    write_file(tmp_path / name, text)
    with pytest.raises(LimitReached):
        read_input(tmp_path / name, Options(), Budget(**limit))
