"""What a rate needs of a study's scores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hallu.store import results
from hallu.store.database import Transaction

if TYPE_CHECKING:
    import pandas as pd


def probabilities_of(tx: Transaction, study_id: int) -> pd.Series:
    """By response id. Scores that may be spoiled count as none."""
    query = "SELECT response_id, probability FROM scores WHERE study_id = ? AND ?"
    usable = "scores" not in results.spoiled_kinds(tx, study_id)
    return tx.frame(query, study_id, usable).set_index("response_id")["probability"]
