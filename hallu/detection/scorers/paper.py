"""The paper's method as a scorer, so that the audit can refit it in folds beside the others."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from hallu.arrays import Singles
from hallu.detection.protocol import Case, Labelled, Reading, State
from hallu.detection.toolkit import Toolkit
from hallu.paper import embeddings, keywords
from hallu.paper.classifier import KdeClassifier

# For a study whose own cell has not been chosen: the middle of the paper's grid, all responses.
DEFAULT_CELL = (16, 5, 1.0)


class Paper:
    """`keywords_of` supplies keywords that are already known, such as a study's."""

    name = "paper"
    version = 1
    evidence = ()
    state: State

    def __init__(
        self,
        cell: tuple[int, int, float] = DEFAULT_CELL,
        keywords_of: Callable[[Sequence[str]], list[keywords.Keywords]] | None = None,
    ) -> None:
        self._r, self._n, self._p = cell
        self._keywords_of = keywords_of

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        seen: Counter[tuple[int, int]] = Counter()
        rows = []
        strings = self._strings(training.cases, tools)
        for row, key in enumerate(zip(training.groups, training.labels, strict=True)):
            seen[key] += 1
            if strings[row] and seen[key] <= self._r:
                rows.append(row)
        vectors = _vectors([strings[row] for row in rows], tools)
        seed = tools.settings.seed
        self._classifier = KdeClassifier.fit(vectors, training.labels[rows], self._p, seed)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        strings = self._strings(cases, tools)
        scorable = [string for string in strings if string]
        margins = iter(self._classifier.margins(_vectors(scorable, tools)) if scorable else ())
        return [
            Reading(float(next(margins)), f"From the keywords: {string}.") if string else None
            for string in strings
        ]

    def _strings(self, cases: Sequence[Case], tools: Toolkit) -> list[str]:
        extract = self._keywords_of or partial(keywords.extract, tools.settings)
        found = tools.remember("keywords", [case.response for case in cases], extract)
        return [each.string(self._n) for each in found]


def _vectors(strings: list[str], tools: Toolkit) -> Singles:
    recipe = embeddings.keyword_recipe(tools.settings)
    compute = partial(embeddings.encode_keywords, tools.settings)
    return np.array(tools.outputs(recipe, strings, compute, stage="Embedding keywords"))
