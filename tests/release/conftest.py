import lzma
from pathlib import Path

import pytest

from hallu import Workspace
from hallu.store.database import FILE_NAME

FOLDER = Path(__file__).with_name("format_1")


@pytest.fixture
def released_home(home):
    """The test's workspace as the release left it, on a machine whose model cache began empty."""
    home.mkdir()
    (home / FILE_NAME).write_bytes(lzma.decompress((FOLDER / "workspace.xz").read_bytes()))
    return home


@pytest.fixture
def released_workspace(released_home):
    return Workspace(released_home)
