"""The list of studies."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from hallu.errors import HalluError
from hallu.settings import Settings
from hallu.store.database import Database, Transaction, now

MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class StudyRecord:
    """A study's row, with the database that it lives in. Ids are never reused."""

    db: Database
    id: int
    name: str
    settings: Settings
    plan: dict[str, Any] | None = field(hash=False)
    credit: str | None = None


def all_studies(db: Database, tx: Transaction) -> list[StudyRecord]:
    rows = tx.rows("SELECT study_id, name, settings, plan, credit FROM studies ORDER BY study_id")
    return [
        StudyRecord(
            db, id_, name, Settings(**json.loads(settings)), plan and json.loads(plan), credit
        )
        for id_, name, settings, plan, credit in rows
    ]


def find(db: Database, tx: Transaction, name: str) -> StudyRecord | None:
    return next((study for study in all_studies(db, tx) if study.name == name), None)


def get(db: Database, name: str) -> StudyRecord:
    with db.read() as tx:
        by_name = {study.name: study for study in all_studies(db, tx)}
    if name not in by_name:
        raise HalluError(
            f"There is no study named {name!r}. "
            f"This workspace has: {', '.join(by_name) or 'none'}. "
            "Create one with `hallu import`, `hallu dataset` or `hallu generate`."
        )
    return by_name[name]


def create(db: Database, tx: Transaction, name: str, settings: Settings) -> StudyRecord:
    _require_free_name(tx, name)
    study_id = tx.value(
        "INSERT INTO studies (name, created_at, settings) VALUES (?, ?, ?) RETURNING study_id",
        name,
        now(),
        json.dumps(asdict(settings)),
    )
    return StudyRecord(db, study_id, name, settings, None, None)


def find_or_create(
    db: Database, tx: Transaction, name: str, settings: Settings | None
) -> StudyRecord:
    """The study of that name. `settings`, when given, must be those that it already has."""
    study = find(db, tx, name)
    if study is None:
        return create(db, tx, name, settings or Settings())
    if settings is not None:
        require_same(name, asdict(study.settings), asdict(settings))
    return study


def require_same(name: str, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Refuse to mix settings in one study, naming those that differ."""
    differences = [
        f"other {key}"
        if isinstance(value, list | tuple)
        else f"{key} {stored[key]!r}, not {value!r}"
        for key, value in wanted.items()
        if stored[key] != value
    ]
    if differences:
        raise HalluError(
            f"The study {name!r} already exists with other settings: {'; '.join(differences)}. "
            "Choose another name, or leave these settings out to continue the study."
        )


def set_plan(tx: Transaction, study_id: int, plan: dict[str, Any]) -> None:
    tx.run("UPDATE studies SET plan = ? WHERE study_id = ?", json.dumps(plan), study_id)


def set_credit(tx: Transaction, study_id: int, credit: str) -> None:
    tx.run("UPDATE studies SET credit = ? WHERE study_id = ?", credit, study_id)


def rename(tx: Transaction, study_id: int, name: str) -> None:
    _require_free_name(tx, name)
    tx.run("UPDATE studies SET name = ? WHERE study_id = ?", name, study_id)


def contents(tx: Transaction, study_id: int) -> str:
    """Differs after anything that the user gives a study, whose rows are only ever added to."""
    # The id is inlined because a first bound parameter makes DuckDB import pandas.
    counts = ", ".join(
        f"(SELECT count(*) FROM {table} WHERE study_id = {study_id:d})"
        for table in ("responses", "labels", "grid_additions")
    )
    found: str = tx.value(
        f"SELECT concat_ws(' ', created_at, md5(plan::VARCHAR), {counts}) FROM studies "
        f"WHERE study_id = {study_id:d}"
    )
    return found


def require_present(tx: Transaction, study: StudyRecord) -> None:
    """A record can outlive its study, in another tab or process."""
    if not tx.value(f"SELECT count(*) FROM studies WHERE study_id = {study.id:d}"):
        raise HalluError(f"The study {study.name!r} has been deleted. Choose another.")


def _require_free_name(tx: Transaction, name: str) -> None:
    readable = name.isprintable() and name == name.strip() and not name.startswith("-")
    if not readable or not 0 < len(name) <= MAX_NAME_LENGTH:
        raise HalluError(
            f"{name[:MAX_NAME_LENGTH]!r} cannot name a study. Use 1 to {MAX_NAME_LENGTH} printable "
            "characters, with no dash in front and no space at either end."
        )
    if name == "none":
        raise HalluError("The name 'none' is kept for checking without a study. Choose another.")
    if tx.value("SELECT count(*) FROM studies WHERE name = ?", name):
        raise HalluError(f"A study named {name!r} already exists. Choose another name.")
