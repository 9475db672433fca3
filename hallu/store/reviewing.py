"""Labels set one at a time. Nothing is overwritten: undoing adds a version too."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from hallu.store.database import Transaction, now

if TYPE_CHECKING:
    import pandas as pd

_STANDING = (
    "FROM labels WHERE study_id = $1 QUALIFY version = max(version) OVER (PARTITION BY response_id)"
)


class Label(NamedTuple):
    label: int | None
    origin: str | None
    drawn: str | None


def queue_state(tx: Transaction, study_id: int) -> pd.DataFrame:
    """What the queue's order depends on, without any text. Row i has response id i."""
    return tx.frame(
        "SELECT label::DOUBLE AS label, coalesce(label_drawn, '') AS drawn, score, "
        "coalesce(label_origin = 'dashboard' AND label IS NOT NULL, false) AS reviewed, "
        "response = '' AS blank "
        "FROM labelled_responses LEFT JOIN scores USING (study_id, response_id) "
        "WHERE study_id = ? ORDER BY response_id",
        study_id,
    )


def current(tx: Transaction, study_id: int, response_id: int) -> Label | None:
    """None if there is no such response."""
    rows = tx.rows(
        "SELECT label, label_origin, label_drawn FROM labelled_responses "
        "WHERE study_id = ? AND response_id = ?",
        *(study_id, response_id),
    )
    return Label(*rows[0]) if rows else None


def add(
    tx: Transaction, study_id: int, response_id: int, label: Label, set_at: datetime | None = None
) -> None:
    tx.run(
        "INSERT INTO labels SELECT $1, $2, coalesce(max(version) + 1, 0), $3, $4, $5, $6 "
        "FROM labels WHERE study_id = $1 AND response_id = $2",
        *(study_id, response_id, *label, set_at or now()),
    )


def count_as_random(tx: Transaction, study_id: int, response_ids: list[int]) -> None:
    tx.run(
        "INSERT INTO labels SELECT * REPLACE (version + 1 AS version, 'random' AS drawn) "
        f"FROM ({_STANDING}) WHERE list_contains($2::INTEGER[], response_id)",
        *(study_id, response_ids),
    )


def set_here(tx: Transaction, study_id: int) -> list[int]:
    """The responses whose standing label was set or removed one at a time, the latest first."""
    query = f"SELECT response_id FROM ({_STANDING}) WHERE origin = 'dashboard' ORDER BY set_at DESC"
    return [response_id for (response_id,) in tx.rows(query, study_id)]


def undo(tx: Transaction, study_id: int, response_id: int) -> None:
    """Put back what the response's standing label replaced.

    A label that is put back keeps its time, by which a second undo finds what it replaced in turn.
    """
    history = tx.rows(
        "SELECT set_at, label, origin, drawn FROM labels WHERE study_id = ? AND response_id = ? "
        "ORDER BY version",
        *(study_id, response_id),
    )
    first_set = next(at for at, row in enumerate(history) if row[:3] == history[-1][:3])
    set_at, *earlier = history[first_set - 1] if first_set else (None, None, "undone", None)
    add(tx, study_id, response_id, Label(*earlier), set_at)
