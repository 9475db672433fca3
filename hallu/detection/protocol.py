"""What every scorer takes and gives, and the two functions through which one is used."""

from __future__ import annotations

import copy
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeGuard, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from hallu.arrays import Floats, Ints
from hallu.corpus.contexts import joined, passages_of
from hallu.detection.claims.sentences import Sentence
from hallu.errors import HalluError
from hallu.logprobs import TokenLogprobs

if TYPE_CHECKING:
    from hallu.detection.toolkit import Toolkit

Evidence = Literal["question", "labelled", "samples", "reference", "context", "tokens", "reader"]
# What a scorer keeps from fitting: NumPy arrays, and values that JSON can hold.
State = dict[str, Any]

EVIDENCE: tuple[Evidence, ...] = get_args(Evidence)
MAX_SAMPLES = 10
MIN_PER_CLASS = 5
# Every fold must leave enough to fit on.
MIN_AUDITED_PER_CLASS = 2 * MIN_PER_CLASS


@dataclass(frozen=True)
class Case:
    """A response and its evidence. It has no label and no model, so neither can leak in."""

    response: str
    question: str | None = None
    reference: str | None = None
    passages: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()
    logprobs: TokenLogprobs | None = None

    @classmethod
    def of(
        cls,
        response: str,
        question: str | None = None,
        reference: str | None = None,
        context: object = None,
        samples: Sequence[str] = (),
    ) -> Self:
        """Blank evidence is none. `context` is a text, a list of passages or a record."""
        question, reference = ((text or "").strip() or None for text in (question, reference))
        return cls(response, question, reference, passages_of(context), tuple(samples))

    @property
    def context(self) -> str | None:
        """The passages as one text."""
        return joined(self.passages) or None

    @cached_property
    def topic(self) -> str | None:
        """A digest that responses to the same question and source share, however it was typed."""
        if not self.question:
            return None
        asked = f"{plain_question(self.question)}\n{self.context or ''}"
        return sha256(asked.encode(errors="replace")).hexdigest()[:24]

    @property
    def scorable(self) -> bool:
        return any(character.isalnum() for character in self.response)

    @property
    def evidence(self) -> list[Evidence]:
        """The kinds that it comes with."""
        given: dict[Evidence, object] = {
            "question": self.question,
            "samples": self.samples,
            "reference": self.reference,
            "context": self.passages,
            "tokens": self.logprobs,
        }
        return [kind for kind, value in given.items() if value]


@dataclass(frozen=True)
class Labelled:
    """Cases with their classes, 1 for hallucinated. `groups` numbers their questions."""

    cases: list[Case]
    labels: Ints
    groups: Ints

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def topics(self) -> Ints:
        """Like `groups`, but a question asked of two sources is two topics."""
        return numbered(case.topic or row for row, case in enumerate(self.cases))

    def take(self, rows: Ints) -> Labelled:
        return Labelled([self.cases[row] for row in rows], self.labels[rows], self.groups[rows])


@dataclass(frozen=True)
class Finding:
    """How one sentence of a response stands against the evidence nearest to it."""

    sentence: Sentence
    status: Literal["supported", "unsupported", "contradicted"]
    evidence: str


@dataclass(frozen=True)
class Span:
    """A doubted stretch of a response: `response[start:end]` is `text`.

    Attributes:
        probability: That these words are wrong. None if the scorer cannot say.
        evidence: The words of the source, reference or sample that bear on it.
        passage: Which of the context's passages those are in, counted from 0.
    """

    start: int
    end: int
    text: str
    status: Literal["unsupported", "contradicted"] = "unsupported"
    probability: float | None = None
    evidence: str = ""
    passage: int | None = None


@dataclass(frozen=True)
class Reading:
    """What one scorer makes of one response.

    Attributes:
        score: Higher means more likely hallucinated, and 0 is undecided. Log-odds suit best.
        summary: The same in a sentence.
        signals: More numbers for a fit to learn from. A scorer that names them
            "<evidence>.<signal>" gives all that is learned from; otherwise its score is one too.
    """

    score: float
    summary: str = ""
    signals: dict[str, float] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    spans: tuple[Span, ...] = ()


Readings = dict[str, Reading]


class Scorer(Protocol):
    """One way of scoring a response."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int:
        """Raise it when the readings change meaning. Fits that used the old one are redone."""

    @property
    def evidence(self) -> Sequence[str]:
        """It reads a case that has any one of these kinds. With none, it reads every case."""

    def read(self, cases: Sequence[Case], tools: Toolkit) -> Sequence[Reading | None]:
        """One reading a case, whatever else is in the batch. None is no opinion."""


class Learner(Scorer, Protocol):
    """A scorer that needs labels. All that it learns is in `state`, which is saved with a fit."""

    state: State

    def fit(self, training: Labelled, tools: Toolkit) -> None: ...


L = TypeVar("L", bound=Learner)


def learns(scorer: Scorer) -> TypeGuard[Learner]:
    return hasattr(scorer, "fit")


def fitted(scorer: L, training: Labelled, tools: Toolkit) -> L:
    """A fitted copy, so that one scorer can serve many folds."""
    own = copy.copy(scorer)
    own.fit(training, tools)
    return own


def read(scorer: Scorer, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
    """The scorer's reading of each case, or None. It sees those that it can read, each once."""

    def read_new(new: Sequence[Case]) -> list[Reading | None]:
        found = list(scorer.read(new, tools)) if new else []
        if len(found) != len(new):
            raise _fault(scorer, f"{len(found)} readings for {len(new)} cases. Give one a case")
        return [each and _filed(scorer, case, each) for case, each in zip(new, found, strict=True)]

    usable = [
        case
        for case in dict.fromkeys(cases)
        if case.scorable and (not scorer.evidence or set(scorer.evidence) & set(case.evidence))
    ]
    found = read_new(usable) if learns(scorer) else tools.remember(scorer.name, usable, read_new)
    readings = dict(zip(usable, found, strict=True))
    return [readings.get(case) for case in cases]


def read_all(scorers: Sequence[Scorer], cases: Sequence[Case], tools: Toolkit) -> list[Readings]:
    """For each case, the readings that there are, by their scorers' names."""
    columns = {scorer.name: read(scorer, cases, tools) for scorer in scorers}
    return [
        {name: reading for name, column in columns.items() if (reading := column[row])}
        for row in range(len(cases))
    ]


def signals_of(readings: Readings) -> dict[str, float]:
    return {name: value for each in readings.values() for name, value in each.signals.items()}


def evidence_of(signals: Mapping[str, float]) -> list[Evidence]:
    present = {name.partition(".")[0] for name in signals}
    return [kind for kind in EVIDENCE if kind in present]


def numbered(keys: Iterable[Hashable]) -> Ints:
    """Equal keys get equal numbers, in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def plain_question(question: str) -> str:
    return " ".join(question.casefold().split()).rstrip("?.! ")


def prefixed(evidence: str, **signals: float | np.floating) -> dict[str, float]:
    return {f"{evidence}.{name}": float(value) for name, value in signals.items()}


def scores(readings: Sequence[Reading | None]) -> Floats:
    """NaN where there is no reading."""
    return np.array([np.nan if reading is None else reading.score for reading in readings])


def log_odds(probability: NDArray[np.floating]) -> Floats:
    """Bounded, because an entailment model's last digits mean nothing."""
    bounded = np.clip(probability.astype(np.float64), 1e-3, 1 - 1e-3)
    return np.log(bounded / (1 - bounded))


def probability_of(score: float) -> float:
    """From log-odds."""
    return 0.5 + 0.5 * math.tanh(score / 2)


def _filed(scorer: Scorer, case: Case, reading: Reading) -> Reading:
    """The reading, with every signal's name beginning with the evidence that it came from."""
    if not isinstance(reading, Reading):
        raise _fault(scorer, f"a {type(reading).__name__}. Give a hallu.Reading or None")
    if not all(map(math.isfinite, (reading.score, *reading.signals.values()))):
        raise _fault(scorer, "a number that is not finite. Give None where it has no opinion")
    if any(case.response[span.start : span.end] != span.text for span in reading.spans):
        raise _fault(scorer, "a span whose text is not at its offsets. Count from the response")
    prefixes = {name.partition(".")[0] for name in reading.signals if "." in name}
    if prefixes and prefixes <= {"response", *EVIDENCE}:
        return reading
    kind = next((kind for kind in scorer.evidence if kind in case.evidence), "response")
    signals = prefixed(f"{kind}.{scorer.name}", **{**reading.signals, "score": reading.score})
    return replace(reading, score=float(reading.score), signals=signals)


def _fault(scorer: Scorer, what: str) -> HalluError:
    return HalluError(f"The scorer {scorer.name!r} returned {what}.")
