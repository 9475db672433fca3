"""What do the question and the response say on their own, with no other evidence?

Two ridge regressions: one on the response's words and letter runs, one on how the inference model
reads the response after its question.
"""

import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from hallu.arrays import Floats, Ints
from hallu.detection.folds import splits
from hallu.detection.protocol import Case, Labelled, Reading, prefixed
from hallu.detection.sentences import opening, word_count
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import question_tail, share

WORDS_PENALTY = 3.0
STATES_PENALTY = 1.5
OPENING_WORDS = 48
HASHED_COLUMNS = 2**18

_HASHERS = [
    HashingVectorizer(n_features=HASHED_COLUMNS, alternate_sign=False, norm=None, **options)
    for options in (
        {"ngram_range": (1, 2), "token_pattern": r"\w+|[?!]"},
        {"ngram_range": (2, 5), "analyzer": "char_wb"},
    )
]
_PERSONAL = re.compile(r"\b(?:i|me|my|we|you|your)\b", re.IGNORECASE)


class Text:
    def __init__(self, tools: Toolkit) -> None:
        self._tools = tools
        self._state: dict[str, Any] = {}

    def fit(self, training: Labelled) -> Self:
        self._state = _fit(*self._inputs(training.cases), training.labels)
        return self

    def read(self, cases: Sequence[Case]) -> list[Reading | None]:
        usable = [case for case in cases if case.scorable]
        leanings = _leanings(self._state, *self._inputs(usable)) if usable else np.empty((0, 2))
        found = (
            self._reading(c, row, self._state["rate"])
            for c, row in zip(usable, leanings, strict=True)
        )
        return [next(found) if case.scorable else None for case in cases]

    def read_held_out(self, training: Labelled, folds: Ints) -> list[Reading]:
        """Each training row read by a model of the other folds."""
        counts, states, asked = self._inputs(training.cases)
        leanings = np.zeros((len(training), 2))
        for kept, held in splits(folds):
            state = _fit(counts[kept], states[kept], asked[kept], training.labels[kept])
            leanings[held] = _leanings(state, counts[held], states[held], asked[held])
        rate = training.labels.mean()
        return [
            self._reading(c, row, rate) for c, row in zip(training.cases, leanings, strict=True)
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            name: [float(f"{x:.6g}") for x in value] if np.ndim(value) else value
            for name, value in self._state.items()
        }

    @classmethod
    def from_json(cls, tools: Toolkit, stored: dict[str, Any]) -> Self:
        text = cls(tools)
        text._state = {
            name: np.array(v) if isinstance(v, list) else v for name, v in stored.items()
        }
        text._state["columns"] = text._state["columns"].astype(np.int64)
        return text

    def _inputs(self, cases: Sequence[Case]) -> tuple[Any, Floats, Any]:
        """Hashed counts, the inference model's states, and which rows have a question."""
        rows = self._tools.remember("counts", [case.response for case in cases], _count)
        asked = np.array([bool(case.question) for case in cases])
        pairs = [
            (question_tail(case.question), opening(case.response, OPENING_WORDS))
            for case in cases
            if case.question
        ]
        found = self._tools.states(pairs)
        states = np.zeros((len(cases), found.shape[1] if pairs else 0))
        if pairs:
            states[asked] = found
        return _stacked(rows), states, asked

    def _reading(self, case: Case, leaning: Floats, rate: float) -> Reading:
        tools = self._tools
        words, states = leaning
        said, asked = tools.wording(case.response), tools.wording(case.question)
        lead = tools.wording(tools.gist(case.question, case.response))
        signals = prefixed(
            "response",
            words=words,
            length=np.log1p(word_count(case.response)),
            negated=lead.negated,
            personal=np.log1p(len(_PERSONAL.findall(case.response))),
            facts=np.log1p(len(said.facts)),
        )
        if case.question:
            signals |= prefixed(
                "question",
                states=states,
                repeats_question=share(asked.terms, lead.terms),
                adds_facts=bool(lead.facts - asked.terms),
            )
        # Near an even chance, log-odds move four times as fast as probability.
        score = 4 * (rate + ((words + states) / 2 if case.question else words) - 0.5)
        looks = "hallucinated" if score > 0 else "genuine"
        return Reading(
            float(score), f"Its wording is more like this study's {looks} responses.", signals
        )


def _count(texts: list[str]) -> list[tuple[Any, Any]]:
    matrix = sparse.hstack([hasher.transform(texts) for hasher in _HASHERS], format="csr")
    cuts = matrix.indptr[1:-1]
    return list(
        zip(np.split(matrix.indices, cuts), np.split(1 + np.log(matrix.data), cuts), strict=True)
    )


def _stacked(rows: list[tuple[Any, Any]]) -> Any:
    columns, values = zip(*rows, strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    parts = (np.concatenate(values), np.concatenate(columns), starts)
    return sparse.csr_matrix(parts, shape=(len(rows), len(_HASHERS) * HASHED_COLUMNS))


def _tfidf(counts: Any, columns: Ints, idf: Floats) -> Any:
    """Words and letter runs each have unit length, so that the many runs do not drown the words."""
    weighted = counts[:, columns] @ sparse.diags(idf)
    boundary = int(np.searchsorted(columns, HASHED_COLUMNS))
    blocks = (weighted[:, :boundary], weighted[:, boundary:])
    return sparse.hstack([normalize(block) for block in blocks if block.shape[1]], format="csr")


def _fit(counts: Any, states: Floats, asked: Any, labels: Ints) -> dict[str, Any]:
    rate = float(labels.mean())
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    columns = np.flatnonzero(documents >= min(2, documents.max()))
    idf = 1 + np.log((1 + len(labels)) / (1 + documents[columns]))
    words = Ridge(WORDS_PENALTY, solver="lsqr", tol=1e-3).fit(
        _tfidf(counts, columns, idf), labels - rate
    )
    weights, offset = np.zeros(0), 0.0
    if asked.sum() > 1:
        spread = (states[asked].std(0) + 1e-3) * np.sqrt(states.shape[1])
        dense = Ridge(STATES_PENALTY).fit(states[asked] / spread, labels[asked] - rate)
        weights, offset = dense.coef_ / spread, float(dense.intercept_)
    return {
        "rate": rate,
        "columns": columns,
        "idf": idf,
        "word_weights": words.coef_,
        "word_offset": float(words.intercept_),
        "state_weights": weights,
        "state_offset": offset,
    }


def _leanings(state: dict[str, Any], counts: Any, states: Floats, asked: Any) -> Floats:
    """Each model's probability less the training rate, which differs by fold: shape (rows, 2)."""
    words = _tfidf(counts, state["columns"], state["idf"]) @ state["word_weights"]
    dense = np.zeros(len(words))
    if asked.any() and len(state["state_weights"]):
        dense = asked * (states @ state["state_weights"] + state["state_offset"])
    return np.column_stack([words + state["word_offset"], dense])
