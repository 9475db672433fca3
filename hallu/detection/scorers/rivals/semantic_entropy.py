"""Semantic entropy: how many different things a question's answers mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hallu.detection.protocol import Case, Reading
from hallu.detection.scorers.rivals.answers import answer_sets
from hallu.detection.scorers.rivals.likelihood import Likelihoods
from hallu.detection.toolkit import Toolkit
from hallu.models.cache import Pair


@dataclass(frozen=True)
class SemanticEntropy:
    """Meanings are weighted by their answers' length-normalised likelihoods, or else counted."""

    likelihoods: Likelihoods
    name = "semantic_entropy"
    version = 1
    evidence = ("samples",)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        sets, answers = answer_sets(cases)
        surprise = self.likelihoods.surprise(answers, tools)
        # "1901" means nothing without its question.
        texts = [[f"{a.question or ''} {a.response}".strip() for a in own] for own in sets]
        readings: list[Reading | None] = []
        for own, meanings in zip(sets, meanings_of(texts, tools), strict=True):
            weighted = all(answer in surprise for answer in own)
            weights = np.exp([-surprise[answer] for answer in own]) if weighted else None
            shares = np.bincount(meanings, weights)
            shares = shares / shares.sum()
            readings.append(Reading(float(-shares @ np.log(shares))))
        return readings


def meanings_of(sets: list[list[str]], tools: Toolkit) -> list[list[int]]:
    """A number for each text. It joins the first meaning whose first text it entails both ways.

    Every set finds its next meaning in the same round, so that the model sees large batches.
    """
    numbers: list[dict[str, int]] = [{} for _ in sets]
    left = [list(dict.fromkeys(texts)) for texts in sets]
    meaning = 0
    while any(left):
        one_way = _entailed([(texts[0], text) for texts in left for text in texts[1:]], tools)
        both_ways = _entailed([(second, first) for first, second in one_way], tools)
        for known, texts in zip(numbers, left, strict=True):
            known |= {t: meaning for t in texts if t == texts[0] or (t, texts[0]) in both_ways}
            texts[:] = [text for text in texts if text not in known]
        meaning += 1
    return [[known[text] for text in texts] for known, texts in zip(numbers, sets, strict=True)]


def _entailed(pairs: list[Pair], tools: Toolkit) -> set[Pair]:
    entailment = tools.entailment(pairs)[:, 0]
    return {pair for pair, chance in zip(pairs, entailment, strict=True) if chance > 0.5}
