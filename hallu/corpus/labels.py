"""What a file's labels mean. Where 1 or true could be either class, the user is asked."""

import re
import unicodedata
from collections import Counter
from typing import get_args

from hallu import progress
from hallu.corpus import columns
from hallu.corpus.layout import Layout, Meaning
from hallu.corpus.table import Table, as_text
from hallu.errors import HalluError
from hallu.phrases import listed

_UNLABELLED = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "unlabelled", "unlabeled"}
)
_YES = frozenset({"true", "yes", "y", "t", "wahr", "ja", "vrai", "oui", "verdadero", "sí"})
_NO = frozenset({"false", "no", "n", "f", "falsch", "nein", "faux", "non", "falso"})
_DIGIT = re.compile(r"(\d)(?:[.,]0+)?(?:e[-+]?0+)?")
_CLASSES = dict.fromkeys(columns.TRUE_IS_HALLUCINATED.split(), 1) | dict.fromkeys(
    columns.TRUE_IS_GENUINE.split(), 0
)
# These name a class as values, though a column that is headed so could be about anything.
_VERDICTS = (
    _CLASSES
    | dict.fromkeys(("fail", "failed", "bad", "inaccurate", "inconsistent", "ungrounded"), 1)
    | dict.fromkeys(("notfactual", "nonfactual", "notfaithful", "notsupported", "notgrounded"), 1)
    | dict.fromkeys(("pass", "passed", "good", "ok", "right", "consistent"), 0)
)
MAPPED_TO = {"hallucinated": 1, "genuine": 0, "unlabelled": None}


class UnclearDirectionError(HalluError):
    """The labels are yes or no, and nothing says yes to what."""


def read(table: Table, header: str, layout: Layout) -> list[int | None]:
    """1 for hallucinated, 0 for genuine."""
    means = layout.label_means
    if means is not None and means not in get_args(Meaning):
        raise HalluError(f"A label cannot mean {means!r}. Use hallucinated or genuine.")
    values = [as_text(cell) for cell in table.columns[header]]
    mapped = _mapped(layout)
    positive = _CLASSES.get(means or implied_meaning(table, header) or "")
    classes: dict[str, int | None] = {}
    for value in dict.fromkeys(values):
        word = _word(value)
        if word in mapped or word in _UNLABELLED:
            classes[value] = mapped.get(word)
        elif _is_yes_or_no(word):
            if positive is None:
                unclear = next((v for v in values if _word(v) in _YES | _NO), value)
                raise UnclearDirectionError(
                    f"{table.fault(values.index(unclear), header, repr(unclear))} could be either "
                    "class. Say what 1, true and yes mean (--label-means hallucinated, or "
                    "genuine), or head the column 'hallucinated' or 'correct'."
                )
            classes[value] = positive if word in _YES or word == "1" else 1 - positive
        elif columns.plain(word) in _VERDICTS:
            classes[value] = _VERDICTS[columns.plain(word)]
        else:
            raise table.fault(
                values.index(value),
                header,
                f"{value[:60]!r} is not a label that hallu knows. Say whether it is hallucinated, "
                f"genuine or unlabelled (--label-value {value.strip()[:60] + '=genuine'!r}), or "
                "leave the column out (--label-column '').",
            )
    _tell(header, classes)
    return [classes[value] for value in values]


def unknown_values(table: Table, header: str) -> list[str]:
    """The values that the user has to give a meaning, the commonest first."""
    values = Counter(as_text(cell).strip() for cell in table.columns[header])
    words = {_word(value): value for value, _ in values.most_common()}
    return [
        value for word, value in words.items() if word not in _UNLABELLED and not _is_label(word)
    ]


def has_direction(table: Table, header: str) -> bool:
    """Whether any label is a yes or a no, as opposed to the name of a class."""
    return any(map(_is_yes_or_no, _words(table, header)))


def implied_meaning(table: Table, header: str) -> Meaning | None:
    """What 1, true and yes mean, where that goes without saying."""
    name = columns.plain(header)
    if name in _CLASSES:
        return "hallucinated" if _CLASSES[name] else "genuine"
    # Under the standard header, 1 is hallucinated by definition. True could be "is true".
    return "hallucinated" if name == "label" and not _words(table, header) & (_YES | _NO) else None


def could_be_labels(table: Table, header: str) -> bool:
    """Whether the column has two values, and both read as labels."""
    words = _words(table, header) - _UNLABELLED
    return len(words) == 2 and all(map(_is_label, words))


def _mapped(layout: Layout) -> dict[str, int | None]:
    meanings = {**MAPPED_TO, "1": 1, "0": 0, "": None, "unlabeled": None}
    mapped = {
        _word(as_text(value)): _word(as_text(to)) for value, to in layout.label_values.items()
    }
    for meaning in mapped.values():
        if meaning not in meanings:
            raise HalluError(
                f"A label cannot mean {meaning!r}. Use hallucinated, genuine or unlabelled."
            )
    return {word: meanings[meaning] for word, meaning in mapped.items()}


def _tell(header: str, classes: dict[str, int | None]) -> None:
    meanings = [
        f"{listed(values[:5], 'or')} is {name}"
        for name, label in list(MAPPED_TO.items())[:2]
        if (values := [repr(v) for v, found in classes.items() if found == label and v != name])
    ]
    if meanings:
        progress.note(f"In {header!r}, {listed(meanings)}.")


def _is_yes_or_no(word: str) -> bool:
    return word in ("0", "1") or word in _YES or word in _NO


def _is_label(word: str) -> bool:
    return _is_yes_or_no(word) or columns.plain(word) in _VERDICTS


def _words(table: Table, header: str) -> set[str]:
    # A long cell is no label, and normalising every response would be slow.
    return {_word(text[:50]) for text in set(map(as_text, table.columns[header]))}


def _word(value: str) -> str:
    word = unicodedata.normalize("NFKC", value).strip().casefold()
    return digit[1] if (digit := _DIGIT.fullmatch(word)) else word
