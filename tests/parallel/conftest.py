import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Journals go to a folder of the test's own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "exactpgm"
