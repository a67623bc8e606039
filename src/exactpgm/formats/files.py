"""Reading and writing files: compression, encodings, and writes that never leave half a file."""

import gzip
import lzma
import os
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from exactpgm.errors import InputError

FilePath = str | os.PathLike[str]
_OPENERS = {".gz": gzip.open, ".xz": lzma.open}


def extension(path: FilePath) -> str:
    """The extension in lower case, under an optional .gz or .xz."""
    name = Path(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in _OPENERS else name).suffix


def _open(path: Path, mode: str) -> IO[bytes]:
    opener = _OPENERS.get(path.suffix.lower())
    return cast(IO[bytes], opener(path, mode) if opener else path.open(mode))  # type: ignore[operator]


@contextmanager
def reading(path: FilePath) -> Iterator[IO[bytes]]:
    """The file's bytes as a stream, decompressed."""
    try:
        with _open(Path(path), "rb") as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error


def read_text(path: FilePath) -> str:
    """The file's text, saved as UTF-8, as UTF-16 with its mark, or as Windows-1252."""
    import charset_normalizer

    with reading(path) as stream:
        # With a sample of one byte, the first encoding that fits wins. Guessing by the look of
        # the text misreads tables, which are nearly all digits.
        text = charset_normalizer.from_bytes(
            stream.read(),
            steps=1,
            chunk_size=1,
            threshold=float("inf"),
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            preemptive_behaviour=False,
        ).best()
    if text is None:
        raise InputError(f"cannot read {path}: it is not text that we can decode; use UTF-8")
    return str(text)


def check_writable(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: no permission to write in {target.parent}")
    if target.exists() and any(Path(other).exists() and target.samefile(other) for other in inputs):
        raise InputError(f"cannot write {path}: it is an input, and would be lost")


def write_file(path: FilePath, content: str | bytes) -> None:
    """Replace the file in one step, compressed if its name says so. Text is written as UTF-8."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        with _open(draft, "wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
