"""Responses and their labels: the user's data. Both tables only ever grow."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from hallu.corpus import contexts
from hallu.store import logprobs
from hallu.store.database import Transaction, now

if TYPE_CHECKING:
    import pandas as pd

LabelOrigin = Literal["imported", "model identity", "reference match", "dashboard"]
ROWS_INSERTED_AT_ONCE = 10_000


def append(
    tx: Transaction, study_id: int, rows: pd.DataFrame, *, source: str, label_origin: LabelOrigin
) -> None:
    """Add rows in order. They have `label`, and columns of the `responses` table.

    A row's own `label_origin`, if it has one, stands in place of the argument. An optional
    `logprobs` column holds each row's `TokenLogprobs`, or None.
    """
    first_id = tx.value("SELECT count(*) FROM responses WHERE study_id = ?", study_id)
    rows = rows.assign(response_id=range(first_id, first_id + len(rows)))
    origins = (
        rows.pop("label_origin").fillna(label_origin) if "label_origin" in rows else label_origin
    )
    if "logprobs" in rows:
        found = rows.pop("logprobs").set_axis(rows["response_id"]).dropna()
        logprobs.save(tx, study_id, dict(zip(found.index, found, strict=True)))
    if "passages" in rows:
        rows["passage_lengths"] = [_lengths(passages) for passages in rows.pop("passages")]
    # DuckDB copies what it is handed, so it gets a part at a time.
    for start in range(0, len(rows), ROWS_INSERTED_AT_ONCE):
        part = rows.iloc[start : start + ROWS_INSERTED_AT_ONCE]
        tx.insert("responses", study_id, part.drop(columns="label").assign(source=source))
    labels = rows[["response_id", "label"]].assign(version=0, origin=origins, set_at=now())
    tx.insert("labels", study_id, labels[rows["label"].notna()])


def relabel(
    tx: Transaction, study_id: int, labels: Mapping[int, int | None], origin: LabelOrigin
) -> None:
    """Add a version to the label history of each response id."""
    tx.run(
        "INSERT INTO labels (study_id, response_id, version, label, origin, set_at) "
        "SELECT $1, response_id, coalesce(last + 1, 0), label, $4, $5 "
        "FROM (SELECT unnest($2::INTEGER[]) AS response_id, unnest($3::TINYINT[]) AS label) "
        "LEFT JOIN (SELECT response_id, max(version) AS last FROM labels WHERE study_id = $1 "
        "GROUP BY response_id) USING (response_id)",
        *(study_id, list(labels), list(labels.values()), origin, now()),
    )


def load(tx: Transaction, study_id: int) -> pd.DataFrame:
    """Every response with its current label, in order: row i has `response_id` i.

    `context` is one text, and `passages` is the same as a tuple of passages.
    """
    import pandas as pd

    rows = tx.frame(
        "SELECT * EXCLUDE (study_id) FROM labelled_responses WHERE study_id = ? "
        "ORDER BY response_id",
        study_id,
    )
    texts = ["question", "model", "reference", "context", "extra", "generation", "label_origin"]
    rows = rows.astype({"label": "Int8", "label_drawn": "str"} | dict.fromkeys(texts, "str"))
    stored = zip(rows["context"].tolist(), rows.pop("passage_lengths").tolist(), strict=True)
    passages = pd.Series([stored_passages(*each) for each in stored], rows.index, object)
    return rows.assign(passages=passages)


def _lengths(passages: Sequence[str]) -> str | None:
    return json.dumps([len(passage) for passage in passages]) if passages else None


def stored_passages(context: str | None, lengths: str | None) -> tuple[str, ...]:
    """A row's passages, from its `context` and `passage_lengths`. Either may be null."""
    if not isinstance(context, str):
        return ()
    if not isinstance(lengths, str):
        return contexts.passages_of(context)
    passages, start = [], 0
    for length in json.loads(lengths):
        passages.append(context[start : start + length])
        start += length + len(contexts.SEPARATOR)
    return tuple(passages)


def extras(tx: Transaction, study_id: int, response_ids: Sequence[int]) -> pd.Series:
    """The user's own columns as JSON objects, by response id."""
    rows = tx.frame(
        "SELECT response_id, extra FROM responses WHERE study_id = ? "
        "AND response_id IN (SELECT unnest(?::JSON::INTEGER[]))",
        *(study_id, json.dumps(list(response_ids))),
    )
    return rows.set_index("response_id")["extra"].astype("str")


def count_from(tx: Transaction, study_id: int, source: str) -> int:
    query = "SELECT count(*) FROM responses WHERE study_id = ? AND source = ?"
    return int(tx.value(query, study_id, source))


def latest(tx: Transaction, study_id: int, count: int) -> pd.DataFrame:
    return tx.frame(
        "SELECT model, question, response FROM responses WHERE study_id = ? "
        "ORDER BY response_id DESC LIMIT ?",
        study_id,
        count,
    )
