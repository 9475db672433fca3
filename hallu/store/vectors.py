"""A study's cache of model outputs, keyed by text and by the recipe used.

Each study owns its rows, so that deleting or exporting it takes exactly its own. What another
study has already computed is copied rather than computed again.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from hallu.arrays import Singles
from hallu.models.cache import MemoryCache, Recipe
from hallu.store.studies import StudyRecord

# For fewer texts, as in a single check, a round trip to the file costs more than the model.
MIN_TEXTS_LOOKED_UP = 100


class StudyCache:
    """For a study's own texts: all that passes through it is stored with the study."""

    def __init__(self, study: StudyRecord) -> None:
        self._study = study

    def load(self, recipe: Recipe, texts: Sequence[str]) -> dict[str, Singles]:
        found, borrowed = _stored(self._study, recipe, texts)
        if borrowed:
            self.save(recipe, {text: found[text] for text in borrowed})
        return found

    def save(self, recipe: Recipe, outputs: Mapping[str, Singles]) -> None:
        ends = np.cumsum([0, *map(len, outputs.values())])
        values = np.concatenate(list(outputs.values()), dtype=np.float32)
        rows = pa.table({"text": list(outputs), "vector": pa.ListArray.from_arrays(ends, values)})
        # Before the lock: a key may need a download, whose progress is written to the file.
        table, key = _table(recipe), recipe.key
        with self._study.db.write() as tx, tx.attached("incoming", rows):
            tx.run(
                f"INSERT INTO {table} SELECT $1, $2, text, vector FROM incoming "
                f"WHERE text NOT IN (SELECT text FROM {table} WHERE study_id = $1 AND recipe = $2) "
                "AND $1 IN (SELECT study_id FROM studies)",
                self._study.id,
                key,
            )

    def texts(self, recipe: Recipe) -> list[str]:
        """Those that the study has an output for."""
        query = f"SELECT text FROM {_table(recipe)} WHERE study_id = ? AND recipe = ?"
        key = recipe.key
        with self._study.db.read() as tx:
            found: list[str] = tx.arrow(query, self._study.id, key)["text"].to_pylist()
        return found


class CheckingCache(MemoryCache):
    """For text that is only checked: it reads what the workspace has, and stores nothing there."""

    def __init__(self, study: StudyRecord) -> None:
        super().__init__()
        self._study = study

    def load(self, recipe: Recipe, texts: Sequence[str]) -> dict[str, Singles]:
        found = super().load(recipe, texts)
        missing = [text for text in texts if text not in found]
        if len(missing) >= MIN_TEXTS_LOOKED_UP:
            found |= _stored(self._study, recipe, missing)[0]
        return found


def _table(recipe: Recipe) -> str:
    return "embeddings" if recipe.is_embedding else "entailments"


def _stored(
    study: StudyRecord, recipe: Recipe, texts: Sequence[str]
) -> tuple[dict[str, Singles], list[str]]:
    """The outputs that any study has, and the texts of those that came from another."""
    table, key = _table(recipe), recipe.key
    wanted = pa.table({"text": pa.array(set(texts), pa.string())})
    with study.db.read() as tx, tx.attached("wanted", wanted):
        # Choosing rows before reading vectors keeps the wide column out of the aggregate.
        rows = tx.arrow(
            f"SELECT text, study_id = $2 AS own, vector FROM {table} WHERE rowid IN ("
            f"  SELECT arg_max(c.rowid, study_id = $2) FROM {table} c SEMI JOIN wanted USING (text)"
            "   WHERE recipe = $1 GROUP BY text)",
            key,
            study.id,
        )
    if not len(rows):
        return {}, []
    column, keys = rows["vector"].combine_chunks(), rows["text"].to_pylist()
    outputs = np.split(column.flatten().to_numpy(), np.cumsum(column.value_lengths())[:-1])
    borrowed = [text for text, own in zip(keys, rows["own"].to_pylist(), strict=True) if not own]
    return dict(zip(keys, outputs, strict=True)), borrowed
