"""Whether a text is in another language than English, which the default models cannot read."""

import re
import unicodedata
from functools import cache
from typing import Any

from hallu.detection.protocol import Case

CHARACTERS_READ = 1500
MIN_WORDS = 3
SENTENCE_WORDS = 8
# Other languages rarely have these words, so a text with this share of them needs no closer look.
MIN_ENGLISH_SHARE = 0.15
_ENGLISH = re.compile(
    "the|and|that|it|with|are|this|from|have|has|had|not|which|were|you|they|but|she|their|what"
    "|there|his|its|been|would|can|does|than|about|yes|of|know",
    re.IGNORECASE,
)
# How much likelier, in log-odds, another language must be: on all words, and on those not names.
MIN_LEAD, MIN_LEAD_WITHOUT_NAMES = 15.0, 2.5
# What English is mistaken for: pidgin, the Latin of its technical terms, and no language at all.
_AS_ENGLISH = ("en", "pcm", "la", "zxx")
_NOT_PROSE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|\S*(?:://|[_=@])\S*", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]+")


def unreadable_part(case: Case) -> str | None:
    """The first of its parts that is not in English: "response", "source" or "reference"."""
    short = len(case.response.split()) < SENTENCE_WORDS and not is_foreign(case.response)
    answers = re.split("[/;]", case.reference or "")
    parts = {
        # A short answer is in the language of its question.
        "response": [f"{case.question or ''} {case.response}" if short else case.response],
        "source": case.passages,
        "reference": [text for text in answers if len(text.split()) >= SENTENCE_WORDS],
    }
    for name, texts in parts.items():
        sizes = [(len(text), is_foreign(text)) for text in texts if text]
        # One passage in another language among many leaves most of the source readable.
        if 3 * sum(size for size, foreign in sizes if foreign) > sum(size for size, _ in sizes):
            return name
    return None


def is_foreign(text: str) -> bool:
    """Names, figures and code are in no language, so a text of only those is not foreign."""
    prose = _NOT_PROSE.sub(" ", text[:CHARACTERS_READ])
    words = _WORD.findall(prose)
    letters = "".join(words)
    if not letters.isascii() and 2 * sum(map(_is_latin, letters)) < len(letters):
        return len(letters) > 1
    # Shorter words, such as the "de la" of a name, say little.
    plain = [word for word in words if word.islower() and len(word) > 2]
    english = sum(bool(_ENGLISH.fullmatch(word)) for word in words)
    if not plain or len(words) < MIN_WORDS or english >= MIN_ENGLISH_SHARE * len(words):
        return False
    return _lead(words) >= MIN_LEAD and _lead(plain) >= MIN_LEAD_WITHOUT_NAMES


def _lead(words: list[str]) -> float:
    scores = dict(_identifier().rank(" ".join(words)))
    # Those with longer codes are dialects, known from so little text that they claim anything.
    best = max(score for code, score in scores.items() if len(code) == 2)
    return float(best - max(scores[code] for code in _AS_ENGLISH))


@cache
def _is_latin(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith("LATIN")


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
