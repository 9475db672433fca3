"""Small results as JSON, each marked with the state of the data that it came from."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from hallu.store.database import Transaction, now

Kind = Literal["grid", "selection", "fit", "audit", "scores", "rivals"]
State = Literal["missing", "out of date", "current"]

# The paper's method never looks at an unlabelled response; the detectors use them as samples.
_FROM_LABELLED_ONLY = ("grid", "selection")
# The fingerprint that `migrations/2/repair.sql` leaves.
SPOILED = "spoiled"
WHY_SPOILED = "an earlier version of hallu could run a model without its tokenizer"


@dataclass(frozen=True)
class Result:
    body: dict[str, Any]
    fingerprint: str
    current: bool

    @property
    def spoiled(self) -> bool:
        """Perhaps wrong even for the data that it came from, so it is computed again before use."""
        return self.fingerprint == SPOILED


def fingerprint(tx: Transaction, study_id: int, kind: Kind) -> str:
    """A digest of what a result depends on. Take it in the transaction that reads the data.

    Responses never change, so their ids stand for them.
    """
    labelled, everything = _fingerprints(tx, study_id)
    return labelled if kind in _FROM_LABELLED_ONLY else everything


def save(tx: Transaction, study_id: int, kind: Kind, digest: str, body: dict[str, Any]) -> None:
    discard(tx, study_id, kind)
    document = json.dumps(body, allow_nan=False)
    tx.run("INSERT INTO results VALUES (?, ?, ?, ?, ?)", study_id, kind, digest, now(), document)


def discard(tx: Transaction, study_id: int, kind: Kind) -> None:
    tx.run("DELETE FROM results WHERE study_id = ? AND kind = ?", study_id, kind)


def outdate(tx: Transaction, study_id: int, kind: Kind) -> None:
    """Keep a result, but as out of date: something that it was computed from has changed."""
    if kind not in spoiled_kinds(tx, study_id):
        query = "UPDATE results SET fingerprint = '' WHERE study_id = ? AND kind = ?"
        tx.run(query, study_id, kind)


def load(tx: Transaction, study_id: int, kind: Kind) -> Result | None:
    query = "SELECT body, fingerprint FROM results WHERE study_id = ? AND kind = ?"
    for body, digest in tx.rows(query, study_id, kind):
        return Result(json.loads(body), digest, digest == fingerprint(tx, study_id, kind))
    return None


def part(tx: Transaction, study_id: int, kind: Kind, key: str) -> Any:
    """One key of a result's body, without parsing the rest in Python. None if there is none."""
    query = "SELECT json_extract(body, ?) FROM results WHERE study_id = ? AND kind = ?"
    return json.loads(tx.value(query, f"$.{key}", study_id, kind) or "null")


def computed_at(tx: Transaction, study_id: int, kind: Kind) -> datetime | None:
    query = "SELECT computed_at FROM results WHERE study_id = ? AND kind = ?"
    found: datetime | None = tx.value(query, study_id, kind)
    return found


def states(tx: Transaction, study_id: int) -> dict[Kind, State]:
    """The state of each result that the study has."""
    labelled, everything = _fingerprints(tx, study_id)
    stored = tx.rows(f"SELECT kind, fingerprint FROM results WHERE study_id = {study_id:d}")
    return {
        kind: "current"
        if digest == (labelled if kind in _FROM_LABELLED_ONLY else everything)
        else "out of date"
        for kind, digest in stored
    }


def spoiled_kinds(tx: Transaction, study_id: int) -> frozenset[Kind]:
    query = f"SELECT kind FROM results WHERE study_id = {study_id:d} AND fingerprint = '{SPOILED}'"
    return frozenset(kind for (kind,) in tx.rows(query))


def spoiled_studies(tx: Transaction) -> list[str]:
    rows = tx.rows(
        "SELECT name FROM studies WHERE study_id IN "
        f"(SELECT study_id FROM results WHERE fingerprint = '{SPOILED}') ORDER BY study_id"
    )
    return [name for (name,) in rows]


def spoiled_notice(names: list[str]) -> str:
    return (
        f"The results of {', '.join(map(repr, names))} are now out of date: {WHY_SPOILED}. "
        "Each is computed again when it is next needed. Responses and labels are untouched."
    )


def _fingerprints(tx: Transaction, study_id: int) -> tuple[str, str]:
    # The id is inlined because a first bound parameter makes DuckDB import pandas, which would
    # double the time of `hallu studies`.
    [(digest, count)] = tx.rows(
        "SELECT coalesce(bit_xor(md5_number_lower(response_id || ':' || label)), 0), count(*) "
        f"FROM labelled_responses WHERE study_id = {study_id:d}"
    )
    return f"{digest:x}", f"{digest:x}-{count}"
