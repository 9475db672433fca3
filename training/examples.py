"""What the claim checker learns from: a claim, its excerpt of the source, and its wrong words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from hallu.detection.claims.traced import Place
from hallu.detection.protocol import Case, Span
from hallu.detection.scorers.support.excerpts import Probe, probes_for
from hallu.detection.toolkit import Toolkit
from hallu.models.words import words_of

Status = Literal["supported", "unsupported", "contradicted"]
STATUSES: tuple[Status, ...] = ("supported", "unsupported", "contradicted")


@dataclass(frozen=True)
class Mark:
    """A wrong stretch of a response."""

    start: int
    end: int
    status: Status


@dataclass(frozen=True)
class Answer:
    """A response with its evidence. `marks` is None where only the whole was labelled."""

    kind: str
    case: Case
    label: int
    marks: tuple[Mark, ...] | None


@dataclass(frozen=True)
class Example:
    """`wrong` has a flag for each of the claim's words; None where they were not labelled."""

    kind: str
    excerpt: str
    lead: str
    claim: str
    status: Status
    wrong: list[bool] | None


def examples_of(answers: Sequence[Answer], tools: Toolkit) -> list[list[Example]]:
    """Each answer's claims, read exactly as the product reads them."""
    found = probes_for([(answer.case, answer.case.passages) for answer in answers], tools)
    return [
        [_example(answer, probe) for probe in probes]
        for answer, probes in zip(answers, found, strict=True)
    ]


def status_of(answer: Answer, probe: Probe) -> Status:
    return _example(answer, probe).status


def span_f1(marked: Iterable[tuple[Answer, Iterable[Span]]]) -> float:
    """Over characters, pooled across answers."""
    shared = total = 0
    for answer, spans in marked:
        true = {place for mark in answer.marks or () for place in range(mark.start, mark.end)}
        found = {place for span in spans for place in range(span.start, span.end)}
        shared, total = shared + len(true & found), total + len(true) + len(found)
    return 2 * shared / max(total, 1)


def _example(answer: Answer, probe: Probe) -> Example:
    excerpt, lead, claim = probe.texts
    if answer.marks is None:
        return Example(answer.kind, excerpt, lead, claim, STATUSES[answer.label], None)
    words = [probe.text[start:end] for start, end in words_of(claim)]
    hits = [[mark for mark in answer.marks if _overlap(word.place, mark)] for word in words]
    # A mark often spills on to the stop before it, which does not make that sentence wrong.
    if not any(hit and word.has_words for word, hit in zip(words, hits, strict=True)):
        hits = [hit if word.text in "$€£%-" else [] for word, hit in zip(words, hits, strict=True)]
    status = STATUSES[max((STATUSES.index(m.status) for hit in hits for m in hit), default=0)]
    return Example(answer.kind, excerpt, lead, claim, status, [bool(hit) for hit in hits])


def _overlap(place: Place | None, mark: Mark) -> bool:
    return place is not None and place[0] < mark.end and mark.start < place[1]
