import shutil

import pandas as pd
import pytest

from hallu.store.database import FILE_NAME
from hallu.studies.workspace import Workspace
from hallu.ui.views import capacity

FITTING = {
    "device": "CPU (2 cores)",
    "footprints": [
        {
            "model": "tiny",
            "parameters": 124_000_000,
            "weights": "float32",
            "needed_bytes": 2e9,
            "free_bytes": 8e9,
            "fits": True,
        }
    ],
    "faults": [],
}


@pytest.fixture(autouse=True)
def probe_report(monkeypatch):
    """What the capacity probe answers. The real one starts a process that loads torch."""
    report = {**FITTING}
    monkeypatch.setattr(capacity, "run_probe", lambda plan_json: report)
    return report


@pytest.fixture
def unanalysed(empty):
    rows = [
        {"question": "Why?", "response": f"Because of reason {i}.", "label": i % 2}
        for i in range(12)
    ]
    return empty.import_table("raw", pd.DataFrame(rows))


@pytest.fixture(scope="session")
def bundled_file(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("bundled")).home / FILE_NAME


@pytest.fixture
def bundled(home, bundled_file):
    """A workspace with the bundled studies, copied because that is quicker than importing them."""
    home.mkdir(exist_ok=True)
    shutil.copy(bundled_file, home)
    return Workspace(home)


@pytest.fixture
def launched(monkeypatch):
    """The jobs that pages start, as (study, command, *arguments), instead of their processes."""
    started = []
    monkeypatch.setattr(
        "hallu.jobs.launching.launch",
        lambda study, *command: started.append((study.name, *command)),
    )
    return started
