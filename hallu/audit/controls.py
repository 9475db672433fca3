"""Detectors that cannot know what is true. A real one has to beat them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hallu.detection.claims.sentences import word_count
from hallu.detection.protocol import Case, Labelled, Reading, State, log_odds
from hallu.detection.toolkit import Toolkit


class Control:
    """A scikit-learn model of one view of a case."""

    version = 1
    evidence = ()
    state: State

    def __init__(self, name: str, model: Any, view: Callable[[Case], object]) -> None:
        self.name = name
        self._model = model
        self._view = view

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        self._model = clone(self._model).fit(list(map(self._view, training.cases)), training.labels)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading]:
        probabilities = self._model.predict_proba(list(map(self._view, cases)))[:, 1]
        return [Reading(score) for score in log_odds(probabilities).tolist()]


def controls() -> list[Control]:
    def of_words() -> Any:
        # The empty alternative gives every text a token, so that no vocabulary is empty.
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|^")
        return make_pipeline(words, LogisticRegression(C=3, solver="liblinear", random_state=0))

    length = make_pipeline(StandardScaler(), LogisticRegression())
    return [
        Control("majority", DummyClassifier(strategy="most_frequent"), lambda _: [0]),
        Control("length", length, lambda case: [np.log1p(word_count(case.response))]),
        Control("tfidf", of_words(), lambda case: case.response),
        Control("question_only", of_words(), lambda case: case.question or ""),
    ]
