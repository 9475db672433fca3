"""Sentences, with their place in the text."""

import re
from dataclasses import dataclass

MAX_WORDS = 60

# A stop after an initial or a common abbreviation does not end a sentence.
_ABBREVIATIONS = [
    "Mr",
    "Mrs",
    "Ms",
    "Dr",
    "Prof",
    "St",
    "Mt",
    "Jr",
    "Sr",
    "Inc",
    "Ltd",
    "Co",
    "vs",
    "approx",
    "Gen",
    "Sen",
    "Rev",
    "ca",
]
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word})" for word in ("[A-Za-z]", *_ABBREVIATIONS))
_END = re.compile(
    rf"(?:{_NOT_ABBREVIATED}\.(?!\s+\d+\s*,|(?<=No\.)\s+\d)|[!?])[\"”’)\]]*(?=\s)|[。！？]|\n"
)
_LIST_MARKER = re.compile(r"\s*(?:(?:\d{1,2}[.)]|[-*•#]+)(?:\s+|$)(?=\S))?")
# The length limit gives scripts without spaces something like words to be counted in.
_WORD = re.compile(r"\S{1,24}")


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    end: int


def split_sentences(text: str) -> list[Sentence]:
    """All of the text's words, in pieces of at most `MAX_WORDS`. List markers are left out."""
    sentences = []
    start = 0
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        if end < len(text) and re.fullmatch(r"\s*\d{1,2}\.", text[start:end]):
            continue
        marker = _LIST_MARKER.match(text, start, end)
        words = list(_WORD.finditer(text, marker.end() if marker else start, end))
        for first in range(0, len(words), MAX_WORDS):
            piece = words[first : first + MAX_WORDS]
            span = piece[0].start(), piece[-1].end()
            if any(character.isalnum() for character in text[slice(*span)]):
                sentences.append(Sentence(text[slice(*span)], *span))
        start = end
    return sentences


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def opening(text: str, words: int) -> str:
    """The first `words` words."""
    ends = [match.end() for match, _ in zip(_WORD.finditer(text), range(words), strict=False)]
    return text[: ends[-1]].strip() if ends else ""
