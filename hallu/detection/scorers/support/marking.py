"""From doubted words to stretches of the response as it was given."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from hallu.detection.claims.amounts import amounts
from hallu.detection.claims.traced import Place, Traced
from hallu.models.words import words_of

Fault = Literal["unsupported", "contradicted"]

# Doubted words with no more than this many others between them are one stretch.
MAX_GAP_WORDS = 2
# Words that begin alike are taken for forms of one word, in any language.
STEM_LETTERS = 5
# A word this far from a stretch counts half in choosing the evidence to show beside it.
HALVING_CHARACTERS = 12

_OPTION = re.compile(r"(?<!\S)--?[a-z][\w-]*")


def stretches(text: Traced, doubted: Iterable[bool]) -> dict[Place, slice]:
    """Each stretch's place in the response, and in the text.

    `doubted` has a flag for each word. With none set, the stretch is the whole text.
    """
    words = words_of(text.text)
    wholes = [(each.start, each.end) for each in amounts(text.text)]
    wholes += [match.span() for match in _OPTION.finditer(text.text)]
    runs: list[Place] = []
    last = 0
    for number, ((start, end), flag) in enumerate(zip(words, doubted, strict=False)):
        word = text[start:end]
        if not (flag and word.place and (word.has_words or word.text in "$€£¥%")):
            continue
        # A figure is wrong together with its sign and its unit.
        first, final = next((w for w in wholes if w[0] <= start and end <= w[1]), (start, end))
        if runs and (number - last <= MAX_GAP_WORDS + 1 or first < runs[-1][1]):
            first = runs.pop()[0]
        runs.append((first, final))
        last = number
    parts = [slice(*run) for run in runs or [(0, len(text.text))]]
    return {place: part for part in parts if (place := text[part].place)}


def bearing_on(text: str, part: slice, statements: Sequence[str]) -> int:
    """Which statement has most of the words around a part of the text, above all the nearest."""

    def weight(start: int, end: int) -> float:
        gap, word = max(part.start - end, start - part.stop), text[start:end]
        tells = word[0].isalnum() and (len(word) > 3 or not word.islower())
        return float(0.5 ** (gap / HALVING_CHARACTERS)) if tells and gap >= 0 else 0.0

    weights = np.array([weight(*word) for word in words_of(text)])
    shared = ~np.array([unknown_words(text, statement) for statement in statements])
    return int((shared @ (weights / np.maximum(shared.sum(0), 1) ** 2)).argmax())


def unknown_words(text: str, known: str) -> list[bool]:
    """For each of the text's words, whether `known` has no form of it."""
    stems = {_stem(known[start:end]) for start, end in words_of(known)}
    return [_stem(text[start:end]) not in stems for start, end in words_of(text)]


def _stem(word: str) -> str:
    return word.casefold()[:STEM_LETTERS] if word.isalpha() else word.casefold()
