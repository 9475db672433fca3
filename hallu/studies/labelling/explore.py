"""Reading a scored study from every side. Pages call these, so nothing here loads a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hallu.store import results, scores
from hallu.store.studies import StudyRecord

SHOWN = {
    "All": "Every response.",
    "Errors": "The score points the other way than the label.",
    "Disagreements": "Two of the combined score, consistency and grounding point different ways.",
    "Unlabelled": "Responses without a label.",
}


@dataclass(frozen=True)
class Detail:
    """One response's columns, with None for what it lacks, and the responses nearest to it."""

    fields: dict[str, Any]
    nearest: pd.DataFrame


def filtered(rows: pd.DataFrame, search: str, shown: str) -> pd.DataFrame:
    """`search` is plain text, looked for in the question and the response, in any case."""
    if search.strip():
        has = [
            rows[name].astype("str").str.contains(search.strip(), case=False, regex=False, na=False)
            for name in ("question", "response")
        ]
        rows = rows.take(np.flatnonzero(has[0] | has[1]))
    if shown == "Errors":
        wrong = (rows["score"] > 0).ne(rows["label"] == 1).to_numpy(bool, na_value=False)
        return rows.take(np.flatnonzero(wrong))
    if shown == "Disagreements":
        says = rows[["score", "consistency", "grounding"]].to_numpy(float, na_value=np.nan)
        return rows.take(np.flatnonzero((says > 0).any(axis=1) & (says <= 0).any(axis=1)))
    return rows[rows["label"].isna()] if shown == "Unlabelled" else rows


def imported_columns(study: StudyRecord) -> list[str]:
    with study.db.read() as tx:
        return scores.extra_names(tx, study.id)


def imported_column(study: StudyRecord, name: str) -> pd.Series:
    with study.db.read() as tx:
        return scores.extra_values(tx, study.id, name)


def detail(study: StudyRecord, response_id: int) -> Detail:
    with study.db.read() as tx:
        row = scores.details(tx, study.id, [response_id]).iloc[0]
        fields = {str(k): None if np.ndim(v) == 0 and pd.isna(v) else v for k, v in row.items()}
        nearest = [] if fields["nearest"] is None else fields["nearest"].tolist()
        others = scores.details(tx, study.id, nearest)
    return Detail(fields, others[["response", "label", "score", "question"]])


def questions(study: StudyRecord) -> pd.DataFrame:
    """The hardest first: by the detector's errors where there are labels, then by risk."""
    with study.db.read() as tx:
        table = scores.by_question(tx, study.id)
        tightness = results.part(tx, study.id, "scores", "tightness") or {}
    columns = ["tightness", "tightness_genuine", "tightness_hallucinated"]
    tight = pd.DataFrame(tightness.values(), list(tightness), columns, dtype=float)
    return table.join(tight, on="question") if len(tight) else table


def separating_keywords(study: StudyRecord) -> pd.DataFrame:
    with study.db.read() as tx:
        found = results.part(tx, study.id, "scores", "keywords") or []
    return pd.DataFrame(found, columns=["keyword", "genuine", "hallucinated", "z"])
