"""What a rate needs of a study's scores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hallu.store import results
from hallu.store.database import Transaction

if TYPE_CHECKING:
    import pandas as pd


def scored(tx: Transaction, study_id: int) -> pd.DataFrame:
    """By response id, its `probability`, and whether a scorer that reads claims `found_claims`.

    It was judged `by_samples` if it had those, and no source or reference.
    Scores that may be spoiled count as none.
    """
    rows = tx.frame(
        "SELECT response_id, probability, "
        "list_has_any(json_keys(scorers), ['grounding', 'consistency']) AS found_claims, "
        "json_exists(scorers, 'consistency') AND NOT json_exists(scorers, 'grounding') "
        "AS by_samples "
        "FROM scores WHERE study_id = ? AND ?",
        *(study_id, "scores" not in results.spoiled_kinds(tx, study_id)),
    )
    return rows.set_index("response_id")
