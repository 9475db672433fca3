"""Rename, copy and delete studies, and reclaim their space."""

from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.paper import cleaning
from hallu.settings import Settings
from hallu.store import studies, upkeep
from hallu.store.database import Database, Transaction
from hallu.store.studies import StudyRecord


def rename(study: StudyRecord, new_name: str) -> StudyRecord:
    with study.db.write() as tx:
        _require_idle(study, tx)
        studies.rename(tx, study.id, new_name)
    return studies.get(study.db, new_name)


def delete(study: StudyRecord) -> None:
    """Remove the study for good. The file keeps its size until `compact`."""
    with study.db.write() as tx:
        _require_idle(study, tx)
        upkeep.delete(tx, study.id)
    (study.db.home / f"job-{study.id}.log").unlink(missing_ok=True)


def clone(study: StudyRecord, new_name: str, settings: Settings | None = None) -> StudyRecord:
    """A study with the same responses, splits, label history and plan, and no results yet."""
    cleaning.validate(settings or study.settings)
    with study.db.write() as tx:
        studies.require_present(tx, study)
        copy = studies.create(study.db, tx, new_name, settings or study.settings)
        upkeep.copy_responses(tx, study.id, copy.id)
    return studies.get(study.db, new_name)


def compact(db: Database) -> int:
    """Shrink the workspace's file, and return the bytes reclaimed."""
    return upkeep.compact(db)


def _require_idle(study: StudyRecord, tx: Transaction) -> None:
    studies.require_present(tx, study)
    if (job := tracking.latest(study, tx)) and job.active:
        raise HalluError(f"A job is running on {study.name!r}. Wait for it, or cancel it first.")
