import io
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hallu import paths
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.paper.embeddings import keyword_recipe
from hallu.settings import Settings
from hallu.store import responses, results, schema, studies, vectors
from hallu.store.database import Database
from hallu.store.upkeep import study_tables
from hallu.studies import upkeep
from hallu.studies.intake import ingest, transfer


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A study with label history, a current result and vectors. No test changes it."""
    db = Database(tmp_path_factory.mktemp("original"))
    rows = pd.DataFrame({"response": ["a\0é", "b", "c"], "label": [1, 0, None], "note": "x"})
    ingest.import_frame(db, "s", rows, settings=Settings(seed=3))
    study = studies.get(db, "s")
    with db.write() as tx:
        responses.relabel(tx, study.id, {0: None, 2: 1}, "dashboard")
        results.save(tx, study.id, "fit", results.fingerprint(tx, study.id, "fit"), {"w": 0.1})
        studies.set_credit(tx, study.id, "Somebody")
    noise = np.random.default_rng(0).random((2, 8), np.float32)
    with tracking.running(study, "analyze"):
        vectors.StudyCache(study).save(
            keyword_recipe(study.settings), dict(zip("ab", noise, strict=True))
        )
    return study


@pytest.fixture(scope="module")
def exported(original):
    path = original.db.home / "s.hallu"
    transfer.export(original, path, vectors=True)
    return path


@pytest.fixture
def bundle(exported, tmp_path, monkeypatch):
    shutil.copy(exported, tmp_path / "demo.hallu")
    monkeypatch.setattr(paths, "DATA_FOLDER", tmp_path)


def contents(study):
    """The tables in which the study has rows, without its id and name."""
    with study.db.read() as tx:
        tables = {
            name: tx.arrow(f"FROM {name} WHERE study_id = ?", study.id).to_pylist()
            for name in study_tables(tx)
        }
    return {
        name: [row | {"study_id": None, "name": None} for row in rows]
        for name, rows in tables.items()
        if rows
    }


def names(db):
    with db.read() as tx:
        return [study.name for study in studies.all_studies(db, tx)]


def rewritten(path, change):
    with zipfile.ZipFile(path) as bundle:
        members = {name: bundle.read(name) for name in bundle.namelist()}
    change(members)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as bundle:
        for name, data in members.items():
            bundle.writestr(name, data)
    return out.getvalue()


def with_manifest(**changes):
    def change(members):
        members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | changes)

    return change


def with_values(table, **values):
    def change(members):
        rows = pq.read_table(io.BytesIO(members[f"{table}.parquet"])).to_pylist()
        pq.write_table(pa.Table.from_pylist([row | values for row in rows]), out := io.BytesIO())
        members[f"{table}.parquet"] = out.getvalue()

    return change


def test_an_export_comes_back_exactly_and_only_once(original, exported, db):
    ingest.import_frame(db, "other", pd.DataFrame({"response": ["z"]}))
    assert ingest.import_file(db, "copy", exported).added == 3
    assert ingest.import_file(db, "copy", exported).added == 0
    copy, expected = studies.get(db, "copy"), contents(original)
    del expected["jobs"]
    assert contents(copy) == expected
    with db.read() as tx:
        assert results.states(tx, copy.id) == {"fit": "current"}
    with pytest.raises(HalluError, match="new name"):
        ingest.import_file(db, "other", exported)


def test_vectors_are_exported_only_on_request(original, db, tmp_path):
    transfer.export(original, tmp_path / "light")
    ingest.import_file(db, "copy", tmp_path / "light")
    assert contents(original).keys() - contents(studies.get(db, "copy")) == {"embeddings", "jobs"}


def test_an_export_cannot_replace_the_workspace_or_leave_a_part(original, tmp_path):
    with pytest.raises(HalluError, match="own file"):
        transfer.export(original, original.db.path)
    (tmp_path / "folder").mkdir()
    with pytest.raises(HalluError, match="Cannot write"):
        transfer.export(original, tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


BAD_EXPORTS = {
    "newer": (with_manifest(format=schema.FORMAT + 1), "Upgrade hallu"),
    "escaping path": (lambda members: members.update({"../escaped": b"x"}), "exactly the tables"),
    "foreign table": (with_manifest(tables={"meta": 1}), "exactly the tables"),
    "lost table": (lambda members: members.pop("labels.parquet"), "exactly the tables"),
    "not Parquet": (lambda members: members.update({"labels.parquet": b"x"}), "damaged"),
    "unknown column": (with_values("labels", **{'x"; --': 1}), "damaged"),
    "label": (with_values("labels", label=7), "not 0 or 1"),
    "numbering": (with_values("responses", response_id=0), "numbered"),
    "extra": (with_values("responses", extra="[1]"), "malformed"),
    "settings": (with_values("studies", settings='{"seed": "x"}'), "settings"),
    "unknown setting": (with_values("studies", settings='{"code": 1}'), "damaged"),
    "long response": (with_values("responses", response="x" * 100_001), "limit is 100,000"),
    "long context": (with_values("responses", context="x" * 1_000_001), "limit is 1,000,000"),
    "plan": (with_values("studies", plan="{}"), "plan"),
}


@pytest.mark.parametrize("fault", BAD_EXPORTS)
def test_a_bad_export_is_refused_and_the_workspace_untouched(original, exported, tmp_path, fault):
    change, message = BAD_EXPORTS[fault]
    (tmp_path / "bad").write_bytes(rewritten(exported, change))
    before = original.db.path.read_bytes()
    with pytest.raises(HalluError, match=message):
        ingest.import_file(original.db, "bad", tmp_path / "bad")
    assert original.db.path.read_bytes() == before


@pytest.mark.parametrize(
    ("table", "column", "size"),
    [("responses", "response", 2_100_000), ("labels", "origin", 900_000)],
)
def test_a_small_export_of_a_vast_table_is_refused_before_it_is_decoded(
    exported, db, tmp_path, table, column, size
):
    def inflate(members):
        repeated = pa.DictionaryArray.from_arrays(np.zeros(2000, np.int32), ["x" * size])
        out = io.BytesIO()
        pq.write_table(pa.table({column: repeated}), out, compression="zstd", store_schema=False)
        members[f"{table}.parquet"] = out.getvalue()
        counts = json.loads(members["manifest.json"])["tables"]
        with_manifest(tables=counts | {table: 2000})(members)

    (tmp_path / "vast").write_bytes(rewritten(exported, inflate))
    assert (tmp_path / "vast").stat().st_size < 50_000
    pool = pa.default_memory_pool()
    peak_before = pool.max_memory()
    with pytest.raises(HalluError, match="limit is") as refusal:
        ingest.import_file(db, "vast", tmp_path / "vast")
    assert "damaged" not in str(refusal.value)
    assert pool.max_memory() <= max(peak_before, 400_000_000)


def test_a_cut_or_flipped_export_is_refused(original, exported, tmp_path):
    whole = exported.read_bytes()
    at = whole.index(b"PAR1") + 5
    for data in (whole[:-100], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(HalluError, match="not an exported study"):
            ingest.import_file(original.db, "bad", tmp_path / "bad")


def test_exports_and_workspaces_go_through_the_same_migration(exported, db, monkeypatch):
    ingest.import_file(db, "before", exported)
    step = (
        "ALTER TABLE responses ADD COLUMN size INTEGER; UPDATE responses SET size = len(response)"
    )
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, step))
    monkeypatch.setattr(schema, "FORMAT", schema.FORMAT + 1)
    ingest.import_file(Database(db.home), "after", exported)
    with db.read() as tx:
        assert tx.value("SELECT list(size) FROM responses") == [3, 1, 1] * 2
    monkeypatch.undo()
    before = db.path.read_bytes()
    with pytest.raises(HalluError, match="Upgrade hallu"):
        Database(db.home)
    assert db.path.read_bytes() == before


def test_a_bundled_study_is_added_once_and_restored_only_on_request(bundle, db):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(transfer.add_bundled, [db] * 3))
    assert names(db) == ["demo"]
    upkeep.rename(studies.get(db, "demo"), "mine")
    transfer.add_bundled(db)
    assert names(db) == ["mine"]
    transfer.restore_bundled(db, "demo")
    assert names(db) == ["mine", "demo"]


@pytest.mark.parametrize("changed", [False, True])
def test_an_upgrade_refreshes_a_bundled_study_unless_the_user_changed_it(
    bundle, db, tmp_path, changed
):
    transfer.add_bundled(db)
    study = studies.get(db, "demo")
    if changed:
        with db.write() as tx:
            responses.relabel(tx, study.id, {1: 1}, "dashboard")
    before = contents(study)
    ingest.import_frame(db, "edition 2", pd.DataFrame({"response": ["new"]}))
    edition = studies.get(db, "edition 2")
    transfer.export(edition, tmp_path / "demo.hallu")
    with tracking.running(study, "fit"):
        transfer.add_bundled(db)
    assert contents(study)["responses"] == before["responses"]
    transfer.add_bundled(db)
    assert contents(study)["responses"] == (before if changed else contents(edition))["responses"]
    stored = db.path.read_bytes()
    transfer.add_bundled(db)
    assert db.path.read_bytes() == stored


def test_a_users_study_keeps_a_bundled_name(bundle, db):
    ingest.import_frame(db, "demo", pd.DataFrame({"response": ["z"]}))
    transfer.add_bundled(db)
    with pytest.raises(HalluError, match="already exists"):
        transfer.restore_bundled(db, "demo")
    assert len(contents(studies.get(db, "demo"))["responses"]) == 1


def test_a_clone_has_the_users_data_and_no_results(exported, db):
    ingest.import_file(db, "s", exported)
    study = studies.get(db, "s")
    copy = upkeep.clone(study, "german", Settings(stemmer="german"))
    source, copied = contents(study), contents(copy)
    assert (copy.settings.stemmer, copy.credit) == ("german", "Somebody")
    del copied["studies"]
    assert copied == {name: source[name] for name in ("responses", "labels")}


def test_a_study_with_a_running_job_stays(exported, db):
    ingest.import_file(db, "s", exported)
    study = studies.get(db, "s")
    with tracking.running(study, "analyze"):
        with pytest.raises(HalluError, match="job is running"):
            upkeep.delete(study)
        with pytest.raises(HalluError, match="job is running"):
            upkeep.rename(study, "t")


def test_deleting_and_compacting_give_space_back_and_keep_the_rest(exported, db):
    for name in ("kept", "large"):
        ingest.import_file(db, name, exported)
    kept, large = studies.get(db, "kept"), studies.get(db, "large")
    noise = np.random.default_rng(0).random((1, 1_000_000), np.float32)
    vectors.StudyCache(large).save(keyword_recipe(large.settings), {"a": noise[0]})
    expected = contents(kept)
    upkeep.delete(large)
    size = db.path.stat().st_size
    assert upkeep.compact(db) == size - db.path.stat().st_size > 1_000_000
    assert (contents(kept), contents(large)) == (expected, {})
    assert upkeep.clone(kept, "next").id > large.id
