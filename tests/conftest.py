import pytest

from hallu.store.database import Database


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's workspace."""
    folder = tmp_path / "home"
    monkeypatch.setenv("HALLU_HOME", str(folder))
    return folder


@pytest.fixture
def db(home):
    return Database(home)
