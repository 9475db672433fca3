"""Each response's risk, its keywords, its nearest responses and its place on the map."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from hallu.store.database import Transaction
from hallu.store.results import Kind

if TYPE_CHECKING:
    import pandas as pd


def replace(tx: Transaction, study_id: int, rows: pd.DataFrame) -> None:
    tx.run("DELETE FROM scores WHERE study_id = ?", study_id)
    tx.insert("scores", study_id, rows)


def outdate_borrowers(tx: Transaction, fit_id: str | None) -> None:
    """Mark as out of date the scores that other studies got from a fit that has been replaced."""
    tx.run(
        "UPDATE results SET fingerprint = '' WHERE kind = 'scores' AND (body ->> 'fit_id') = ? "
        "AND (body ->> 'own_detector') = 'false' AND fingerprint <> 'spoiled'",
        fit_id,
    )


def scorer_versions(tx: Transaction, study_id: int) -> dict[Kind, dict[str, int] | None]:
    """What each of the study's results recorded of the scorers that made it."""
    rows = tx.rows(
        f"SELECT kind, body -> 'scorers' FROM results WHERE study_id = {study_id:d} "
        "AND kind IN ('fit', 'scores', 'audit', 'rivals')"
    )
    return {kind: json.loads(versions or "null") for kind, versions in rows}


def places(tx: Transaction, study_id: int) -> pd.DataFrame:
    query = "SELECT response_id, x, y FROM scores WHERE study_id = ? ORDER BY response_id"
    return tx.frame(query, study_id)
