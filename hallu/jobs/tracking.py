"""Record work as a job. A study runs one at a time; the lock that it holds shows it is alive."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from filelock import BaseFileLock, FileLock, Timeout

from hallu import progress
from hallu.errors import CancelledError, HalluError
from hallu.store import jobs
from hallu.store.database import Transaction
from hallu.store.jobs import Job
from hallu.store.studies import StudyRecord, require_present

SECONDS_BETWEEN_UPDATES = 2.0


@contextmanager
def running(study: StudyRecord, command: str, arguments: Sequence[str] = ()) -> Iterator[None]:
    """Run the enclosed work as the study's job, after any other has ended.

    Work that is enclosed twice, such as the analysis that follows generation, is one job.
    """
    study.db.require_writable()
    lock = _lock(study)
    if lock.is_locked:
        yield
        return
    try:
        # Not at once: someone asking whether a job is alive holds the lock for an instant.
        lock.acquire(timeout=0.5)
    except Timeout:
        progress.warn(f"Waiting for the job that is running on {study.name!r}.")
        lock.acquire()
    try:
        with study.db.write() as tx:
            require_present(tx, study)
            jobs.begin(tx, study.id, command, arguments)
        with _recording_outcome(study):
            yield
    finally:
        lock.release()


def latest(study: StudyRecord, tx: Transaction) -> Job | None:
    """The study's last job. One whose process has died reads as interrupted."""
    job = jobs.load(tx, study.id)
    if job and job.active and not _is_alive(study):
        return replace(job, state="interrupted")
    return job


def cancel(study: StudyRecord) -> None:
    """Ask the running job to stop at its next progress report."""
    with study.db.write() as tx:
        if (job := latest(study, tx)) and job.active:
            jobs.set_state(tx, study.id, "cancelling")


def _lock(study: StudyRecord) -> BaseFileLock:
    return FileLock(study.db.home / f"job-{study.id}.lock", is_singleton=True)


def _is_alive(study: StudyRecord) -> bool:
    if study.db.read_only:
        return False
    try:
        with FileLock(_lock(study).lock_file, blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def _recording_outcome(study: StudyRecord) -> Iterator[None]:
    warnings: list[str] = []

    def finish(state: jobs.State, message: str | None = None) -> None:
        # A full disk must not hide the error that it caused; the job then reads as interrupted.
        with suppress(HalluError), study.db.write() as tx:
            jobs.set_state(tx, study.id, state, message)

    try:
        with progress.listen(_ProgressRecorder(study), warnings.append):
            yield
    except (CancelledError, KeyboardInterrupt):
        finish("cancelled")
        raise
    except Exception as error:
        finish("failed", str(error) or repr(error))
        raise
    finish("done", "\n".join(dict.fromkeys(warnings)) or None)


class _ProgressRecorder:
    """Stores progress now and then, and raises once the user has cancelled."""

    def __init__(self, study: StudyRecord) -> None:
        self._study = study
        self._stage_start = ("", 0, 0.0)
        self._recorded_at = -SECONDS_BETWEEN_UPDATES
        self._rate: float | None = None
        self._done = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        clock = time.monotonic()
        known_stage, first_done, started_at = self._stage_start
        if stage != known_stage or done < self._done:
            self._stage_start, self._rate = (stage, done, clock), None
        elif done > self._done and clock > started_at:
            self._rate = (done - first_done) / (clock - started_at)
        self._done = done
        # A stage of unknown length reports only once, so it is never skipped.
        if total and clock - self._recorded_at < SECONDS_BETWEEN_UPDATES:
            return
        self._recorded_at = clock
        with self._study.db.write() as tx:
            jobs.advance(tx, self._study.id, stage, done, total, self._rate)
            job = jobs.load(tx, self._study.id)
        if job and job.state == "cancelling":
            raise CancelledError("Cancelled. What was finished is stored; run it again to resume.")
