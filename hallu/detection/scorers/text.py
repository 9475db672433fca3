"""What do the question and the response say on their own, with no other evidence?

Two ridge regressions: one on the response's words and letter runs, one on how the entailment model
reads the response after its question.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hallu.arrays import Floats, Ints
from hallu.detection.claims.sentences import opening, word_count
from hallu.detection.protocol import Case, Labelled, Reading, State, prefixed
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import question_tail, share
from hallu.phrases import CLASS_NAMES

WORDS_PENALTY = 3.0
STATES_PENALTY = 1.5
OPENING_WORDS = 48
HASHED_COLUMNS = 2**18

_HASHERS: tuple[dict[str, Any], ...] = (
    {"ngram_range": (1, 2), "token_pattern": r"\w+|[?!]"},
    {"ngram_range": (2, 5), "analyzer": "char_wb"},
)
_PERSONAL = re.compile(r"\b(?:i|me|my|we|you|your)\b", re.IGNORECASE)


class Text:
    name = "text"
    version = 1
    evidence = ()
    state: State

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        self.state = _fit(*_inputs(training.cases, tools), training.labels)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading]:
        leanings = _leanings(self.state, *_inputs(cases, tools))
        return [
            _reading(case, leaning, self.state["rate"], tools)
            for case, leaning in zip(cases, leanings, strict=True)
        ]


def _inputs(cases: Sequence[Case], tools: Toolkit) -> tuple[Any, Floats, Any]:
    """Hashed counts, the entailment model's states, and which rows have a question."""
    rows = tools.remember("counts", [case.response for case in cases], _count)
    asked = np.array([bool(case.question) for case in cases])
    pairs = [
        (question_tail(case.question), opening(case.response, OPENING_WORDS))
        for case in cases
        if case.question
    ]
    found = tools.states(pairs)
    states = np.zeros((len(cases), found.shape[1] if pairs else 0))
    if pairs:
        states[asked] = found
    return _stacked(rows), states, asked


def _reading(case: Case, leaning: Floats, rate: float, tools: Toolkit) -> Reading:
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
    looks = CLASS_NAMES[int(score > 0)]
    return Reading(
        float(score), f"Its wording is more like the labelled {looks} responses.", signals
    )


def _count(texts: list[str]) -> list[tuple[Any, Any]]:
    from scipy import sparse
    from sklearn.feature_extraction.text import HashingVectorizer

    plain_counts = partial(HashingVectorizer, alternate_sign=False, norm=None)
    hashers = [plain_counts(n_features=HASHED_COLUMNS, **options) for options in _HASHERS]
    matrix = sparse.hstack([hasher.transform(texts) for hasher in hashers], format="csr")
    cuts = matrix.indptr[1:-1]
    return list(
        zip(np.split(matrix.indices, cuts), np.split(1 + np.log(matrix.data), cuts), strict=True)
    )


def _stacked(rows: list[tuple[Any, Any]]) -> Any:
    from scipy import sparse

    columns, values = zip(*rows, strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    parts = (np.concatenate(values), np.concatenate(columns), starts)
    return sparse.csr_matrix(parts, shape=(len(rows), len(_HASHERS) * HASHED_COLUMNS))


def _tfidf(counts: Any, columns: Ints, idf: Floats) -> Any:
    """Words and letter runs each have unit length, so that the many runs do not drown the words."""
    from scipy import sparse
    from sklearn.preprocessing import normalize

    weighted = counts[:, columns] @ sparse.diags(idf)
    boundary = int(np.searchsorted(columns, HASHED_COLUMNS))
    blocks = (weighted[:, :boundary], weighted[:, boundary:])
    return sparse.hstack([normalize(block) for block in blocks if block.shape[1]], format="csr")


def _fit(counts: Any, states: Floats, asked: Any, labels: Ints) -> State:
    from sklearn.linear_model import Ridge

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
        "columns": columns.astype(np.int32),
        "idf": idf.astype(np.float32),
        "word_weights": words.coef_.astype(np.float32),
        "word_offset": float(words.intercept_),
        "state_weights": weights,
        "state_offset": offset,
    }


def _leanings(state: State, counts: Any, states: Floats, asked: Any) -> Floats:
    """Each model's probability less the training rate, which differs by fold: shape (rows, 2)."""
    words = _tfidf(counts, state["columns"], state["idf"]) @ state["word_weights"]
    dense = np.zeros(len(words))
    if asked.any() and len(state["state_weights"]):
        dense = asked * (states @ state["state_weights"] + state["state_offset"])
    return np.column_stack([words + state["word_offset"], dense])
