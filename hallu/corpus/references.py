"""Does a response give the reference answer? A deliberately plain rule that a reader can check."""

import re
import unicodedata

_ARTICLES = frozenset({"a", "an", "the"})
_NEGATIONS = frozenset({"not", "never", "t"})  # "isn't" splits into "isn" and "t"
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


def alternatives(reference: str) -> list[str]:
    """Split at `;` and `/`, but not inside a date or a fraction such as 1/2."""
    date_or_fraction = r"\b\d{1,2}/\d{1,2}(?:/\d{2,4})?\b(?!/)"
    parts = re.findall(rf"(?:{date_or_fraction}|[^/;])+", reference)
    return [part.strip() for part in parts if part.strip()]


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
    words = _without_articles(plain_words(response))
    for alternative in alternatives(reference):
        wanted = _without_articles(plain_words(alternative))
        if wanted and any(
            words[start : start + len(wanted)] == wanted
            and (start == 0 or words[start - 1] not in _NEGATIONS)
            for start in range(len(words))
        ):
            return True
    return False


def _without_articles(words: list[str]) -> list[str]:
    return [word for word in words if word not in _ARTICLES] or words
