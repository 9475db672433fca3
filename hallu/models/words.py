"""The words that the claim checker gives a score each. Importing this does not load torch."""

import re

_LETTERS = r"[^\W\u3040-\u30ff\u3400-\u9fff]+"
_WORD = re.compile(rf"\d+(?:[.,:/]\d+)+|{_LETTERS}(?:['’-]{_LETTERS})*|\S")


def words_of(text: str) -> list[tuple[int, int]]:
    """Where each word or sign starts and ends. Chinese and Japanese go by character."""
    return [match.span() for match in _WORD.finditer(text)]
