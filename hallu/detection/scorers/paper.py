"""The paper's method as a detector, so that the audit can refit it in folds beside the others."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np

from hallu.arrays import Singles
from hallu.detection.protocol import Case, Labelled, Reading
from hallu.detection.toolkit import Toolkit
from hallu.paper.classifier import KdeClassifier
from hallu.paper.embeddings import keyword_vectors
from hallu.paper.keywords import keywords_of

# For a study whose own cell has not been chosen: the middle of the paper's grid, all responses.
DEFAULT_CELL = (16, 5, 1.0)


class Paper:
    def __init__(self, tools: Toolkit, cell: tuple[int, int, float] = DEFAULT_CELL) -> None:
        self._tools = tools
        self._r, self._n, self._p = cell

    def fit(self, training: Labelled) -> Self:
        seen: Counter[tuple[int, int]] = Counter()
        rows = []
        strings = self._strings(training.cases)
        for row, key in enumerate(zip(training.groups, training.labels, strict=True)):
            seen[key] += 1
            if strings[row] and seen[key] <= self._r:
                rows.append(row)
        vectors = self._vectors([strings[row] for row in rows])
        seed = self._tools.settings.seed
        self._classifier = KdeClassifier.fit(vectors, training.labels[rows], self._p, seed)
        return self

    def read(self, cases: Sequence[Case]) -> list[Reading | None]:
        strings = self._strings(cases)
        scorable = [string for string in strings if string]
        margins = iter(self._classifier.margins(self._vectors(scorable)) if scorable else ())
        return [
            Reading(float(next(margins)), f"From the keywords: {string}.") if string else None
            for string in strings
        ]

    def _strings(self, cases: Sequence[Case]) -> list[str]:
        study = self._tools.study
        texts = [case.response for case in cases]
        found = self._tools.remember("keywords", texts, lambda new: keywords_of(study, new))
        return [keywords.string(self._n) for keywords in found]

    def _vectors(self, strings: list[str]) -> Singles:
        study = self._tools.study
        return np.array(
            self._tools.remember("stems", strings, lambda new: keyword_vectors(study, new))
        )
