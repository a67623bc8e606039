import os

import numpy as np
import pytest

from exactpgm.errors import InputError
from exactpgm.parallel.journal import Journal


def test_cut_anywhere(tmp_path):
    """However a kill cuts the last line, the earlier records stand and new ones can follow."""
    path = tmp_path / "work"
    journal = Journal("job", str(path))
    journal.add({"n": 1})
    kept = path.stat().st_size
    journal.add({"n": 2})
    whole = path.read_bytes()
    for size in range(kept, len(whole)):
        path.write_bytes(whole[:size])
        journal.add({"n": 3})
        assert journal.records() == [{"n": 1}, {"n": 3}]


def test_other_jobs(tmp_path):
    """Work on other data is never taken up, even from the same file."""
    path = str(tmp_path / "work")
    Journal(np.arange(5000), path).add({"n": 1})
    assert Journal(np.arange(5000), path).records() == [{"n": 1}]
    assert Journal(np.arange(5000) * (np.arange(5000) != 2500), path).records() == []


def test_other_files(tmp_path):
    """A file that is no journal is refused, and left as it is."""
    (tmp_path / "data.csv").write_text("a,b\n")
    with pytest.raises(InputError, match="not a file of finished work"):
        Journal("job", str(tmp_path / "data.csv")).records()
    assert (tmp_path / "data.csv").read_text() == "a,b\n"


def test_no_cache(cache):
    """A cache that cannot be written is reported, and stops nothing."""
    cache.write_text("")
    journal = Journal("job", None)
    journal.add({"n": 1})
    assert journal.records() == []
    assert "could not be kept" in journal.failure


def test_abandoned_journals():
    """A run clears other jobs' old journals from the cache, but not its own or recent ones."""
    journals = [Journal(job, None) for job in ("own", "old", "recent")]
    for journal in journals:
        journal.add({"n": 1})
    for journal in journals[:2]:
        os.utime(journal.path, (0, 0))
    Journal("own", None)
    assert [journal.path.exists() for journal in journals] == [True, False, True]
