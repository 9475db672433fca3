"""What every detector takes and gives."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from hallu.arrays import Floats, Ints
from hallu.detection.sentences import Sentence

Evidence = Literal["question", "labelled", "samples", "reference", "context"]
Topic = tuple[str, str]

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
    context: str | None = None
    samples: tuple[str, ...] = ()

    @classmethod
    def of(cls, response: str, question: str, reference: str, context: str) -> Self:
        """Blank evidence is none."""
        return cls(
            response, question.strip() or None, reference.strip() or None, context.strip() or None
        )

    @property
    def topic(self) -> Topic | None:
        """Equal for responses to the same question and source, however the question was typed."""
        return (plain_question(self.question), self.context or "") if self.question else None

    @property
    def scorable(self) -> bool:
        return any(character.isalnum() for character in self.response)


@dataclass(frozen=True)
class Labelled:
    """Cases with their classes. `groups` numbers their questions."""

    cases: list[Case]
    labels: Ints
    groups: Ints

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def topics(self) -> Ints:
        """Like `groups`, but a question asked of two sources is two topics."""
        return numbered(case.topic or row for row, case in enumerate(self.cases))

    def take(self, rows: Ints) -> "Labelled":
        return Labelled([self.cases[row] for row in rows], self.labels[rows], self.groups[rows])


@dataclass(frozen=True)
class Finding:
    """How one sentence of a response stands against the evidence nearest to it."""

    sentence: Sentence
    status: Literal["supported", "unsupported", "contradicted"]
    evidence: str
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """A detector's say on one response.

    Attributes:
        score: Higher means more likely hallucinated; 0 is undecided.
        summary: The same in a sentence.
        signals: What the combined detector learns from, each named "<evidence>.<signal>".
    """

    score: float
    summary: str
    signals: dict[str, float] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()


class Detector(Protocol):
    """Made from a `Toolkit`. One that needs no labels ignores them, and works unfitted."""

    def fit(self, training: Labelled) -> Self: ...

    def read(self, cases: Sequence[Case]) -> Sequence[Reading | None]:
        """One reading a case, whatever else is in the batch; None where evidence is lacking."""
        ...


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
    """Bounded, because an inference model's last digits mean nothing."""
    bounded = np.clip(probability.astype(np.float64), 1e-3, 1 - 1e-3)
    return np.log(bounded / (1 - bounded))
