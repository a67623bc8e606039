"""A file of finished work, to which a run only appends, and from which a later run goes on."""

import hashlib
import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from exactpgm import __version__
from exactpgm.errors import InputError
from exactpgm.io.files import check_writable, remove
from exactpgm.parallel.jobs import Record

_HEADER = b"exactpgm journal"
_SECONDS_KEPT = 30 * 24 * 3600


class Journal:
    """The records of one job: in the user's file, or else in the cache until the job is done.

    Each line has the digest of its job, so one file can serve several, and a checksum, so a line
    that a kill cut short is skipped.
    """

    def __init__(self, job: object, path: str | None) -> None:
        digest = hashlib.sha256(__version__.encode())
        for part in _parts(job):
            digest.update(b"%d:" % len(part) + part)
        self._job = digest.hexdigest()[:32]
        self._is_users = path is not None
        self.path = Path(path) if path else _cache() / f"{self._job}.journal"
        self.failure: str | None = None
        if path is not None:
            check_writable(path)
        else:
            _clear_abandoned(self.path)

    def records(self) -> list[Record]:
        try:
            header, *lines = self.path.read_bytes().split(b"\n")
        except OSError as error:
            if self._is_users and not isinstance(error, FileNotFoundError):
                raise InputError(f"--resume: cannot read {self.path}: {error.strerror}") from error
            return []
        if header != _HEADER and (header or lines) and self._is_users:
            raise InputError(f"--resume: {self.path} is not a file of finished work; name another")
        entries = (json.loads(line[9:]) for line in lines if line == _sealed(line[9:]))
        return [record for job, record in entries if job == self._job]

    def add(self, record: Record) -> None:
        """A journal that cannot be written does not stop the run; `failure` then says why."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as stream:
                line = _sealed(json.dumps([self._job, record]).encode())
                stream.write((b"" if stream.tell() else _HEADER) + b"\n" + line)
        except OSError as error:
            self.failure = f"finished work could not be kept in {self.path}: {error.strerror}"

    def discard(self) -> None:
        """Remove the journal of a job that is done, unless the user asked for it."""
        if not self._is_users:
            remove(self.path)


def _cache() -> Path:
    folder = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(folder) / "exactpgm"


def _clear_abandoned(own: Path) -> None:
    with suppress(OSError):
        for other in own.parent.glob("*.journal"):
            if other != own and time.time() - other.stat().st_mtime > _SECONDS_KEPT:
                other.unlink()


def _sealed(text: bytes) -> bytes:
    return b"%08x %s" % (zlib.crc32(text), text)


def _parts(value: Any) -> Iterator[bytes]:
    """Bytes that depend on what a value holds, not on its notes or on where it was read from."""
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield value.tobytes()
    elif is_dataclass(value):
        yield type(value).__name__.encode()
        for field in fields(value):
            if field.compare and field.name != "notes":
                yield from _parts(getattr(value, field.name))
    elif isinstance(value, tuple | list):
        yield b"[%d" % len(value)
        for item in value:
            yield from _parts(item)
    else:
        yield ascii(value).encode()
