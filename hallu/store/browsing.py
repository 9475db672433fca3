"""Reads of a study's responses together with their labels and scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hallu.store.database import Transaction

if TYPE_CHECKING:
    import pandas as pd

COMPARED_RESPONSES = 1000

_SCORED = (
    "labelled_responses r LEFT JOIN scores s USING (study_id, response_id) WHERE study_id = $1"
)


def ranked(tx: Transaction, study_id: int) -> pd.DataFrame:
    """Every response, the riskiest first and those without a score last."""
    rows = tx.arrow(
        "SELECT row_number() OVER (ORDER BY score DESC NULLS LAST, response_id) AS rank, "
        "response_id, verdict, score, probability, question, response, label, model, reason, "
        "array_to_string(spans ->> '$[*].text', ' | ') AS doubted, label_origin, label_drawn, "
        f"x, y, scorers, extra FROM {_SCORED} ORDER BY rank",
        study_id,
    )
    frame: pd.DataFrame = rows.to_pandas()
    return frame.astype({"label": "Int8", "score": "Float64", "probability": "Float64"})


def evidence(tx: Transaction, study_id: int) -> pd.DataFrame:
    """The long columns that `ranked` leaves out, by response id."""
    query = f"SELECT response_id, spans, reference, context FROM {_SCORED}"
    frame: pd.DataFrame = tx.arrow(query, study_id).to_pandas()
    return frame.set_index("response_id")


def verdicts(tx: Transaction, study_id: int) -> dict[str | None, int]:
    return dict(tx.rows(f"SELECT verdict, count(*) FROM {_SCORED} GROUP BY verdict", study_id))


def details(tx: Transaction, study_id: int, ids: Sequence[int]) -> pd.DataFrame:
    """Every column of a few responses, in the order asked for."""
    rows = tx.arrow(
        f"SELECT * FROM {_SCORED} AND list_contains($2::INTEGER[], response_id) "
        "ORDER BY list_position($2::INTEGER[], response_id)",
        study_id,
        list(ids),
    )
    frame: pd.DataFrame = rows.to_pandas()
    return frame.astype({"label": "Int8"})


def by_question(tx: Transaction, study_id: int) -> pd.DataFrame:
    return tx.frame(
        "SELECT question, count(*) AS responses, count(label) AS labels, "
        "avg(label) AS hallucinated_share, avg(score) AS score, "
        "avg(((score > 0) <> (label = 1))::INTEGER) AS error_share "
        f"FROM {_SCORED} AND question IS NOT NULL GROUP BY question "
        "ORDER BY error_share DESC NULLS LAST, score DESC NULLS LAST, question",
        study_id,
    )


def other_responses(tx: Transaction, study_id: int, response_id: int, count: int) -> list[int]:
    """The ids of distinct other responses to the same question and source."""
    rows = tx.rows(
        "SELECT min(other.response_id) FROM responses own JOIN responses other "
        "ON other.study_id = own.study_id AND other.question = own.question "
        "AND other.context IS NOT DISTINCT FROM own.context AND other.response <> own.response "
        "WHERE own.study_id = ? AND own.response_id = ? GROUP BY other.response ORDER BY 1 LIMIT ?",
        *(study_id, response_id, count),
    )
    return [other for (other,) in rows]


def copies(tx: Transaction, study_id: int) -> list[int]:
    """The other studies that begin with the same responses, as a clone and its original do."""
    rows = tx.rows(
        "SELECT other.study_id FROM responses own JOIN responses other USING (response_id) "
        "WHERE own.study_id = $1 AND other.study_id <> $1 AND response_id < $2 "
        "GROUP BY ALL HAVING bool_and(own.response = other.response) ORDER BY 1",
        *(study_id, COMPARED_RESPONSES),
    )
    return [other for (other,) in rows]


def tested(tx: Transaction, study_id: int, r: int, n: int, p: float) -> pd.DataFrame:
    """A cell's test responses: `label`, `margin`, `topic`, and whether the cell is `right`."""
    return tx.frame(
        "SELECT label, margin, coalesce(question, response) AS topic, "
        '(margin > 0) = (label = 1) AS "right" '
        "FROM predictions JOIN responses USING (study_id, response_id) "
        "WHERE study_id = ? AND r = ? AND n = ? AND p = ? ORDER BY response_id",
        *(study_id, r, n, p),
    )
