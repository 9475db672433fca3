"""A study's stored comparison, as a table and in sentences. Loads no model."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from hallu.audit import methods
from hallu.audit.methods import METHODS
from hallu.detection.reader import NO_READER
from hallu.phrases import counted
from hallu.store import results
from hallu.store.studies import StudyRecord
from hallu.studies.status import status

COLUMNS = [
    *("method", "auroc", "auroc_low", "auroc_high", "accuracy", "seconds", "published"),
    *("kind", "needs", "scores", "responses", "missing"),
]


@dataclass(frozen=True)
class Comparison:
    """`findings` lead with what wins. `notes` say what was compared, and what limits it."""

    table: pd.DataFrame
    findings: list[str]
    notes: list[str]
    reader: str | None


def stored_comparison(study: StudyRecord) -> Comparison | None:
    with study.db.read() as tx:
        result = results.load(tx, study.id, "rivals")
    if result is None:
        return None
    body, rows = result.body, result.body["rows"]
    findings = (methods.winner_sentence(rows, body["measured"]), methods.paper_sentence(rows))
    notes = (*_notes(body), methods.tie_sentence(rows), methods.PUBLISHED_CAVEAT)
    return Comparison(
        _table(rows), [*filter(None, findings)], [*filter(None, notes)], body["reader"]
    )


def is_current(study: StudyRecord, reader: str | None, limit: int | None) -> bool:
    """Whether the stored comparison is up to date, and has any reader and limit that are given."""
    if status(study).state("rivals") != "current":
        return False
    with study.db.read() as tx:
        used, drawn = (results.part(tx, study.id, "rivals", key) for key in ("reader", "limit"))
    return reader in (None, used or NO_READER) and limit in (None, drawn)


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    described = [
        row | vars(method) | {"scores": "question" if method.per_question else "response"}
        for row in rows
        for method in [METHODS[row["method"]]]
    ]
    table = pd.DataFrame(described, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[1:7], "Float64"))
    return table.sort_values("auroc", ascending=False, kind="stable", ignore_index=True)


def _notes(body: dict[str, Any]) -> list[str]:
    compared = (
        f"{counted(body['responses'], 'response')} to {counted(body['questions'], 'question')}"
    )
    if body["responses"] < body["labelled"]:
        compared += f", a seeded sample of the {body['labelled']:,} that are labelled"
    notes = [f"Every method scored the same {compared}, in five folds of unseen questions."]
    if body["measured"] < body["responses"]:
        notes.append(f"The figures are of the {body['measured']:,} not picked as hard cases.")
    if body["identity"]:
        notes.append(
            "The labels only say which model wrote a text, so a method can win by recognising "
            "the model."
        )
    if body["reader"]:
        role = "a stand-in for the writer" if body["stand_in"] else "which wrote the responses"
        notes.append(f"The reader is {body['reader']}, {role}.")
    if body["writers_tokens"]:
        notes.append("Token probabilities are the writer's own.")
    notes.append(
        "The paper's method runs at the study's own cell, chosen once and not in each fold."
    )
    if body["references_withheld"]:
        notes.append("References are withheld, since the labels came from them.")
    return notes
