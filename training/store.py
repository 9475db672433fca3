"""The models' outputs on disk, so that a run that was stopped does not compute them again."""

import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hallu.arrays import Singles
from hallu.models.cache import Recipe


class FileCache:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=60)
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS outputs (recipe, text, output, PRIMARY KEY (recipe, text))"
        )

    def load(self, recipe: Recipe, texts: Sequence[str]) -> dict[str, Singles]:
        key, query = recipe.key, "SELECT output FROM outputs WHERE recipe = ? AND text = ?"
        rows = ((text, self._db.execute(query, (key, text)).fetchone()) for text in texts)
        return {text: np.frombuffer(row[0], np.float32) for text, row in rows if row}

    def save(self, recipe: Recipe, outputs: Mapping[str, Singles]) -> None:
        key = recipe.key
        with self._db:
            rows = (
                (key, text, output.astype(np.float32).tobytes()) for text, output in outputs.items()
            )
            self._db.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", rows)
