"""What format 1 wrote, every later version opens. `record.py` made the files."""

import re
from pathlib import Path

import pytest

from hallu.paths import APP_FOLDER
from hallu.store import results, studies
from hallu.store.database import Database
from hallu.studies.analysis.grid import grid
from hallu.studies.intake import ingest
from hallu.studies.intake.listing import flat_responses

FOLDER = Path(__file__).with_name("format_1")
COLUMNS = (
    "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal "
    "ORDER BY table_name, column_index"
)


@pytest.fixture
def old(released_home):
    return Database(released_home)


@pytest.fixture
def db(tmp_path):
    return Database(tmp_path / "new")


def test_the_workspace_and_the_export_hold_the_same_analysed_study(old, db):
    ingest.import_file(db, "capitals", FOLDER / "capitals.hallu")
    kept, imported = (studies.get(each, "capitals") for each in (old, db))
    rows = flat_responses(kept)
    assert list(rows["label"]) == [0, 1] * 10
    first = rows.loc[0, ["response", "label_origin", "country"]]
    assert list(first) == ["The capital is Oslo.", "dashboard", "Norway"]
    assert flat_responses(imported).equals(rows)
    assert len(grid(kept)) == 30
    assert grid(imported).equals(grid(kept))
    for study in (kept, imported):
        with study.db.read() as tx:
            assert {"grid", "fit", "scores", "audit"} <= results.states(tx, study.id).keys()
            history = "SELECT list(label ORDER BY version) FROM labels WHERE response_id = 0"
            assert tx.value(history) == [0, 1, 0]


def test_migrations_bring_the_workspace_to_the_schema_of_a_new_one(old, db):
    with old.read() as before, db.read() as new:
        assert before.rows(COLUMNS) == new.rows(COLUMNS), "A schema change needs a migration."


def test_the_storage_page_names_every_table_and_its_queries_run(fitted):
    page = (APP_FOLDER / "docs" / "storage.md").read_text(encoding="utf-8")
    queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    assert queries
    with fitted._record.db.read() as tx:
        assert [table for table, _, _ in tx.rows(COLUMNS) if f"`{table}`" not in page] == []
        for query in queries:
            assert tx.rows(query.replace("'cutoff'", "'quiz'")), query
