"""The cache of model outputs, keyed by text and by the recipe (model and settings) used.

Each study owns its rows, so that deleting or exporting it takes exactly its own. What another
study has already computed is copied rather than computed again.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from hallu import progress
from hallu.arrays import Singles
from hallu.store.studies import StudyRecord

Table = Literal["embeddings", "entailments"]

TEXTS_PER_COMMIT = 512


def cached(
    study: StudyRecord,
    table: Table,
    recipe: str,
    texts: Sequence[str],
    compute: Callable[[Sequence[str]], Singles],
    *,
    stage: str,
) -> Singles:
    """One vector per text, shape (texts, width). `compute` sees each missing text once."""
    found = _load(study, table, recipe, texts)
    missing = in_working_order(set(texts) - found.keys())
    for batch in progress.in_batches(stage, missing, TEXTS_PER_COMMIT):
        computed = dict(zip(batch, compute(batch), strict=True))
        save(study, table, recipe, computed)
        found |= computed
    return np.stack([found[text] for text in texts]) if texts else np.empty((0, 0), np.float32)


def fill(
    study: StudyRecord,
    table: Table,
    recipe: str,
    texts: Iterable[str],
    compute: Callable[[Sequence[str]], Singles],
    *,
    stage: str,
) -> None:
    """Store what `cached` would, with only one batch of vectors in memory."""
    with study.db.read() as tx:
        query = f"SELECT text FROM {table} WHERE study_id = ? AND recipe = ?"
        owned = tx.arrow(query, study.id, recipe)["text"].to_pylist()
    missing = in_working_order(set(texts).difference(owned))
    for batch in progress.in_batches(stage, missing, TEXTS_PER_COMMIT):
        borrowed = _load(study, table, recipe, batch)
        if new := [text for text in batch if text not in borrowed]:
            save(study, table, recipe, dict(zip(new, compute(new), strict=True)))


def in_working_order(texts: set[str]) -> list[str]:
    """Similar lengths batch well, and a fixed order gives a resumed run the same batches."""
    return sorted(texts, key=lambda text: (len(text), text))


def list_column(matrix: Singles) -> pa.Array:
    """The rows of a matrix as a `FLOAT[]` column."""
    return pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1])


def _load(
    study: StudyRecord, table: Table, recipe: str, texts: Sequence[str]
) -> dict[str, Singles]:
    if not texts:
        return {}
    with study.db.read() as tx, tx.attached("wanted", pa.table({"text": list(set(texts))})):
        # Choosing rows before reading vectors keeps the wide column out of the aggregate.
        rows = tx.arrow(
            f"SELECT text, study_id = $2 AS own, vector FROM {table} WHERE rowid IN ("
            f"  SELECT arg_max(c.rowid, study_id = $2) FROM {table} c SEMI JOIN wanted USING (text)"
            "   WHERE recipe = $1 GROUP BY text)",
            recipe,
            study.id,
        )
    if not len(rows):
        return {}
    matrix = rows["vector"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
    found = dict(zip(rows["text"].to_pylist(), matrix, strict=True))
    owned = rows["own"].to_pylist()
    if borrowed := {t: v for (t, v), own in zip(found.items(), owned, strict=True) if not own}:
        save(study, table, recipe, borrowed)
    return found


def save(study: StudyRecord, table: Table, recipe: str, vectors: dict[str, Singles]) -> None:
    if not study.id:
        return
    matrix = np.stack(list(vectors.values()))
    rows = pa.table({"text": list(vectors), "vector": list_column(matrix)})
    with study.db.write() as tx, tx.attached("incoming", rows):
        tx.run(
            f"INSERT INTO {table} SELECT $1, $2, text, vector FROM incoming "
            f"WHERE text NOT IN (SELECT text FROM {table} WHERE study_id = $1 AND recipe = $2) "
            "AND $1 IN (SELECT study_id FROM studies)",
            study.id,
            recipe,
        )
