"""The labelled responses nearest to a text, and whether it is unlike all of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hallu.arrays import Singles
from hallu.detection.folds import unseen_folds
from hallu.detection.protocol import Case, Labelled, Topic
from hallu.detection.sentences import word_count
from hallu.detection.toolkit import Toolkit

MAX_COMPARED = 1000
MAX_PER_QUESTION = 64
LONELIEST_SHARE = 0.01
LENGTH_FACTOR = 2


@dataclass(frozen=True)
class Neighbour:
    question: str | None
    response: str
    label: int
    similarity: float


class Landscape:
    """A seeded sample of a study's labelled responses, as sentence embeddings."""

    def __init__(self, tools: Toolkit, labelled: Labelled) -> None:
        self._tools = tools
        self._labelled = labelled
        order = np.random.default_rng(tools.settings.seed).permutation(len(labelled))
        self._sample = labelled.take(order[:MAX_COMPARED])
        self._rows: dict[Topic | None, list[int]] = {}
        for row in order.tolist():
            self._rows.setdefault(labelled.cases[row].topic, []).append(row)

    @cached_property
    def _vectors(self) -> Singles:
        return self._tools.vectors([case.response for case in self._sample.cases])

    @cached_property
    def _limits(self) -> tuple[float, float, float]:
        """The least similarity, and the lengths, that the study's own responses reach."""
        folds = unseen_folds(self._sample.groups, self._tools.settings.seed)
        # Against other questions only, since a new question is not in itself unusual.
        cosines = np.where(folds[:, None] == folds, 0, self._vectors @ self._vectors.T)
        lengths = [word_count(case.response) for case in self._sample.cases]
        shortest, longest = np.quantile(lengths, [LONELIEST_SHARE, 1 - LONELIEST_SHARE])
        return float(np.quantile(cosines.max(1), LONELIEST_SHARE)), shortest, longest

    def warning(self, case: Case) -> str | None:
        least_cosine, shortest, longest = self._limits
        words = word_count(case.response)
        known = case.topic is not None and case.topic in self._rows
        if not shortest / LENGTH_FACTOR <= words <= longest * LENGTH_FACTOR:
            why = f"it has {words:,} words, and they have {shortest:.0f} to {longest:.0f}"
        elif not known and (self._vectors @ self._own(case)).max() < least_cosine:
            why = "none of them is near it in meaning"
        else:
            return None
        return (
            f"The text is unlike this study's responses: {why}. "
            "The study's figures may not hold for it."
        )

    def nearest(self, case: Case, count: int = 5) -> list[Neighbour]:
        """Among the responses to its question, if the study has any."""
        pool = self._sample
        if case.topic and case.topic in self._rows:
            pool = self._labelled.take(np.array(self._rows[case.topic][:MAX_PER_QUESTION]))
        cosines = self._tools.vectors([other.response for other in pool.cases]) @ self._own(case)
        distinct: dict[str, Neighbour] = {}
        for row in np.argsort(-cosines, kind="stable"):
            other = pool.cases[row]
            found = Neighbour(
                other.question, other.response, int(pool.labels[row]), float(cosines[row])
            )
            distinct.setdefault(other.response, found)
            if len(distinct) == count:
                break
        return list(distinct.values())

    def _own(self, case: Case) -> Singles:
        vector: Singles = self._tools.vectors([case.response])[0]
        return vector
