"""Start a command as a detached process, so that it outlives the page that asked for it."""

import os
import subprocess
import sys
import time
from typing import Any

from filelock import FileLock

from hallu import paths
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.store.jobs import Job
from hallu.store.studies import StudyRecord


def launch(study: StudyRecord, command: str, *arguments: str) -> None:
    """Run `hallu <command> <study> <arguments>`, and return once it shows as the study's job.

    Asking for the job that is already starting or running, as a double click does, starts nothing.
    """
    with FileLock(study.db.home / f"job-{study.id}.launch.lock"):
        before = _latest(study)
        if before and before.active:
            if (before.state, before.command, *before.arguments) == (
                "running",
                command,
                *arguments,
            ):
                return
            raise HalluError(
                f"A job is already running on {study.name!r}. Wait for it, or cancel it."
            )
        log_path = study.db.home / f"job-{study.id}.log"
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                python_module("hallu", command, study.name, *arguments),
                env=child_environment() | {"HALLU_HOME": str(study.db.home)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                **_detached(),
            )
        while process.poll() is None and not _has_begun(study, before):
            time.sleep(0.2)
        if process.returncode and not _has_begun(study, before):
            raise HalluError(log_path.read_text("utf-8", errors="replace").strip())


def python_module(name: str, *arguments: str) -> list[str]:
    """The working folder is kept, as model folders may be relative, but never imported from."""
    return [sys.executable, "-P", "-m", name, *arguments]


def child_environment() -> dict[str, str]:
    # A checkout need not be installed.
    folders = (str(paths.PACKAGE_FOLDER.parent), os.environ.get("PYTHONPATH"))
    import_path = os.pathsep.join(filter(None, folders))
    return os.environ | {"PYTHONPATH": import_path, "PYTHONIOENCODING": "utf-8"}


def _detached() -> dict[str, Any]:
    if sys.platform == "win32":
        # A hidden console of its own: Ctrl+C in the dashboard's, or closing it, leaves the job be.
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def _has_begun(study: StudyRecord, before: Job | None) -> bool:
    """Not by its state: a killed job reads as running from when the next one takes the lock."""
    job = _latest(study)
    return job is not None and (before is None or job.updated_at != before.updated_at)


def _latest(study: StudyRecord) -> Job | None:
    with study.db.read() as tx:
        return tracking.latest(study, tx)
