"""Does a response give the reference answer? A deliberately plain rule that a reader can check."""

import re
import unicodedata
from typing import Any

from hallu.corpus.literals import parsed
from hallu.corpus.table import as_text

_ARTICLES = frozenset({"a", "an", "the"})
_NEGATIONS = frozenset({"not", "never", "t", "minus"})  # "isn't" splits into "isn" and "t"
# Chinese, Japanese, Korean and Thai put no space between a word and what follows it.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_TENS_VALUES = {word: 10 * i for i, word in enumerate(_TENS.split(), 2)}
_UNIT_VALUES = {word: i for i, word in enumerate(_UNITS.split())}
_NUMBERS = {word: i for i, word in enumerate(_ORDINALS.split(), 1)} | _UNIT_VALUES | _TENS_VALUES
_COMPOUND_NUMBER = re.compile(
    rf"\b({'|'.join(_TENS_VALUES)})[- ]({'|'.join(_UNITS.split()[1:10])})\b"
)
_WITH_A_SLASH_INSIDE = (
    r"\b(?:[a-z]+://|www\.)[^\s;]+",  # https://example.org/a
    r"(?<![^\s;])[~.]{0,2}/[\w.-]+(?:/[\w.-]*)+",  # /usr/bin
    r"(?<![\w.])[\w-]+\.(?:com|org|net|io|gov|edu)/[^\s;]+",  # example.org/a
    r"\b(?:application|text|image|audio|video)/(?:json|html|xml|plain|csv|pdf|png|jpeg|mp4)\b",
    r"\b\d{4}/\d\d?/\d\d?\b(?!/\d\d?\b)",  # 2020/05/12
    r"\b\d\d?/\d\d?(?:/\d{2,4})?\b(?!/)",  # 12/05/2020, 1/2, 24/7
    r"\b(?:0\d/\d{4}|\d{4}/\d\d|1/10{2,})\b(?![/.,]\d| [A-Z])",  # 05/2020, 1979/80, 1/1000
    r"\b\d{2,3}/\d{2,3}(?= ?mm ?Hg)|\b\d+(?:\.\d+){3}/\d\d?\b",  # 120/80 mmHg, 10.0.0.0/8
    r"(?<![A-Za-z]{5})(?<=[\w²³$€£])"
    r"/(?:(?:s|sec|h|hr|min|k?g|[md]?[lL]|mol|[ck]?m)[²³23]?)\b(?![.'’-]\w)",  # km/h
    r"(?<=[a-zB$€£])/(?:second|minute|hour|day|week|month|year)\b|"  # mg/day
    r"[$€£][\d.,]+/[a-z]+\b",  # $5/month
    r"\b(?:and/or|w/o|c/o|n/a)\b",
    # Two short abbreviations: TCP/IP, I/O, HTTP/2. Two that start alike are spellings: USA/US.
    r"(?<![\w-])(?<![A-Z]/)(?![A-E]/[A-E]\b(?! \w))(?=([A-Z][A-Z]?+))[A-Z]{1,4}"
    r"/(?!\1)(?:[A-Z]{1,4}|\d(?:\.\d)?)\b(?![.']\w|/[A-Z]+\b)",
)
_ALTERNATIVE = re.compile(rf"(?:{'|'.join(_WITH_A_SLASH_INSIDE)}|[^/;])+")


def as_reference(cell: Any) -> str:
    """A list, or its spelling, is one of right answers. A text such as "[1, 2]" is one answer."""
    items = parsed(cell)
    if isinstance(items, list | tuple) and (
        not isinstance(cell, str) or all(isinstance(item, str) for item in items)
    ):
        return "; ".join(filter(None, (as_text(item).strip() for item in items)))
    return as_text(cell).strip()


def alternatives(reference: str) -> list[str]:
    """Split at `;` and `/`, but not at a slash that is part of one thing, such as TCP/IP."""
    return [part for match in _ALTERNATIVE.finditer(reference) if (part := match[0].strip())]


def plain_words(text: str) -> list[str]:
    """Words without case or accents, and numbers as digits however they were written."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    text = decomposed if decomposed.isascii() else re.sub("[\u0300-\u036f]", "", decomposed)
    text = _COMPOUND_NUMBER.sub(lambda m: str(_NUMBERS[m[1]] + _NUMBERS[m[2]]), text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)|(?<=\d)(?:st|nd|rd|th)\b", "", text)
    words = re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text)
    return [str(_NUMBERS.get(word, word)) for word in words]


def matches_reference(response: str, reference: str) -> bool:
    """Whether an alternative occurs in the response as whole words, and not just after a "not"."""
    words = plain_words(_signs_as_words(response))
    return any(_occurs(each, response, words) for each in alternatives(reference))


def _occurs(alternative: str, response: str, words: list[str]) -> bool:
    if _UNSPACED.search(alternative):
        return alternative in response
    if re.fullmatch("[A-Za-z]", alternative):
        # An option's letter, which must not be taken for the article.
        return bool(re.search(rf"\b{alternative.upper()}\b", response)) or words == [
            alternative.lower()
        ]
    wanted = plain_words(_signs_as_words(alternative))
    if len(wanted) > 1 and wanted[0] in _ARTICLES:
        del wanted[0]
    return bool(wanted) and any(
        words[start : start + len(wanted)] == wanted
        and not _is_denied(words[max(start - 2, 0) : start])
        for start in range(len(words))
        if words[start] == wanted[0]
    )


def _is_denied(before: list[str]) -> bool:
    return bool(_NEGATIONS.intersection([word for word in before if word not in _ARTICLES][-1:]))


def _signs_as_words(text: str) -> str:
    """So that -40 is not 40, and C++ is not C#."""
    text = re.sub(r"(?<![\w).%])[-−](?=\d)", " minus ", text)
    return re.sub(r"(?<=[A-Za-z])(\+\+|#)", lambda m: "sharp" if m[0] == "#" else "plus", text)
