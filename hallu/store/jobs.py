"""Each study's latest job."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from hallu.store.database import Transaction, now

State = Literal["running", "cancelling", "cancelled", "failed", "done", "interrupted"]


@dataclass(frozen=True)
class Job:
    """`hallu <command> <study> <arguments>` runs it again, which resumes it."""

    command: str
    arguments: list[str]
    state: State
    stage: str | None
    done: int
    total: int
    rate: float | None
    message: str | None
    updated_at: datetime

    @property
    def active(self) -> bool:
        return self.state in ("running", "cancelling")

    @property
    def seconds_left(self) -> float | None:
        """For the current stage."""
        return (self.total - self.done) / self.rate if self.rate else None


def begin(tx: Transaction, study_id: int, command: str, arguments: Sequence[str]) -> None:
    tx.run("DELETE FROM jobs WHERE study_id = ?", study_id)
    tx.run(
        "INSERT INTO jobs VALUES (?, ?, ?, 'running', NULL, 0, 0, NULL, NULL, ?)",
        study_id,
        command,
        list(arguments),
        now(),
    )


def advance(
    tx: Transaction, study_id: int, stage: str, done: int, total: int, rate: float | None
) -> None:
    tx.run(
        "UPDATE jobs SET stage = ?, done = ?, total = ?, rate = ?, updated_at = ? "
        "WHERE study_id = ?",
        *(stage, done, total, rate, now(), study_id),
    )


def set_state(tx: Transaction, study_id: int, state: State, message: str | None = None) -> None:
    tx.run(
        "UPDATE jobs SET state = ?, message = ?, updated_at = ? WHERE study_id = ?",
        *(state, message, now(), study_id),
    )


def load(tx: Transaction, study_id: int) -> Job | None:
    rows = tx.rows(f"SELECT * EXCLUDE (study_id) FROM jobs WHERE study_id = {study_id:d}")
    return Job(*rows[0]) if rows else None
