"""Start a command as a detached process, so that it outlives the page that asked for it."""

import os
import subprocess
import sys
import time

from hallu import paths
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.store.jobs import Job
from hallu.store.studies import StudyRecord


def launch(study: StudyRecord, command: str, *arguments: str) -> None:
    """Run `hallu <command> <study> <arguments>`, and return once it shows as the study's job."""
    before = _latest(study)
    if before and before.active:
        raise HalluError(f"A job is already running on {study.name!r}. Wait for it, or cancel it.")
    # A checkout need not be installed. The working folder stays, as model folders may be relative.
    folders = (str(paths.PACKAGE_FOLDER.parent), os.environ.get("PYTHONPATH"))
    import_path = os.pathsep.join(filter(None, folders))
    log_path = study.db.home / f"job-{study.id}.log"
    with log_path.open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "hallu", command, study.name, *arguments],
            env=os.environ | {"HALLU_HOME": str(study.db.home), "PYTHONPATH": import_path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
        )
    while process.poll() is None and _latest(study) == before:
        time.sleep(0.2)
    if process.returncode and _latest(study) == before:
        raise HalluError(log_path.read_text(errors="replace").strip())


def _latest(study: StudyRecord) -> Job | None:
    with study.db.read() as tx:
        return tracking.latest(study, tx)
