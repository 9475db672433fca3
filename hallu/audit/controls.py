"""Detectors that cannot know what is true. A real one has to beat them."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hallu.detection.protocol import Case, Labelled, Reading, log_odds
from hallu.detection.sentences import word_count


class Control:
    """A scikit-learn model of one view of a case."""

    def __init__(self, model: Any, view: Callable[[Case], object]) -> None:
        self._model = model
        self._view = view

    def fit(self, training: Labelled) -> Self:
        self._model.fit([self._view(case) for case in training.cases], training.labels)
        return self

    def read(self, cases: Sequence[Case]) -> list[Reading | None]:
        probabilities = self._model.predict_proba([self._view(case) for case in cases])[:, 1]
        return [Reading(score, "") for score in log_odds(probabilities).tolist()]


def controls() -> dict[str, Control]:
    def of_words() -> Any:
        # The empty alternative gives every text a token, so that no vocabulary is empty.
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|^")
        return make_pipeline(words, LogisticRegression(C=3, solver="liblinear", random_state=0))

    return {
        "majority": Control(DummyClassifier(strategy="most_frequent"), lambda _: [0]),
        "length": Control(
            make_pipeline(StandardScaler(), LogisticRegression()),
            lambda case: [np.log1p(word_count(case.response))],
        ),
        "tfidf": Control(of_words(), lambda case: case.response),
        "question_only": Control(of_words(), lambda case: case.question or ""),
    }
