"""Answers to short questions, with a reference or other samples: EVOUNA's, and invented ones."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import tasks
from hallu.detection.cases import cases_of
from hallu.detection.protocol import Case
from training import everyday
from training.examples import Answer

_FRAMES = ("{}", "{}.", "It is {}.", "The answer is {}.", "I believe it's {}.", "That would be {}.")


def evouna(folder: Path | None, evidence: str, rows: int | None = None) -> list[Answer]:
    """The training part of the benchmark's task, which is "reference" or "samples"."""
    table = tasks.load(evidence, folder).train[:rows].reindex(columns=tasks.COLUMNS)
    cases = cases_of(table, samples=evidence == "samples")
    return [
        Answer("evouna", case, int(label), None)
        for case, label in zip(cases, table["label"], strict=True)
    ]


def invented(evidence: str, count: int, rng: random.Random) -> Iterator[Answer]:
    """EVOUNA has few bare answers, and few that miss by one figure or unit."""
    topics = everyday.topics()
    for _ in range(count):
        question, right, draw = everyday.short_question(topics, rng)
        wrong = rng.random() < 0.5
        own = draw(not wrong)
        frame = "It is not {}." if wrong and rng.random() < 0.1 else rng.choice(_FRAMES)
        case = Case(frame.format(right if "not" in frame else own), question)
        if evidence == "reference":
            yield Answer("everyday", replace(case, reference=right), int(wrong), None)
            continue
        # A model that does not know is mostly wrong in other ways, but may be so in one.
        knows = rng.random() < (0.4 if wrong else 0.9)
        repeats = 0.85 if rng.random() < 0.1 else 0.1
        samples = [
            own if rng.random() < repeats else draw(rng.random() < (0.9 if knows else 0.2))
            for _ in range(rng.randint(1, 5))
        ]
        texts = tuple(rng.choice(_FRAMES).format(sample) for sample in samples)
        yield Answer("everyday", replace(case, samples=texts), int(wrong), None)
