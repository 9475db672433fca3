"""The release made `format_1/` from an empty model cache, so its derived data really is spoiled."""

from pathlib import Path

import pandas as pd
import pytest

from hallu import Workspace, progress
from hallu.models import revisions
from hallu.store.database import connect
from hallu.studies.analysis import grid as stored_grid
from hallu.studies.status import status

EXPORT = Path(__file__).with_name("format_1") / "capitals.hallu"
KINDS = ("grid", "fit", "scores", "audit")


def states(study):
    return {status(study._record).state(kind) for kind in KINDS}


def notices(action):
    heard = []
    with progress.listen(on_warning=heard.append):
        action()
    return [notice for notice in heard if "tokenizer" in notice]


@pytest.fixture(autouse=True)
def no_bundled_studies(monkeypatch, tmp_path):
    monkeypatch.setattr("hallu.paths.DATA_FOLDER", tmp_path / "none")


def test_a_workspace_says_once_that_its_results_are_out_of_date(released_home):
    [notice] = notices(Workspace)
    assert "'capitals' are now out of date" in notice
    assert notices(Workspace) == []
    assert states(Workspace().study("capitals")) == {"out of date"}


def test_so_does_an_imported_export_and_its_vectors_are_not_borrowed(home):
    workspace = Workspace()
    assert len(notices(lambda: workspace.import_table("theirs", EXPORT))) == 1
    assert states(workspace.study("theirs")) == {"out of date"}
    with workspace._db.read() as tx:
        assert tx.value("SELECT count(*) FROM (FROM embeddings UNION ALL FROM entailments)") == 0


def test_the_dashboard_says_it_too(released_home, open_page):
    page = open_page("Grid", study="capitals")
    assert any("are now out of date" in warning.value for warning in page.warning)
    assert not any("are now out of date" in warning.value for warning in page.run().warning)


def test_commands_compute_again_what_they_need_and_match_a_new_study(released_workspace):
    old = released_workspace.study("capitals")
    spoiled = stored_grid.grid(old._record)
    new = old.clone("new", old.settings)
    new.analyze()
    new.fit()
    asked = {"text": "The capital is Cusco.", "reference": "Lima"}
    assert old.check(**asked) == new.check(**asked)
    assert status(old._record).spoiled == {"scores", "audit"}
    pd.testing.assert_frame_equal(old.grid(), new.grid())
    assert not spoiled.equals(new.grid())
    pd.testing.assert_series_equal(old.score()["score"], new.score()["score"])
    assert status(old._record).spoiled == {"audit"}

    # A grid from another revision of its model is as unsound as a spoiled one.
    with old._record.db.write() as tx:
        commit = revisions.revision(old.settings.embedding_model)
        tx.run("UPDATE results SET body = replace(body, ?, 'older')", commit)
        tx.run("UPDATE cells SET kl = 0 WHERE study_id = ?", old._record.id)
    pd.testing.assert_frame_equal(old.grid(), stored_grid.grid(new._record))


def test_the_results_that_came_in_a_bundled_study_stay_current(released_home):
    with connect(released_home / "hallu.duckdb") as connection:
        connection.execute("UPDATE results SET computed_at = '2026-12-25 19:27:03.810968'")
    study = Workspace().study("capitals")
    assert status(study._record).state("grid") == "current"
    with study._record.db.read() as tx:
        [(recipe,)] = tx.rows("SELECT DISTINCT recipe FROM keywords")
    assert recipe.startswith(revisions.model_key(study.settings.keyword_model) + " sentence")
