"""Start-up is most of a small run, so a run loads only what it needs."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
RUN = """
import sys
before = set(sys.modules)
import exactpgm
if sys.argv[1:]:
    from exactpgm.cli.main import main
    assert main(sys.argv[1:]) == 0
print(*sorted(set(sys.modules) - before))
"""
TO_READ = {"exactpgm", "numpy", "charset_normalizer"}
NEVER = ("inference.fitting", "parallel", "display.report", "display.drawing", "engines.clingo")


def loaded(*words):
    run = subprocess.run([sys.executable, "-c", RUN, *words], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()[-1].split()


def packages(modules):
    roots = {module.split(".")[0] for module in modules} - sys.stdlib_module_names
    return {root for root in roots if "cython" not in root and not root.endswith("mypyc")}


def test_the_package_alone_loads_nothing():
    assert packages(loaded()) == {"exactpgm"}


@pytest.mark.parametrize("name", ["scores.jkl", "table.csv"])
def test_learning_loads_no_large_library(name, tmp_path):
    (tmp_path / "scores.jkl").write_text("2\n0 1\n-1 0\n1 2\n-1 1 0\n-2 0\n")
    (tmp_path / "table.csv").write_text((EXAMPLES / "simulated.csv").read_text())
    modules = loaded("learn", tmp_path / name)
    assert packages(modules) <= {*TO_READ, "psutil"}
    assert (name == "table.csv") == ("exactpgm.prepare.features" in modules)
    assert [m for m in modules if m.removeprefix("exactpgm.").startswith(NEVER)] == []


def test_a_question_about_a_graph_loads_no_engine():
    modules = loaded("separated", EXAMPLES / "simulated.json", "x1", "x2")
    assert packages(modules) <= TO_READ
    assert [module for module in modules if module.startswith("exactpgm._")] == []


def test_reading_a_table_loads_no_random_numbers():
    """An annotation that names NumPy's generator is enough to load it."""
    modules = loaded("learn", EXAMPLES / "simulated.csv", "--objective", "weight")
    assert "numpy.random" not in modules
