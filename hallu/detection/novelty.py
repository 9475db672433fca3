"""Whether a text is unlike all the labelled responses, and which of them are nearest to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hallu.arrays import Ints, Singles
from hallu.detection.claims.sentences import word_count
from hallu.detection.folds import unseen_folds
from hallu.detection.protocol import Case, Labelled
from hallu.detection.toolkit import Toolkit

MAX_COMPARED = 1000
MAX_PER_QUESTION = 64
LONELIEST_SHARE = 0.01
LENGTH_FACTOR = 2


@dataclass(frozen=True)
class TrainingRange:
    """What a seeded sample of the labelled responses is like. It holds none of their text.

    Attributes:
        vectors: Their sentence embeddings.
        least_cosine: Nearly all are at least this near to a response to another question.
        shortest: In words. Nearly all are between this and `longest`.
    """

    vectors: Singles
    least_cosine: float
    shortest: float
    longest: float

    @classmethod
    def of(cls, labelled: Labelled, tools: Toolkit) -> Self:
        sample = labelled.take(_shuffled(labelled, tools)[:MAX_COMPARED])
        vectors = tools.vectors([case.response for case in sample.cases])
        folds = unseen_folds(sample.groups, tools.settings.seed)
        # Against other questions only, since a new question is not in itself unusual.
        cosines = np.where(folds[:, None] == folds, 0, vectors @ vectors.T)
        lengths = [word_count(case.response) for case in sample.cases]
        shortest, longest = np.quantile(lengths, [LONELIEST_SHARE, 1 - LONELIEST_SHARE]).tolist()
        return cls(vectors, float(np.quantile(cosines.max(1), LONELIEST_SHARE)), shortest, longest)

    def warning(self, case: Case, tools: Toolkit, *, known_question: bool) -> str | None:
        words = word_count(case.response)
        if not self.shortest / LENGTH_FACTOR <= words <= self.longest * LENGTH_FACTOR:
            why = f"it has {words:,} words, and they have {self.shortest:.0f} to {self.longest:.0f}"
        elif not known_question and (
            (self.vectors @ tools.vectors([case.response])[0]).max() < self.least_cosine
        ):
            why = "none of them is near it in meaning"
        else:
            return None
        return (
            f"The text is unlike the responses that the detector was fitted on: {why}. "
            "Its figures may not hold for it."
        )


def nearest(labelled: Labelled, case: Case, tools: Toolkit, count: int = 5) -> list[int]:
    """Rows of distinct responses, the nearest first. Among those to its question, if any."""
    order = _shuffled(labelled, tools).tolist()
    own = [row for row in order if case.topic and labelled.cases[row].topic == case.topic]
    pool = own[:MAX_PER_QUESTION] or order[:MAX_COMPARED]
    rows = list({labelled.cases[row].response: row for row in pool}.values())
    vectors = tools.vectors([case.response, *(labelled.cases[row].response for row in rows)])
    cosines = vectors[1:] @ vectors[0]
    return [rows[i] for i in np.argsort(-cosines, kind="stable")[:count]]


def _shuffled(labelled: Labelled, tools: Toolkit) -> Ints:
    return np.random.default_rng(tools.settings.seed).permutation(len(labelled))
