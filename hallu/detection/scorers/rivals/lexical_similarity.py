"""Lexical similarity: how little of their wording a question's answers share."""

import re
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from hallu.detection.protocol import Case, Reading
from hallu.detection.toolkit import Toolkit


class LexicalSimilarity:
    """One minus the mean ROUGE-L F1 over all pairs of answers."""

    name = "lexical_similarity"
    version = 1
    evidence = ("samples",)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        readings: list[Reading | None] = []
        for case in cases:
            texts = sorted((case.response, *case.samples))
            words = [re.findall(r"[^\W_]+", text.casefold()) for text in texts]
            readings.append(Reading(1 - fmean(rouge_l(*pair) for pair in combinations(words, 2))))
        return readings


def rouge_l(first: Sequence[str], second: Sequence[str]) -> float:
    """F1 of the longest common subsequence, whose table's rows are the bits of one integer."""
    places: dict[str, int] = {}
    for place, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << place
    row = full = (1 << len(first)) - 1
    for word in second:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & full
    common = len(first) - row.bit_count()
    return 2 * common / (len(first) + len(second)) if common else 0.0
