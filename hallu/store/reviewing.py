"""Labels set one at a time. Nothing is overwritten: undoing adds a version too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hallu.store.database import Transaction, now

if TYPE_CHECKING:
    import pandas as pd


def queue_state(tx: Transaction, study_id: int) -> pd.DataFrame:
    """What the queue's order depends on, without any text. Row i has response id i."""
    return tx.frame(
        "SELECT label::DOUBLE AS label, coalesce(label_drawn, '') AS drawn, score, "
        "coalesce(label_origin = 'dashboard', false) AS reviewed, response = '' AS blank "
        "FROM labelled_responses LEFT JOIN scores USING (study_id, response_id) "
        "WHERE study_id = ? ORDER BY response_id",
        study_id,
    )


def set_label(
    tx: Transaction, study_id: int, response_id: int, label: int, drawn: str | None
) -> bool:
    """False if there is no such response. A replaced label's way of being drawn carries over."""
    for replaces, was_drawn in tx.rows(
        "SELECT label IS NOT NULL, label_drawn FROM labelled_responses "
        "WHERE study_id = ? AND response_id = ?",
        *(study_id, response_id),
    ):
        _add(tx, study_id, response_id, label, "dashboard", was_drawn if replaces else drawn)
        return True
    return False


def undo(tx: Transaction, study_id: int) -> int | None:
    """Put back what the latest standing dashboard label replaced, and return its response's id."""
    for response_id, version in tx.rows(
        "SELECT response_id, version FROM labels WHERE study_id = ? "
        "QUALIFY version = max(version) OVER (PARTITION BY response_id) AND origin = 'dashboard' "
        "ORDER BY set_at DESC LIMIT 1",
        study_id,
    ):
        earlier = tx.rows(
            "SELECT label, origin, drawn FROM labels WHERE study_id = ? AND response_id = ? "
            "AND version < ? AND origin <> 'dashboard' ORDER BY version DESC LIMIT 1",
            *(study_id, response_id, version),
        )
        _add(tx, study_id, response_id, *(earlier[0] if earlier else (None, "undone", None)))
        return int(response_id)
    return None


def _add(
    tx: Transaction,
    study_id: int,
    response_id: int,
    label: int | None,
    origin: str,
    drawn: str | None,
) -> None:
    tx.run(
        "INSERT INTO labels SELECT $1, $2, coalesce(max(version) + 1, 0), $3, $4, $5, $6 "
        "FROM labels WHERE study_id = $1 AND response_id = $2",
        *(study_id, response_id, label, origin, drawn, now()),
    )
