"""Whole studies in and out: exports, and the studies that come with hallu.

Every command starts with `add_bundled`, so Arrow is imported only when there is work for it.
"""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING

from hallu import paths
from hallu.errors import HalluError
from hallu.store import meta, studies
from hallu.store.database import Database
from hallu.store.studies import StudyRecord

if TYPE_CHECKING:
    from hallu.store.archive import Archive

SUFFIX = ".hallu"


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
    """Offer each bundled study to the workspace once. A user's study of that name stays."""
    with db.read() as tx:
        offered = meta.bundled_added(tx)
    for name, path in bundled().items():
        if name not in offered:
            _add_once(db, name, path)


def restore_bundled(db: Database, name: str, new_name: str | None = None) -> StudyRecord:
    """Add a fresh copy of a bundled study, under its own name unless `new_name` is given."""
    from hallu.store import archive

    available = bundled()
    if name not in available:
        raise HalluError(
            f"{name!r} is not a bundled study. Use one of: {', '.join(available) or 'none'}."
        )
    found = read_export(available[name], available[name].name)
    target = new_name or name
    with db.write() as tx:
        if studies.find(db, tx, target):
            raise HalluError(
                f"A study named {target!r} already exists. Rename or delete it first, "
                "or restore under another name with --as."
            )
        return archive.store(db, tx, target, found)


def _add_once(db: Database, name: str, path: Path) -> None:
    from hallu.store import archive

    found = read_export(path, path.name)
    with db.write() as tx:
        # Another process may have got here first.
        if name not in meta.bundled_added(tx):
            meta.note_bundled(tx, name)
            if not studies.find(db, tx, name):
                archive.store(db, tx, name, found)
