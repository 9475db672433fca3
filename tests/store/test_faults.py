"""A workspace that is damaged, read-only or oddly named, and output that cannot be written."""

import os
import subprocess
import sys

import pandas as pd
import pytest

from hallu import HalluError, Workspace
from hallu.store.database import Database
from hallu.studies import upkeep
from tests.conftest import without_bundled
from tests.release.conftest import released_home  # noqa: F401

ROWS = pd.DataFrame({"response": ["a", "b"], "label": [0, 1]})


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:12_288] + data[::-1],
    ],
    ids=["empty", "truncated", "overwritten"],
)
def test_a_damaged_file_is_called_so_and_left_alone(empty, damage):
    empty.import_table("s", ROWS)
    damaged = damage(empty._db.path.read_bytes())
    empty._db.path.write_bytes(damaged)
    with pytest.raises(HalluError, match="is damaged"):
        Workspace().study("s").responses()
    assert empty._db.path.read_bytes() == damaged


@pytest.mark.parametrize("name", ["what?", "a?b/c?d", "it's #1 [*] %20 é"])
def test_any_folder_can_be_a_workspace(tmp_path, name):
    workspace = without_bundled(tmp_path / name)
    workspace.import_table("kept", ROWS)
    workspace.import_table("gone", ROWS).delete()
    upkeep.compact(workspace._db)
    assert [len(study.responses()) for study in Workspace(tmp_path / name).studies()] == [2]
    assert [path.name for path in tmp_path.iterdir()] == [name.split("/")[0]]


@pytest.mark.usefixtures("released_home")
@pytest.mark.parametrize("migrated", [False, True])
def test_a_read_only_workspace_is_listed_and_exported(home, tmp_path, monkeypatch, migrated):
    if migrated:
        Database(home)
    before = {path: path.read_bytes() for path in home.iterdir()}
    # Permissions do not bind root, who runs CI.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK or "home" not in str(path))
    [study] = Workspace().studies()
    assert len(study.responses()) == 20
    study.export(tmp_path / "copy.hallu")
    for change in (study.fit, study.delete, lambda: study.label(0, 1)):
        with pytest.raises(HalluError, match="is read-only"):
            change()
    assert {path: path.read_bytes() for path in home.iterdir()} == before


@pytest.mark.parametrize("rows", [1, 5000])
def test_output_to_a_full_disk_is_an_error_without_a_traceback(empty, rows):
    empty.import_table("s", pd.DataFrame({"response": [f"text {n}" for n in range(rows)]}))
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "hallu", "responses", "s", "--format", "csv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


VERBS = {
    **{name: lambda study, _, n=name: getattr(study, n)() for name in ("responses", "analyze")},
    **{name: lambda study, _, n=name: getattr(study, n)() for name in ("grid", "fit", "audit")},
    "score": lambda study, _: study.score(),
    "check": lambda study, _: study.check("a", reference="b"),
    "check paper": lambda study, _: study.check("a", detector="paper"),
    "label": lambda study, _: study.label(0, 1),
    "report": lambda study, folder: study.report(folder / "report.html", as_is=True),
    "export": lambda study, folder: study.export(folder / "s.hallu"),
    "clone": lambda study, _: study.clone("t", study.settings),
    "rename": lambda study, _: study.rename("t"),
    "delete": lambda study, _: study.delete(),
}


def test_every_verb_of_a_deleted_study_says_so_and_stores_nothing(empty, tmp_path):
    study = empty.import_table("s", ROWS)
    Workspace().study("s").delete()
    for verb in VERBS.values():
        with pytest.raises(HalluError, match="has been deleted"):
            verb(study, tmp_path)
    with empty._db.read() as tx:
        assert tx.value("SELECT count(*) FROM jobs") == 0
