"""Imports go one way, as docs/methods/architecture.md describes."""

import ast
from pathlib import Path

import exactpgm

# Each part may import only from earlier lines.
LAYERS = """
    errors minimal_subsets
    names
    graphs
    budget options
    data knowledge resources
    evidence
    problem
    check engines objectives result
    formats conclusion conflicts
    cluster inputs conversions
    settings
    task
    learning evaluation
    analysis
    display
    outputs
    cli estimators
    __init__ __main__
"""
LAYER_OF = {part: rank for rank, line in enumerate(LAYERS.split("\n")) for part in line.split()}
# Results print, draw and save themselves, by importing what does so when they are asked to.
CONVENIENCES = {"result.py", "analysis/strengths.py"}


def imports():
    """Each (file, its part, an import statement from the package)."""
    root = Path(exactpgm.__file__).parent
    for path in root.rglob("*.py"):
        name = path.relative_to(root)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("exactpgm."):
                yield name.as_posix(), name.parts[0].removesuffix(".py"), node


def test_imports_go_one_way():
    """So the checker and the engines share nothing, and neither knows of files or people."""
    wrong = []
    for file, part, node in imports():
        target = node.module.split(".")[1]
        is_lazy_convenience = file in CONVENIENCES and node.col_offset > 0
        is_free = target == part or target.startswith("_") or is_lazy_convenience
        if not is_free and LAYER_OF[target] >= LAYER_OF[part]:
            wrong.append(f"{file} imports {node.module}")
    assert wrong == []
