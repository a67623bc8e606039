"""Imports go one way, as docs/methods/architecture.md describes. Lazy and typing ones count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import exactpgm

ROOT = Path(exactpgm.__file__).parent
# Each part may import only from earlier lines. A module belongs to the longest part that fits.
LAYERS = """
    errors stage_log
    names
    graphs option_values
    budget models spelling
    regression remedies
    data knowledge engines.engine engines.scores.effort
    scores engines.registry
    prepare
    options statements
    engines.problem
    check engines results
    io
    parallel
    display inference
    api
    cli estimators
    r
    __main__
"""
LAYER_OF = {part: rank for rank, line in enumerate(LAYERS.split("\n")) for part in line.split()}


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            assert node.module != "exactpgm" or all(a.name[0] == "_" for a in node.names), path
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in (n.removeprefix("exactpgm.") for n in names if n.startswith("exactpgm.")):
            if not name.startswith("_"):
                yield name if name in MODULES else name.rpartition(".")[0]


IMPORTS = {module: set(imported_by(path)) for module, path in MODULES.items()}
PAIRS = [(m, target) for m, targets in IMPORTS.items() for target in targets]


def within(module, part):
    return f"{module}.".startswith(f"{part}.")


def part_of(module):
    return max((part for part in LAYER_OF if within(module, part)), key=len)


def test_imports_go_one_way():
    """So engines and scores never see the checker, and display never computes a statistic."""
    wrong = [
        f"{module} imports {target}"
        for module, target in PAIRS
        if part_of(module) != part_of(target)
        and LAYER_OF[part_of(target)] >= LAYER_OF[part_of(module)]
    ]
    assert wrong == []


def test_no_modules_import_each_other():
    """Not within a package either."""
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(MODULES)


def test_the_ancestral_model_is_asked_and_not_named():
    """Only its own package, the registries and the formats of other tools may name it."""
    allowed = ("models", "engines.registry", "check.moral", "io.graphs")
    naming = (module for module, path in MODULES.items() if '"mag"' in path.read_text("utf-8"))
    assert [module for module in naming if not any(within(module, a) for a in allowed)] == []


def test_the_checkers_scorers_are_its_own():
    """Nothing else uses them, so no fault can be shared through them."""
    assert [m for m, t in PAIRS if within(t, "check.scores") and not within(m, "check")] == []


def test_display_is_handed_its_figures():
    """It imports nothing that searches, checks, tests or scores."""
    computing = ("check", "engines", "inference", "statements", "scores")
    descriptions = ("engines.problem", "scores.registry")
    used = {target for module, target in PAIRS if within(module, "display")} - set(descriptions)
    assert [target for target in used if target.split(".")[0] in computing] == []
