"""Reading a scored study from every side. Pages call these, so nothing here loads a model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hallu.detection.protocol import Span
from hallu.errors import HalluError
from hallu.store import browsing, responses, results
from hallu.store.studies import StudyRecord
from hallu.studies.intake import listing
from hallu.studies.labelling.triage import Ranking

SHOWN = {
    "All": "Every response.",
    "Doubted words": "Responses in which words are marked as unsupported or contradicted.",
    "Errors": "The score points the other way than the label.",
    "Disagreements": "Two of the score and the scorers point different ways.",
    "Unlabelled": "Responses without a label.",
    "Labelled here": "Responses whose label was set in the dashboard.",
}


@dataclass(frozen=True)
class Detail:
    """One response. `fields` are its stored columns, with None for what it lacks."""

    fields: dict[str, Any]
    passages: tuple[str, ...]
    spans: list[Span]
    scores: dict[str, float]
    own: dict[str, Any]

    @property
    def name(self) -> str:
        """By the user's own id where there is one."""
        column = listing.id_column(list(self.own))
        return (
            f"{column} {self.own[column]}" if column else f"response {self.fields['response_id']}"
        )

    @property
    def columns(self) -> list[tuple[str, str]]:
        """Its scores, its keywords and the user's own columns, as text."""
        fields = self.fields
        scores = {"score": fields["score"], **self.scores}
        found = [
            ("response_id", fields["response_id"]),
            ("model", fields["model"]),
            *self.own.items(),
            *((name, f"{score:.2f}") for name, score in scores.items() if score is not None),
            ("keywords", ", ".join(() if fields["keywords"] is None else fields["keywords"])),
            ("label origin", None if fields["label"] is None else fields["label_origin"]),
        ]
        return [
            (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            for name, value in found
            if value not in (None, "")
        ]


def details(study: StudyRecord, ids: Sequence[int]) -> list[Detail]:
    with study.db.read() as tx:
        rows = browsing.details(tx, study.id, ids)
    if len(rows) < len(set(ids)):
        raise HalluError(f"The study {study.name!r} no longer has this response.")
    found = []
    for row in rows.to_dict("records"):
        fields = {str(k): None if np.ndim(v) == 0 and pd.isna(v) else v for k, v in row.items()}
        own = json.loads(fields["extra"] or "{}")
        found.append(
            Detail(
                fields,
                responses.stored_passages(fields["context"], fields["passage_lengths"]),
                [Span(**span) for span in json.loads(fields["spans"] or "[]")],
                json.loads(fields["scorers"] or "{}"),
                {name: value for name, value in own.items() if value not in (None, "")},
            )
        )
    return found


def detail(study: StudyRecord, response_id: int) -> Detail:
    return details(study, [response_id])[0]


def filtered(ranking: Ranking, search: str, shown: str) -> pd.DataFrame:
    """`search` is plain text, sought in any case in the texts, ids and the user's columns."""
    rows = ranking.rows
    kept = np.ones(len(rows), bool)
    if search := search.strip():
        kept = (rows["response_id"].astype("str") == search).to_numpy(copy=True)
        for name in ("question", "response", "model", *ranking.own):
            has = rows[name].astype("str").str.contains(search, case=False, regex=False, na=False)
            kept |= has.to_numpy()
    if shown != "All":
        kept &= _is_shown(ranking, shown).to_numpy(bool, na_value=False)
    return rows[kept]


def _is_shown(ranking: Ranking, shown: str) -> pd.Series:
    rows = ranking.rows
    scores = rows[["score", *ranking.scorers]].astype(float)
    return {
        "Doubted words": rows["doubted"].str.len() > 0,
        "Errors": (rows["score"] > 0).ne(rows["label"] == 1),
        "Disagreements": (scores > 0).any(axis=1) & (scores <= 0).any(axis=1),
        "Unlabelled": rows["label"].isna(),
        "Labelled here": (rows["label_origin"] == "dashboard") & rows["label"].notna(),
    }[shown]


def questions(study: StudyRecord) -> pd.DataFrame:
    """The hardest first: by the detector's errors where there are labels, then by risk."""
    with study.db.read() as tx:
        table = browsing.by_question(tx, study.id)
        tightness = results.part(tx, study.id, "scores", "tightness") or {}
    columns = ["tightness", "tightness_genuine", "tightness_hallucinated"]
    tight = pd.DataFrame(tightness.values(), list(tightness), columns, dtype=float)
    return table.join(tight, on="question") if len(tight) else table


def separating_keywords(study: StudyRecord) -> pd.DataFrame:
    with study.db.read() as tx:
        found = results.part(tx, study.id, "scores", "keywords") or []
    return pd.DataFrame(found, columns=["keyword", "genuine", "hallucinated", "z"])
