"""Whole studies in and out: exports, and the studies that come with hallu.

Every command starts with `add_bundled`, so Arrow is imported only when there is work for it.
"""

from __future__ import annotations

from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING

from hallu import paths
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.store import meta, studies
from hallu.store.database import Database, Transaction
from hallu.store.studies import StudyRecord

if TYPE_CHECKING:
    from hallu.store.archive import Archive

SUFFIX = ".hallu"
# A zip file ends with the checksum of each of its members.
DIRECTORY_BYTES = 8192


def export(study: StudyRecord, path: Path, *, vectors: bool = False) -> None:
    """Write the study to one file; with `vectors`, its embeddings and distances too."""
    from hallu.store import archive

    target, database = path.resolve(), study.db.path.resolve()
    if target.parent == database.parent and target.name.startswith(database.name):
        raise HalluError(f"{path} is the workspace's own file. Choose another, such as x{SUFFIX}.")
    archive.write(study, path, vectors=vectors)


def export_bytes(study: StudyRecord, *, vectors: bool = False) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"study{SUFFIX}"
        export(study, path, vectors=vectors)
        return path.read_bytes()


def read_export(file: Path | IO[bytes], what: str) -> Archive:
    from hallu.generation.plan import Plan
    from hallu.store import archive

    found = archive.read(file, what)
    try:
        if found.plan is not None:
            Plan.from_json(found.plan)
    except (HalluError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise archive.refusal(what, ValueError("its generation plan is malformed")) from error
    return found


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(paths.DATA_FOLDER.glob(f"*{SUFFIX}"))}


def add_bundled(db: Database) -> None:
    """Offer each bundled study once, and give a new edition to a copy that is still as it came."""
    if db.read_only:
        return
    with db.read() as tx:
        due = {name: path for name, path in bundled().items() if _is_due(db, tx, name, path)}
    for name, path in due.items():
        from hallu.store import archive

        found = read_export(path, path.name)
        with db.write() as tx:
            # Another process may have got here first.
            if not _is_due(db, tx, name, path):
                continue
            study = studies.find(db, tx, name)
            if name in meta.bundled_added(tx):
                assert study is not None
                archive.replace(tx, study, found)
                _note_contents(tx, study, path)
            else:
                meta.note_bundled(tx, name)
                # A user's study of that name stays.
                if study is None:
                    _note_contents(tx, archive.store(db, tx, name, found), path)


def restore_bundled(db: Database, name: str, new_name: str | None = None) -> StudyRecord:
    """Add a fresh copy of a bundled study, under its own name unless `new_name` is given."""
    from hallu.store import archive

    path = bundled().get(name)
    if path is None:
        raise HalluError(
            f"{name!r} is not a bundled study. Use one of: {', '.join(bundled()) or 'none'}."
        )
    found = read_export(path, path.name)
    target = new_name or name
    with db.write() as tx:
        if studies.find(db, tx, target):
            raise HalluError(
                f"A study named {target!r} already exists. Rename or delete it first, "
                "or restore under another name (--as)."
            )
        study = archive.store(db, tx, target, found)
        if target == name:
            _note_contents(tx, study, path)
    return study


def _is_due(db: Database, tx: Transaction, name: str, path: Path) -> bool:
    if name not in meta.bundled_added(tx):
        return True
    known = meta.facts(tx)
    if known.get(f"edition {name}") == _edition(path):
        return False
    study = studies.find(db, tx, name)
    if study is None or studies.contents(tx, study.id) != known.get(f"contents {name}"):
        return False
    job = tracking.latest(study, tx)
    return not (job and job.active)


def _note_contents(tx: Transaction, study: StudyRecord, path: Path) -> None:
    meta.put(tx, f"edition {study.name}", _edition(path))
    meta.put(tx, f"contents {study.name}", studies.contents(tx, study.id))


def _edition(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - DIRECTORY_BYTES))
        return sha256(file.read()).hexdigest()
