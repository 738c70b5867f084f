import pytest

from trtdoc.summary import reading, workers


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def no_workers(monkeypatch, kb):
    """Every file is read as a pipe is, in this process, which spares a test the start of a worker."""
    real = reading.open_knowledge
    monkeypatch.setattr(workers, "_is_a_stream", lambda path: True)
    monkeypatch.setattr(reading, "open_knowledge", lambda folders: real(folders) if folders else kb)
