"""The workspace, and reads from it that are remembered until anything is written to it."""

import time
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import streamlit as st

from hallu import paths, progress
from hallu.store.database import Database
from hallu.store.studies import StudyRecord
from hallu.studies import repair
from hallu.studies.intake.transfer import add_bundled
from hallu.studies.status import Status, all_statuses

R = TypeVar("R")
Arguments = TypeVarTuple("Arguments")

MAX_ENTRIES = 256
# On a file system that keeps whole seconds, two writes this close can share a time stamp.
COARSEST_STAMP_SECONDS = 2


def database() -> Database:
    return _open(paths.default_home())


def statuses() -> list[Status]:
    """Where every study stands now."""
    db = database()
    memory = _memory(db)
    found: list[Status] | None = memory.get("statuses")
    # A job can die without writing anything, so one that looks active is asked about afresh.
    if found is None or any(status.job and status.job.active for status in found):
        repair.announce(db)
        found = memory["statuses"] = all_statuses(db)
    return found


def cached(
    read: Callable[[StudyRecord, *Arguments], R], study: StudyRecord, *arguments: *Arguments
) -> R:
    """`read(study, *arguments)`, shared between tabs: never change what it returns.

    `read` is a function of an imported module, and the arguments are hashable. Its warnings are
    repeated each time.
    """
    memory = _memory(study.db)
    key = (read, study.id, arguments)
    known: tuple[R, list[str]] | None = memory.get(key)
    if known:
        result, warnings = known
        for warning in warnings:
            progress.warn(warning)
        return result
    warnings = []
    with progress.listen(on_warning=warnings.append):
        result = read(study, *arguments)
    if len(memory) >= MAX_ENTRIES:
        memory.clear()
    memory[key] = result, warnings
    return result


@st.cache_resource(show_spinner="Opening the workspace", validate=lambda db: db.path.exists())
def _open(home: Path) -> Database:
    db = Database(home.expanduser().resolve())
    add_bundled(db)
    return db


def _memory(db: Database) -> dict[Hashable, Any]:
    """What was read since the last write by any process."""
    stamps = []
    for path in (db.path, db.path.with_name(f"{db.path.name}.wal")):
        try:
            stamps.append(path.stat().st_mtime_ns)
        except FileNotFoundError:
            stamps.append(0)
    newest = max(stamps)
    if newest % 10**9 == 0 and time.time() - newest / 1e9 < COARSEST_STAMP_SECONDS:
        return {}
    return _memory_at(str(db.path), *stamps)


@st.cache_resource(max_entries=1, show_spinner=False)
def _memory_at(path: str, file_stamp: int, log_stamp: int) -> dict[Hashable, Any]:
    return {}
