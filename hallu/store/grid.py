"""The paper's grid: distances, densities, cells and predictions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hallu.store import results
from hallu.store.database import Database, Transaction

if TYPE_CHECKING:
    import pandas as pd

_TABLES = ("distances", "densities", "cells", "predictions")
_IN_CELL = "study_id = ? AND r = ? AND n = ? AND p = ?"


class CellKey(NamedTuple):
    r: int
    n: int
    p: float


class Density(NamedTuple):
    """A class's KDE, and the training responses that a response is scored against."""

    bandwidth: float
    points: NDArray[np.float32]
    weights: NDArray[np.float32]
    response_ids: NDArray[Any]


def file_stamp(db: Database) -> tuple[object, ...]:
    """Changes with every commit, and costs none of the time of a connection."""
    stamps: list[object] = [db.path]
    for path in (db.path, db.path.with_name(f"{db.path.name}.wal")):
        with suppress(OSError):
            status = path.stat()
            stamps.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return tuple(stamps)


def labelled_responses(tx: Transaction, study_id: int) -> pd.DataFrame:
    return tx.frame(
        "SELECT response_id, question, response, split, label FROM labelled_responses "
        "WHERE study_id = ? AND label IS NOT NULL ORDER BY response_id",
        study_id,
    )


def add_to_axes(tx: Transaction, study_id: int, rs: Iterable[int], ps: Iterable[float]) -> None:
    known_rs, known_ps = additions(tx, study_id)
    for r in sorted(set(rs).difference(known_rs)):
        tx.run("INSERT INTO grid_additions VALUES (?, ?, NULL)", study_id, r)
    for p in sorted(set(ps).difference(known_ps)):
        tx.run("INSERT INTO grid_additions VALUES (?, NULL, ?)", study_id, p)


def additions(tx: Transaction, study_id: int) -> tuple[list[int], list[float]]:
    """The values of r and of p that the user added, ascending."""
    rows = tx.rows("SELECT r, p FROM grid_additions WHERE study_id = ? ORDER BY r, p", study_id)
    return [r for r, _ in rows if r is not None], [p for _, p in rows if p is not None]


def discard(tx: Transaction, study_id: int) -> None:
    results.discard(tx, study_id, "grid")
    for table in _TABLES:
        tx.run(f"DELETE FROM {table} WHERE study_id = ?", study_id)


def finished_cells(tx: Transaction, study_id: int, fingerprint: str) -> set[CellKey]:
    """The cells that were computed from the data with this fingerprint."""
    query = "SELECT r, n, p FROM cells WHERE study_id = ? AND fingerprint = ?"
    return {CellKey(*row) for row in tx.rows(query, study_id, fingerprint)}


def measured(tx: Transaction, study_id: int) -> set[tuple[int, float]]:
    """Each (n, p) whose distances are stored."""
    return set(tx.rows("SELECT DISTINCT n, p FROM distances WHERE study_id = ?", study_id))


def triangle_rows(
    n: int, p: float, label: int, block: int, response_ids: NDArray[Any], triangle: NDArray[Any]
) -> pa.Table:
    """A block's lower triangle as rows of `distances`, without a copy."""
    places = np.arange(len(response_ids) + 1, dtype=np.int32)
    to_earlier = pa.ListArray.from_arrays(places * (places - 1) // 2, triangle)
    constants = {"n": n, "p": p, "label": label, "block": block}
    return pa.table(
        {name: np.full(len(response_ids), value) for name, value in constants.items()}
        | {"place": places[:-1], "response_id": response_ids, "to_earlier": to_earlier}
    )


def replace_distances(
    tx: Transaction, study_id: int, triangles: Mapping[tuple[int, float], Sequence[pa.Table]]
) -> None:
    """Store the `triangle_rows` of each (n, p), in place of any before."""
    for n, p in measured(tx, study_id) & triangles.keys():
        tx.run("DELETE FROM distances WHERE study_id = ? AND n = ? AND p = ?", study_id, n, p)
    if parts := [part for parts in triangles.values() for part in parts]:
        tx.insert("distances", study_id, pa.concat_tables(parts))


def prediction_rows(
    key: CellKey, response_ids: NDArray[Any], labels: NDArray[Any], margins: NDArray[Any]
) -> pa.Table:
    return pa.table(
        {name: np.full(len(margins), value) for name, value in key._asdict().items()}
        | {"response_id": response_ids, "label": labels, "margin": margins}
    )


def save_cells(
    tx: Transaction,
    study_id: int,
    cells: Sequence[dict[str, Any]],
    densities: Sequence[dict[str, Any]],
    predictions: Sequence[pa.Table],
) -> None:
    for table, rows in (("cells", cells), ("densities", densities)):
        if rows:
            tx.insert(table, study_id, pa.Table.from_pylist(list(rows)))
    if predictions:
        tx.insert("predictions", study_id, pa.concat_tables(predictions))


def cells(tx: Transaction, study_id: int) -> pd.DataFrame:
    return tx.frame(
        "SELECT * EXCLUDE (study_id, fingerprint) FROM cells WHERE study_id = ? ORDER BY r, n, p",
        study_id,
    )


def chosen_cell(tx: Transaction, study_id: int) -> CellKey | None:
    """The cell of the "selection" result."""
    rows = tx.rows(
        "SELECT body.r::INTEGER, body.n::INTEGER, body.p::DOUBLE FROM results "
        "WHERE study_id = ? AND kind = 'selection'",
        study_id,
    )
    return CellKey(*rows[0]) if rows else None


def accuracy(tx: Transaction, study_id: int, key: CellKey) -> float | None:
    found: float | None = tx.value(f"SELECT accuracy FROM cells WHERE {_IN_CELL}", study_id, *key)
    return found


def trained_cells(tx: Transaction, study_id: int) -> list[CellKey]:
    """The cells that have densities."""
    query = "SELECT DISTINCT r, n, p FROM densities WHERE study_id = ? ORDER BY ALL"
    return [CellKey(*row) for row in tx.rows(query, study_id)]


def densities(tx: Transaction, study_id: int, key: CellKey) -> list[Density]:
    """Both classes' by label, or none if the cell's distances are constant."""
    rows = tx.arrow(
        f"SELECT {', '.join(Density._fields)} FROM densities WHERE {_IN_CELL} ORDER BY label",
        study_id,
        *key,
    )
    return [
        Density(bandwidth.as_py(), *(items.values.to_numpy() for items in lists))
        for bandwidth, *lists in zip(*rows.columns, strict=True)
    ]


def response_texts(tx: Transaction, study_id: int, response_ids: NDArray[Any]) -> list[str]:
    """In the order of the ids."""
    wanted = pa.table({"response_id": response_ids, "place": np.arange(len(response_ids))})
    with tx.attached("wanted", wanted):
        rows = tx.arrow(
            "SELECT response FROM responses JOIN wanted USING (response_id) WHERE study_id = ? "
            "ORDER BY place",
            study_id,
        )
    texts: list[str] = rows["response"].to_pylist()
    return texts


def predictions(tx: Transaction, study_id: int) -> pd.DataFrame:
    return tx.frame(
        "SELECT r, n, p, response_id, label, margin FROM predictions WHERE study_id = ?", study_id
    )


def mistakes(tx: Transaction, study_id: int, key: CellKey, limit: int | None) -> pd.DataFrame:
    return tx.frame(
        "SELECT response_id, question, response, model, label, "
        "  if(margin > 0, 'hallucinated', 'genuine') AS verdict, margin "
        "FROM predictions JOIN responses USING (study_id, response_id) "
        f"WHERE {_IN_CELL} AND (margin > 0) != (label = 1) "
        "ORDER BY abs(margin) DESC, response_id LIMIT ?",
        study_id,
        *key,
        limit,
    )


def tested_responses(tx: Transaction, study_id: int, per_class: int) -> pd.DataFrame:
    """A fixed draw from the responses that the grid tested, the classes taking turns."""
    return tx.frame(
        "SELECT response_id, question, response, model, label FROM ("
        "  SELECT *, row_number() OVER (PARTITION BY label ORDER BY md5(response_id::VARCHAR)) turn"
        "  FROM (SELECT DISTINCT study_id, response_id, label FROM predictions WHERE study_id = ?)"
        ") JOIN responses USING (study_id, response_id) WHERE turn <= ? ORDER BY turn, label DESC",
        study_id,
        per_class,
    )
