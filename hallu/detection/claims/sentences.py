"""Sentences and words, with their place in the text."""

import re
from dataclasses import dataclass
from math import ceil

from sentencex import get_sentence_boundaries

MAX_WORDS = 60

# The length limit gives scripts without spaces something like words to be counted in.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u3040-\u30ff\u3400-\u9fff]{1,24}")
# Stops that sentencex takes for an end: before a figure, and in a German date or a list's number.
_NOT_AN_END = re.compile(
    r"(?:\b(?:approx|ca|est|incl|excl|max|min|avg|tel|ext|ref)\.|\b(?:am|vom|zum|de[mnr])\s\d\d?\.)$"
    r"|^\d\d?\.$",
    re.IGNORECASE,
)
_CLAUSE_ENDS = (".", "!", "?", ";", ":", ",", "，", "；", "،")


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    end: int


def split_sentences(text: str) -> list[Sentence]:
    """All of the text's words, in pieces of at most `MAX_WORDS`."""
    found = get_sentence_boundaries("en", text.encode(errors="replace").decode())
    sentences = []
    start = 0
    for end in [*(boundary["end_index"] for boundary in found), len(text)]:
        tail = text[max(start, end - 20) : end].strip(" ")
        if end < len(text) and _NOT_AN_END.search(tail):
            continue
        sentences += [
            Sentence(text[first:last], first, last)
            for first, last in _pieces(list(_WORD.finditer(text, start, end)))
            if any(character.isalnum() for character in text[first:last])
        ]
        start = end
    return sentences


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def opening(text: str, words: int) -> str:
    """The first `words` words."""
    ends = [match.end() for match, _ in zip(_WORD.finditer(text), range(words), strict=False)]
    return text[: ends[-1]].strip() if ends else ""


def ending(text: str, words: int) -> str:
    """The last `words` words."""
    starts = [match.start() for match in _WORD.finditer(text)][-words:]
    return text[starts[0] :].strip() if starts else ""


def _pieces(words: list[re.Match[str]]) -> list[tuple[int, int]]:
    """A long sentence in parts of like length, cut after a clause where one ends nearby."""
    pieces, first = [], 0
    while left := len(words) - first:
        size = left
        if left > MAX_WORDS:
            even = left / ceil(left / MAX_WORDS)
            size = min(
                range(MAX_WORDS // 4, MAX_WORDS + 1),
                key=lambda n: abs(n - even) - 20 * words[first + n - 1][0].endswith(_CLAUSE_ENDS),
            )
        pieces.append((words[first].start(), words[first + size - 1].end()))
        first += size
    return pieces
