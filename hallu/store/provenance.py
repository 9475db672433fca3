"""What a reader needs to repeat a study's generation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hallu.store.database import Transaction

if TYPE_CHECKING:
    import pandas as pd


def writers(tx: Transaction, study_id: int) -> pd.DataFrame:
    return tx.frame(
        "SELECT model, generation ->> 'revision' AS revision, generation ->> 'weights' AS weights, "
        "coalesce(generation ->> 'device', generation ->> 'server') AS ran_on, "
        "count(*) AS responses FROM responses WHERE study_id = ? "
        "GROUP BY ALL ORDER BY min(response_id)",
        study_id,
    )


def label_origins(tx: Transaction, study_id: int) -> list[tuple[str, int]]:
    rows = tx.rows(
        "SELECT label_origin, count(*) FROM labelled_responses "
        "WHERE study_id = ? AND label IS NOT NULL GROUP BY ALL ORDER BY 2 DESC",
        study_id,
    )
    return [(origin, count) for origin, count in rows]


def sampling(tx: Transaction, study_id: int) -> pd.DataFrame:
    """The settings that applied to each model's responses. One that a server refused is null."""
    return tx.frame(
        "SELECT model, (generation ->> 'max_new_tokens')::INTEGER AS max_new_tokens, "
        "(generation ->> 'temperature')::DOUBLE AS temperature, "
        "(generation ->> 'top_p')::DOUBLE AS top_p, "
        # Format 1 recorded the plan's top_k even where it was not sent.
        "if((generation ->> 'top_k_sent') = 'false', NULL, generation ->> 'top_k')::INTEGER "
        "AS top_k, count(*) AS responses FROM responses "
        "WHERE study_id = ? AND generation IS NOT NULL GROUP BY ALL ORDER BY min(response_id)",
        study_id,
    )
