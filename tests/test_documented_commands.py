import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/guide/tutorial.md",
        "docs/guide/effects.md",
        "docs/guide/hidden-causes.md",
        "docs/guide/certificates.md",
        "docs/reference/usage.md",
    ],
)
def test_commands_print_what_the_page_shows(page, command, tmp_path, monkeypatch):
    """Each command of a console block succeeds, and "..." stands for any output."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    sessions = "".join(blocks).split("$ ")[1:]
    assert sessions
    for session in sessions:
        line, shown = session.split("\n", 1)
        program, *words = shlex.split(line)
        if program == "python":
            runpy.run_path(*words)
            continue
        assert program == "exactpgm"
        run = command(*words)
        assert run.status == 0, run.errors
        pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
        assert re.fullmatch(pattern, run.output.strip(), re.DOTALL), run.output


def test_example_is_the_simulators(command, tmp_path):
    """The reference on simulate names the command that made it."""
    made = tmp_path / "simulated.csv"
    command("simulate", "--nodes", 7, "--rows", 1000, "--seed", 8, "-o", made)
    assert made.read_text() == (ROOT / "examples" / "simulated.csv").read_text()


def test_links_lead_somewhere():
    """Every relative link in the README and the docs names a file, and a heading if it has one."""
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"
