"""Each row's samples, which can be anywhere in the file, found without holding it in memory."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from hallu.detection.cases import sample_places
from hallu.detection.protocol import MAX_SAMPLES, Case

REMEMBERED_TOPICS = 64


class SampleIndex:
    """Gives the samples that `cases_of` would, from a scratch file that goes with the process."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE answers (topic TEXT, response TEXT, place INTEGER)")
        self._db.executemany(
            "INSERT INTO answers VALUES (?, ?, ?)",
            (
                (c.topic, c.response, place)
                for place, c in enumerate(cases)
                if c.topic and c.scorable
            ),
        )
        self._db.execute("CREATE INDEX in_order ON answers (topic, response, place)")
        self._pool = lru_cache(REMEMBERED_TOPICS)(self._read_pool)

    def close(self) -> None:
        self._db.close()

    def with_samples(self, case: Case, place: int) -> Case:
        if case.samples or not (case.topic and case.scorable):
            return case
        others = tuple(text for text, other in self._pool(case.topic) if other != place)
        return replace(case, samples=others[:MAX_SAMPLES])

    def _read_pool(self, topic: str) -> list[tuple[str, int]]:
        [count] = self._db.execute(
            "SELECT count(*) FROM answers WHERE topic = ?", [topic]
        ).fetchone()
        query = (
            "SELECT response, place FROM answers WHERE topic = ? "
            "ORDER BY response, place LIMIT 1 OFFSET ?"
        )
        return [self._db.execute(query, [topic, at]).fetchone() for at in sample_places(count)]
