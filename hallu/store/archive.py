"""A study as one file: a zip of Parquet tables and a manifest.

An archive is data from a stranger. Nothing is unpacked to disk, and no name or SQL is taken from
it: its rows are loaded into hallu's own schema in memory, checked, and only then stored.
"""

import json
import os
import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import IO, Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from hallu import files, progress
from hallu.errors import HalluError
from hallu.settings import Settings
from hallu.store import results, schema, studies, unpacking, upkeep
from hallu.store.database import CONFIG, Database, Transaction
from hallu.store.studies import StudyRecord

MANIFEST = "manifest.json"
KIND = "hallu study"
VECTOR_TABLES = frozenset({"embeddings", "entailments", "distances"})
MAX_MANIFEST_BYTES = 100_000

# What the rest of hallu relies on and column types cannot say, each with a query for breaches.
_RULES = {
    "it is not exactly one study": "SELECT count(*) <> 1 FROM studies",
    "its responses are not numbered from 0": (
        "SELECT count(DISTINCT response_id) <> count(*) OR min(response_id) <> 0 "
        "OR max(response_id) <> count(*) - 1 FROM responses"
    ),
    "a response has an unknown split or malformed details": (
        "SELECT count(*) FROM responses WHERE split NOT IN ('train', 'test') "
        "OR json_type(extra) <> 'OBJECT' OR json_type(generation) <> 'OBJECT'"
    ),
    "a label is not 0 or 1, or belongs to no response": (
        "SELECT count(*) FROM labels WHERE label NOT IN (0, 1) "
        "OR response_id NOT IN (SELECT response_id FROM responses)"
    ),
    "a response's token probabilities do not fit its text": (
        "SELECT count(*) FROM token_logprobs t LEFT JOIN responses r USING (response_id) "
        "WHERE len(lengths) <> len(logprobs) OR list_min(lengths) < 0 "
        "OR list_sum(lengths) IS DISTINCT FROM length(r.response)"
    ),
    "a result is malformed": "SELECT count(*) FROM results WHERE json_type(body) <> 'OBJECT'",
}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, pa.ArrowException, duckdb.Error, OSError, EOFError),
    *(ValueError, KeyError, TypeError, AttributeError, RuntimeError),
)


@dataclass(frozen=True)
class Archive:
    """A checked study in the current format. Its tables have no `study_id`."""

    name: str
    settings: Settings
    plan: dict[str, Any] | None
    tables: dict[str, pa.Table]


def write(study: StudyRecord, path: Path, *, vectors: bool) -> None:
    with study.db.read() as tx:
        studies.require_present(tx, study)
        tables = _tables(tx, study.id, frozenset() if vectors else VECTOR_TABLES)
    manifest = {
        "kind": KIND,
        "format": schema.FORMAT,
        "tables": {name: len(table) for name, table in tables.items()},
    }
    with (
        files.writing(path, "an exported study", is_archive) as file,
        zipfile.ZipFile(file, "w") as bundle,
    ):
        # ZipInfo's fixed date gives the same bytes for the same study.
        bundle.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, indent=2))
        for name, table in tables.items():
            with bundle.open(f"{name}.parquet", "w", force_zip64=True) as member:
                pq.write_table(table, member, compression="zstd", compression_level=9)


def is_archive(file: Path | IO[bytes]) -> bool:
    """Told by the name of the first member, so that an export that was cut short still counts."""
    if isinstance(file, Path):
        if not (file.is_file() and os.access(file, os.R_OK)):
            return False
        with file.open("rb") as opened:
            return is_archive(opened)
    file.seek(0)
    start = file.read(64)
    if not start.startswith(b"PK"):
        return False
    try:
        return start[30:].startswith(MANIFEST.encode()) or (
            MANIFEST in zipfile.ZipFile(file).namelist()
        )
    except _DAMAGE:
        return False


def read(file: Path | IO[bytes], what: str) -> Archive:
    """Check an archive and bring it to the current format, without touching any workspace."""
    config = CONFIG | {"memory_limit": f"{unpacking.MAX_UNPACKED_BYTES}B", "temp_directory": ""}
    try:
        with zipfile.ZipFile(file) as bundle, duckdb.connect(config=config) as scratch:
            with bundle.open(MANIFEST) as member:
                manifest = json.loads(member.read(MAX_MANIFEST_BYTES))
            found = manifest["format"]
            if manifest["kind"] != KIND or type(found) is not int or found < 1:
                raise ValueError("its manifest is not a study's")
            schema.refuse_newer(found, what)
            tx = Transaction(scratch)
            for script in schema.MIGRATIONS[:found]:
                tx.run(script)
            _load(tx, bundle, manifest["tables"], what)
            for script in schema.MIGRATIONS[found:]:
                tx.run(script)
            return _checked(tx)
    except _DAMAGE as error:
        raise refusal(what, error) from error


def refusal(what: str, cause: Exception) -> HalluError:
    reason = str(cause).partition("\n")[0][:200]
    return HalluError(
        f"{what} is damaged, or is not an exported study: {reason}. "
        "Nothing was imported. Export the study again."
    )


def store(db: Database, tx: Transaction, name: str, archive: Archive) -> StudyRecord:
    """Add the archive as a new study."""
    study = studies.create(db, tx, name, archive.settings)
    replace(tx, study, archive)
    if name in results.spoiled_studies(tx):
        progress.warn(results.spoiled_notice([name]))
    return studies.find(db, tx, name) or study


def replace(tx: Transaction, study: StudyRecord, archive: Archive) -> None:
    """Put the archive in place of all that the study holds. It keeps its id and name."""
    upkeep.delete(tx, study.id)
    for table, rows in archive.tables.items():
        if table == "studies":
            rows = rows.drop_columns("name").append_column("name", [[study.name]])
        tx.insert(table, study.id, rows)


def _tables(tx: Transaction, study_id: int, left_out: frozenset[str]) -> dict[str, pa.Table]:
    return {
        table: tx.arrow(f"SELECT * EXCLUDE (study_id) FROM {table} WHERE study_id = ?", study_id)
        for table in upkeep.study_tables(tx)
        if table != "jobs" and table not in left_out
    }


def _load(tx: Transaction, bundle: zipfile.ZipFile, row_counts: dict[str, int], what: str) -> None:
    tables = [name for name in upkeep.study_tables(tx) if name in row_counts and name != "jobs"]
    expected = [MANIFEST, *(f"{name}.parquet" for name in tables)]
    if sorted(bundle.namelist()) != sorted(expected) or len(tables) != len(row_counts):
        raise ValueError("it does not hold exactly the tables of a study")
    for name, batch in unpacking.batches(bundle, row_counts, what):
        tx.insert(name, 0, pa.Table.from_batches([batch]))


def _checked(tx: Transaction) -> Archive:
    for breach, query in _RULES.items():
        if tx.value(query):
            raise ValueError(breach)
    [(name, settings_text, plan_text)] = tx.rows("SELECT name, settings, plan FROM studies")
    # Every command reads every study's settings, so one bad row would spoil the workspace.
    settings = Settings(**json.loads(settings_text))
    if any(type(getattr(settings, f.name)) is not type(f.default) for f in fields(Settings)):
        raise ValueError("its settings are malformed")
    plan = None if plan_text is None else json.loads(plan_text)
    return Archive(name, settings, plan, _tables(tx, 0, frozenset()))
