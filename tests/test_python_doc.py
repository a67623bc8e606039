import re
from pathlib import Path

from tests.support.small_tables import collider_table


def test_examples_run(tmp_path, monkeypatch):
    """The examples of docs/guide/python.md run in order, and their assertions hold."""
    page = (Path(__file__).parents[1] / "docs/guide/python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", page)), {"frame": collider_table()})
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "graph.graphml"}
