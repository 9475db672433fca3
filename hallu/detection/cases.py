"""From what a user typed, or from a table of responses, to the cases that scorers read."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hallu import progress
from hallu.arrays import Ints
from hallu.corpus import limits
from hallu.detection.protocol import MAX_SAMPLES, Case, numbered, plain_question
from hallu.errors import HalluError

if TYPE_CHECKING:
    import pandas as pd

SOURCES_OF_AN_INSTRUCTION = 5


def typed_case(
    text: str,
    question: str | None = None,
    reference: str | None = None,
    context: object = None,
    samples: Sequence[str] = (),
) -> Case:
    """One response as a user gave it, where an empty one is a mistake rather than a row to keep."""
    samples = [samples] if isinstance(samples, str) else [] if samples is None else list(samples)
    text = _text("response", text, limits.MAX_RESPONSE_CHARACTERS)
    if not text.strip():
        raise HalluError("The response is empty. Give the text to check.")
    case = Case.of(
        text,
        _text("question", question, limits.MAX_CELL_CHARACTERS),
        _text("reference", reference, limits.MAX_CELL_CHARACTERS),
        context,
        _usable([_text("sample", each, limits.MAX_RESPONSE_CHARACTERS) for each in samples]),
    )
    _text("context", case.context, limits.MAX_CELL_CHARACTERS)
    return replace(case, passages=tuple(map(_tidy, case.passages)))


def cases_of(rows: pd.DataFrame, *, samples: bool = True) -> list[Case]:
    """A case a row, from the canonical columns that the frame has.

    With `samples`, rows that share a question and a context are each other's samples, unless they
    bring their own.
    """

    def column(name: str) -> list[Any]:
        if name not in rows:
            return [None] * len(rows)
        return [
            v if known else None for v, known in zip(rows[name], rows[name].notna(), strict=True)
        ]

    names = ("response", "question", "reference", "passages", "context", "samples", "logprobs")
    cases = []
    for response, question, reference, passages, context, own, logprobs in zip(
        *map(column, names), strict=True
    ):
        case = Case.of(
            response or "", question, reference, None if passages else context, _usable(own or ())
        )
        cases.append(replace(case, passages=tuple(passages or case.passages), logprobs=logprobs))
    members: dict[str, list[int]] = defaultdict(list)
    for row, case in enumerate(cases):
        if samples and case.scorable and case.topic:
            members[case.topic].append(row)
    for group in members.values():
        lent = samples_within([cases[row].response for row in group])
        for row, others in zip(group, lent, strict=True):
            cases[row] = replace(cases[row], samples=cases[row].samples or others)
    return cases


def samples_within(responses: Sequence[str]) -> list[tuple[str, ...]]:
    """For each of one topic's responses, the others that serve as its samples.

    All share the same few, so the work per response is bounded.
    """
    by_text = sorted(range(len(responses)), key=responses.__getitem__)
    pool = [by_text[place] for place in sample_places(len(responses))]
    return [
        tuple(responses[other] for other in pool if other != own)[:MAX_SAMPLES]
        for own in range(len(responses))
    ]


def sample_places(count: int) -> list[int]:
    """Which of a topic's responses serve as samples, by their place in alphabetical order.

    Not in the file's order, because files often list one class or one model first.
    """
    return [int(at) for at in np.random.default_rng(count).permutation(count)[: MAX_SAMPLES + 1]]


def groups_of(cases: Sequence[Case]) -> Ints:
    """What folds and resamples keep together: a question's responses.

    One that is put to many sources, such as "Summarise this", is only an instruction. There, and
    where there is no question, the source is the group.
    """
    asked = {case.topic: plain_question(case.question) for case in cases if case.question}
    sources = Counter(asked.values())
    return numbered(
        asked[case.topic]
        if case.topic
        and (sources[asked[case.topic]] < SOURCES_OF_AN_INSTRUCTION or not case.passages)
        else ("source", case.context or row)
        for row, case in enumerate(cases)
    )


def _usable(samples: Sequence[str]) -> list[str]:
    given = [sample for sample in samples if Case(sample).scorable]
    if len(given) > MAX_SAMPLES:
        progress.warn(f"Only the first {MAX_SAMPLES} samples are compared.")
    return given[:MAX_SAMPLES]


def _text(name: str, value: object, most: int) -> str:
    if not isinstance(value, str | None):
        raise HalluError(f"The {name} is of type {type(value).__name__}. Give it as text.")
    if len(value := value or "") > most:
        raise HalluError(
            f"The {name} has {len(value):,} characters, and the limit is {most:,}. "
            "Check it in parts."
        )
    return _tidy(value)


def _tidy(text: str) -> str:
    """A terminal in another encoding hands over lone surrogates, which no model accepts."""
    return text.encode(errors="replace").decode()
