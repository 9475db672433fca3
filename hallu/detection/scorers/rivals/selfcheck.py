"""SelfCheckGPT with entailment: do the other samples contradict the response's sentences?"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from hallu.detection.claims.sentences import split_sentences, word_count
from hallu.detection.protocol import Case, Reading
from hallu.detection.toolkit import Toolkit

# Every sentence is read beside every sample, so the cost grows with the square of their length.
SAMPLE_WORDS = 250
MIN_SAMPLES = 3


class SelfCheck:
    """The mean, over sentences and samples, of P(contradiction) against P(entailment)."""

    name = "selfcheck"
    version = 1
    evidence = ("samples",)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        pairs = [
            [(sample, own.text) for own in split_sentences(c.response) for sample in _samples(c)]
            for c in cases
        ]
        entailed, contradicted = tools.entailment([pair for own in pairs for pair in own]).T
        against = contradicted / np.maximum(entailed + contradicted, np.finfo(np.float32).tiny)
        parts = np.split(against, list(accumulate(map(len, pairs)))[:-1])
        return [Reading(float(part.mean())) if len(part) else None for part in parts]


def _samples(case: Case) -> tuple[str, ...]:
    fitting = sum(total <= SAMPLE_WORDS for total in accumulate(map(word_count, case.samples)))
    return case.samples[: max(fitting, MIN_SAMPLES)]
