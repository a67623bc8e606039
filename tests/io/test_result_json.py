import json
import math
from dataclasses import fields, replace

import pytest

from exactpgm import read_graph, read_result
from exactpgm.api.result import Result
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.results.findings import Dependence, EdgeFinding, HiddenFactor
from exactpgm.results.learnt import RankedClass

GRAPH, CLASS = Graph("abé", [("a", "b")]), Graph("abé", undirected=[("a", "b")])
FULL = Result(
    "dag", "bic", "native", "limit", -3.25, -3, False, 0.5, GRAPH, CLASS, {"max_parents": 2}, CLASS,
    (RankedClass(-3.25, GRAPH, CLASS),), True, {"a": "discrete"}, 10, True, ("note",), {"nodes": 4},
    {"a": "table"}, (("a",),), (EdgeFinding("a", "--", "b", "open", 0.5, -1, 2.0),), CLASS,
    (Dependence("a", "é", ("b",), 0.25, 1, 12.0, True),), {"a": "yes"}, {"drop": ["c"]},
    (HiddenFactor("factor 1", ("a", "b"), (0.5, 0.25), (1, -1)),),
)  # fmt: skip


def written(folder, **changes):
    path = folder / "result.json"
    path.write_text(json.dumps(FULL.to_dict() | changes))
    return path


def test_round_trip(tmp_path):
    """Every field of a result comes back."""
    assert [f.name for f in fields(FULL) if not getattr(FULL, f.name)] == ["unique", "run"]
    FULL.save(tmp_path / "result.json")
    assert read_result(tmp_path / "result.json") == FULL
    assert read_graph(tmp_path / "result.json") == (FULL.narrowed_class, "dag")


def test_later_format(tmp_path):
    """A later format is refused, whatever else it holds."""
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        read_graph(written(tmp_path, format=2, status={}))


def test_unknown_fields(tmp_path):
    """Fields that were added without a new format are passed over."""
    assert read_result(written(tmp_path, added=1)) == FULL


@pytest.mark.parametrize("name", FULL.to_dict())
def test_wrong_types(tmp_path, name):
    """A field of the wrong type is an InputError."""
    for wrong in ([[3]], float("nan")):
        with pytest.raises(InputError):
            read_result(written(tmp_path, **{name: wrong}))


def test_infinite_statistic(tmp_path):
    """What is written is strict JSON, even if an engine reported an infinity."""
    replace(FULL, statistics={"root": -math.inf}).save(tmp_path / "result.json")
    assert read_result(tmp_path / "result.json").statistics == {"root": None}


def test_edited_graph(tmp_path):
    """A result whose graph was edited still gives that graph, but no longer counts as a result."""
    path = written(tmp_path, graph={"nodes": ["a", "b", "é"]})
    assert read_graph(path) == (Graph("abé"), "dag")
    with pytest.raises(InputError, match="edited"):
        read_result(path)


def test_no_graph(tmp_path):
    """A result without a graph is read back, but is no graph."""
    empty = Result("lwf", "weight", "native", "unknown")
    empty.save(tmp_path / "result.json")
    assert read_result(tmp_path / "result.json") == empty
    with pytest.raises(InputError, match="status is unknown"):
        read_graph(tmp_path / "result.json")
