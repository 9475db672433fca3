"""Cleaning, stop words and stemming, and whether a study's settings suit a text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cache

from hallu.errors import HalluError
from hallu.paper.stop_lists import STOP_LISTS
from hallu.settings import Settings

# NLTK's list, repeated because importing NLTK takes seconds.
SNOWBALL_LANGUAGES = (
    *("arabic", "danish", "dutch", "english", "finnish", "french", "german", "hungarian"),
    *("italian", "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish"),
)

_RUN = re.compile(r"[^\W_]+")
# Runs of letters are not words in these: they have no spaces, or write vowels as marks.
_UNSEGMENTED_SCRIPTS = frozenset(
    {"CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "DEVANAGARI"}
    | {"BENGALI", "GURMUKHI", "GUJARATI", "TAMIL", "TELUGU", "KANNADA", "MALAYALAM", "SINHALA"}
)
# Only to recognise English: scikit-learn's list is slow to import, and has foreign words in it.
_ENGLISH_MARKERS = frozenset(
    {"the", "of", "and", "to", "is", "that", "it", "for", "with", "are", "this", "be", "by", "in"}
    | {"was", "on", "as", "at", "from", "have", "has", "not", "which", "were", "you", "they", "a"}
    | {"an", "or", "but", "he", "she", "we", "i", "his", "her", "their", "will", "what", "there"}
)
_MIN_FOREIGN_WORDS = 3
_MIN_FOREIGN_SHARE = 0.2


def validate(settings: Settings) -> None:
    """Refuse a stemmer or a list of stop words that does not exist."""
    stemmers = ("porter", "none", *SNOWBALL_LANGUAGES)
    if settings.stemmer not in stemmers:
        raise HalluError(
            f"Unknown stemmer {settings.stemmer!r}. Use one of: {', '.join(stemmers)}."
        )
    lists = ("english", *STOP_LISTS, "none")
    # Nobody wants a list of one word: it is a language that we lack, or a slip.
    if settings.stop_words not in lists and len(tokens(settings.stop_words)) < 2:
        raise HalluError(
            f"There is no list of stop words named {settings.stop_words!r}. Use one of: "
            f"{', '.join(lists)}; or give the words themselves, separated by spaces."
        )


def tokens(text: str) -> list[str]:
    """The runs of letters and digits, in NFKC and lower case."""
    return _RUN.findall(unicodedata.normalize("NFKC", text).lower())


@cache
def stop_words(settings: Settings) -> frozenset[str]:
    validate(settings)
    if settings.stop_words == "english":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)
    if settings.stop_words == "none":
        return frozenset()
    return STOP_LISTS.get(settings.stop_words) or frozenset(tokens(settings.stop_words))


def clean(settings: Settings, text: str) -> str:
    dropped = stop_words(settings)
    return " ".join(token for token in tokens(text) if token not in dropped)


@cache
def stemmer(settings: Settings) -> Callable[[str], str]:
    validate(settings)
    if settings.stemmer == "none":
        return str
    from nltk.stem import PorterStemmer, SnowballStemmer

    chosen = PorterStemmer() if settings.stemmer == "porter" else SnowballStemmer(settings.stemmer)
    return cache(chosen.stem)


def unsuited(settings: Settings, text: str) -> str | None:
    """A sentence on why the settings cannot handle the text, or None if nothing says so."""
    script = _main_script(text)
    if script in _UNSEGMENTED_SCRIPTS:
        return (
            f"The text is mostly in {_script_name(script)} script, whose words the keyword step "
            "cannot separate, so its keywords mean little."
        )
    expected = _expected_language(settings)
    remedy = "Use a study with multilingual models and that language's stop words and stemmer."
    if expected and script != "LATIN":
        return (
            f"The text is mostly in {_script_name(script)} script, but the study is set up for "
            f"{expected.title()}. {remedy}"
        )
    if expected and (found := _other_language(text, expected)):
        return (
            f"The text looks {found.title()}, but the study is set up for {expected.title()}. "
            f"{remedy}"
        )
    return None


def _expected_language(settings: Settings) -> str | None:
    default = Settings()
    if (
        settings.keyword_model == default.keyword_model
        or settings.embedding_model == default.embedding_model
    ):
        return "english"
    return settings.stop_words if settings.stop_words in ("english", *STOP_LISTS) else None


def _main_script(text: str) -> str:
    if text.isascii():
        return "LATIN"
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", text))
    scripts = Counter(map(_script_of, letters))
    return scripts.most_common(1)[0][0] if scripts else "LATIN"


@cache
def _script_of(letter: str) -> str:
    return re.split("[ -]", unicodedata.name(letter, "UNKNOWN"))[0]


def _script_name(script: str) -> str:
    return "Chinese" if script == "CJK" else script.title()


def _other_language(text: str, expected: str) -> str | None:
    """A language whose function words clearly outnumber those of the expected one."""
    words = tokens(text)
    markers = STOP_LISTS | {"english": _ENGLISH_MARKERS}
    own = markers.pop(expected)
    # Single letters are initials and the ends of contractions as often as they are words.
    foreign = [word for word in words if len(word) > 1 and word not in own]
    distinct = set(foreign)
    language = max(markers, key=lambda name: len(markers[name] & distinct))
    if len(markers[language] & distinct) < _MIN_FOREIGN_WORDS:
        return None
    count = sum(word in markers[language] for word in foreign)
    outnumbers = count > 2 * sum(word in own for word in words)
    return language if outnumbers and count >= _MIN_FOREIGN_SHARE * len(words) else None
