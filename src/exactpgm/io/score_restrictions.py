"""The limits under which a file of local scores was listed, kept in a second file beside it.

The other programs that read scores take no comments, so the file itself has no place for them.
"""

import json
import re
from pathlib import Path
from typing import cast

from exactpgm.errors import InputError
from exactpgm.io.files import FilePath, read_text, write_file
from exactpgm.knowledge.restrictions import Restrictions


def companion(path: FilePath) -> Path:
    """Compressing the scores leaves it its name."""
    return Path(re.sub(r"(?i)\.(gz|xz)$", "", str(path)) + ".restrictions")


def write_restrictions(path: FilePath, text: bytes, restrictions: Restrictions) -> None:
    """`text` is that of the scores, by whose digest a companion of older scores is told."""
    if restrictions or companion(path).exists():
        content = {"sha256": _digest(text), "restrictions": restrictions}
        write_file(companion(path), json.dumps(content, ensure_ascii=False) + "\n")


def read_restrictions(path: FilePath, text: bytes) -> Restrictions:
    if not companion(path).is_file():
        return {}
    try:
        content = json.loads(read_text(companion(path)))
        is_own = content["sha256"] == _digest(text)
        return cast(Restrictions, dict(content["restrictions"])) if is_own else {}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"cannot read {companion(path)}: {error}; correct it or remove it"
        ) from error


def _digest(text: bytes) -> str:
    import hashlib  # It loads OpenSSL, which most files of scores never need.

    return hashlib.sha256(text.strip()).hexdigest()
