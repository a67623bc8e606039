"""Reads a file of constraints in whichever of the three languages it is written."""

import re
from collections.abc import Collection

from exactpgm.errors import InputError
from exactpgm.io.files import FilePath, read_text
from exactpgm.io.knowledge import gobnilp_constraints, knowledge_text, tetrad_knowledge
from exactpgm.knowledge.constraints import Constraint


def read_knowledge(
    path: FilePath, known: Collection[str], encoding: str | None = None
) -> list[Constraint]:
    """The file's constraints, each with its line as its source."""
    text = read_text(path, encoding=encoding)
    if not text.strip():
        raise InputError(f"{path}: the file of knowledge is empty")
    numbered = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    lines = [
        (f"{path}, line {number}", line)
        for number, line in numbered
        if line and not line.startswith(("#", "//"))
    ]
    texts = [line for _, line in lines]
    if any(map(tetrad_knowledge.is_heading, texts)):
        return list(tetrad_knowledge.parse_lines(lines, known))
    is_ours = any(map(knowledge_text.keyword_of, texts))
    if not is_ours and any(map(gobnilp_constraints.is_constraint, texts)):
        return list(gobnilp_constraints.parse_lines(lines, known))
    return list(knowledge_text.parse_lines(lines, known))
