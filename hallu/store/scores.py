"""Each response's risk, its keywords, its nearest responses and its place on the map."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from hallu.store.database import Transaction
from hallu.store.results import Kind

if TYPE_CHECKING:
    import pandas as pd

_SCORED = (
    "labelled_responses r LEFT JOIN scores s USING (study_id, response_id) WHERE study_id = $1"
)


def replace(tx: Transaction, study_id: int, rows: pd.DataFrame) -> None:
    tx.run("DELETE FROM scores WHERE study_id = ?", study_id)
    tx.insert("scores", study_id, rows)


def outdate_borrowers(tx: Transaction, fit_id: str | None) -> None:
    """Mark as out of date the scores that other studies got from a fit that has been replaced."""
    tx.run(
        "UPDATE results SET fingerprint = '' WHERE kind = 'scores' AND (body ->> 'fit_id') = ? "
        "AND (body ->> 'own_detector') = 'false'",
        fit_id,
    )


def scorer_versions(tx: Transaction, study_id: int) -> dict[Kind, dict[str, int] | None]:
    """What each of the study's fit, scores and audit recorded of the scorers that made it."""
    rows = tx.rows(
        f"SELECT kind, body -> 'scorers' FROM results WHERE study_id = {study_id:d} "
        "AND kind IN ('fit', 'scores', 'audit')"
    )
    return {kind: json.loads(versions or "null") for kind, versions in rows}


def ranked(tx: Transaction, study_id: int) -> pd.DataFrame:
    """Every response, the riskiest first and those without a score last."""
    rows = tx.arrow(
        "SELECT row_number() OVER (ORDER BY score DESC NULLS LAST, response_id) AS rank, "
        "response_id, verdict, score, probability, question, response, label, model, reason, "
        f"(scorers ->> 'consistency')::DOUBLE AS consistency, "
        f"(scorers ->> 'grounding')::DOUBLE AS grounding, label_drawn, x, y FROM {_SCORED} ORDER BY rank",
        study_id,
    )
    frame: pd.DataFrame = rows.to_pandas()
    return frame.astype({"label": "Int8", "score": "Float64", "probability": "Float64"})


def places(tx: Transaction, study_id: int) -> pd.DataFrame:
    query = "SELECT response_id, x, y FROM scores WHERE study_id = ? ORDER BY response_id"
    return tx.frame(query, study_id)


def details(tx: Transaction, study_id: int, ids: list[int]) -> pd.DataFrame:
    """Every column of a few responses, in the order asked for."""
    rows = tx.arrow(
        "SELECT *, (scorers ->> 'consistency')::DOUBLE AS consistency, (scorers ->> 'grounding')::DOUBLE AS grounding "
        f"FROM {_SCORED} AND list_contains($2::INTEGER[], response_id) "
        "ORDER BY list_position($2::INTEGER[], response_id)",
        study_id,
        ids,
    )
    frame: pd.DataFrame = rows.to_pandas()
    return frame


def extra_names(tx: Transaction, study_id: int) -> list[str]:
    query = "SELECT DISTINCT unnest(json_keys(extra)) FROM responses WHERE study_id = ? ORDER BY 1"
    return [name for (name,) in tx.rows(query, study_id)]


def extra_values(tx: Transaction, study_id: int, name: str) -> pd.Series:
    """An imported column, by response id."""
    pointer = "/" + name.replace("~", "~0").replace("/", "~1")
    query = (
        "SELECT json_extract_string(extra, ?) AS value FROM responses WHERE study_id = ? "
        "ORDER BY response_id"
    )
    return tx.frame(query, pointer, study_id)["value"].astype("str")


def by_question(tx: Transaction, study_id: int) -> pd.DataFrame:
    return tx.frame(
        "SELECT question, count(*) AS responses, avg(label) AS hallucinated_share, "
        "avg(score) AS score, avg(((score > 0) <> (label = 1))::INTEGER) AS error_share "
        f"FROM {_SCORED} AND question IS NOT NULL GROUP BY question "
        "ORDER BY error_share DESC NULLS LAST, score DESC NULLS LAST, question",
        study_id,
    )


def labels_by_model(tx: Transaction, study_id: int) -> pd.DataFrame:
    """`given` labels came with the responses; `drawn` ones were drawn at random from the rest."""
    return tx.frame(
        "SELECT model, count(*) AS responses, "
        "count(label) FILTER (label_drawn IS NULL) AS given, "
        "count(*) FILTER (label_drawn IS NULL AND label = 1) AS given_hallucinated, "
        "count(label) FILTER (label_drawn = 'random') AS drawn, "
        "count(*) FILTER (label_drawn = 'random' AND label = 1) AS drawn_hallucinated "
        "FROM labelled_responses WHERE study_id = ? GROUP BY model ORDER BY model",
        study_id,
    )


def other_responses(tx: Transaction, study_id: int, response_id: int, count: int) -> list[str]:
    """Distinct other responses to the same question and source."""
    rows = tx.rows(
        "SELECT other.response FROM responses own JOIN responses other "
        "ON other.study_id = own.study_id AND other.question = own.question "
        "AND other.context IS NOT DISTINCT FROM own.context AND other.response <> own.response "
        "WHERE own.study_id = ? AND own.response_id = ? "
        "GROUP BY other.response ORDER BY min(other.response_id) LIMIT ?",
        *(study_id, response_id, count),
    )
    return [response for (response,) in rows]
