"""What a file's labels mean. Where 1 or true could be either class, the user is asked."""

import re
import unicodedata
from typing import Literal, get_args

from hallu.corpus import columns
from hallu.corpus.table import Table, as_text
from hallu.errors import HalluError

Meaning = Literal["hallucinated", "genuine"]

_UNLABELLED = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "unlabelled", "unlabeled"}
)
_YES = frozenset({"true", "yes", "y", "t", "wahr", "ja", "vrai", "oui", "verdadero", "sí"})
_NO = frozenset({"false", "no", "n", "f", "falsch", "nein", "faux", "non", "falso"})
_DIGIT = re.compile(r"([01])(?:[.,]0+)?(?:e[-+]?0+)?")
_CLASSES = dict.fromkeys(columns.TRUE_IS_HALLUCINATED.split(), 1) | dict.fromkeys(
    columns.TRUE_IS_GENUINE.split(), 0
)


class UnclearDirectionError(HalluError):
    """The labels are yes or no, and nothing says yes to what."""


def read(table: Table, header: str, means: Meaning | None = None) -> list[int | None]:
    """1 for hallucinated, 0 for genuine. `means` is the class that 1, true and yes stand for."""
    if means is not None and means not in get_args(Meaning):
        raise HalluError(f"A label cannot mean {means!r}. Use hallucinated or genuine.")
    values = [as_text(cell) for cell in table.columns[header]]
    positive = _CLASSES.get(means or implied_meaning(table, header) or "")
    classes: dict[str, int | None] = {}
    for value in dict.fromkeys(values):
        word = _word(value)
        if word in _UNLABELLED:
            classes[value] = None
        elif (digit := _DIGIT.fullmatch(word)) or word in _YES or word in _NO:
            if positive is None:
                unclear = next((v for v in values if _word(v) in _YES | _NO), value)
                raise UnclearDirectionError(
                    f"{table.fault(values.index(unclear), header, repr(unclear))} could be either "
                    "class. Say what 1, true and yes mean, with --label-means hallucinated or "
                    "--label-means genuine, or head the column 'hallucinated' or 'correct'."
                )
            affirmed = digit[1] == "1" if digit else word in _YES
            classes[value] = positive if affirmed else 1 - positive
        elif columns.plain(word) in _CLASSES:
            classes[value] = _CLASSES[columns.plain(word)]
        else:
            raise table.fault(
                values.index(value),
                header,
                f"{value[:60]!r} is not a label. Use 1 or hallucinated, 0 or genuine, yes or no, "
                "true or false, or leave the cell empty.",
            )
    return [classes[value] for value in values]


def has_direction(table: Table, header: str) -> bool:
    """Whether any label is a yes or a no, as opposed to the name of a class."""
    return any(_DIGIT.fullmatch(word) or word in _YES | _NO for word in _words(table, header))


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
    return len(words) == 2 and all(
        _DIGIT.fullmatch(word) or word in _YES | _NO or columns.plain(word) in _CLASSES
        for word in words
    )


def _words(table: Table, header: str) -> set[str]:
    # A long cell is no label, and normalising every response would be slow.
    return {_word(text[:50]) for text in set(map(as_text, table.columns[header]))}


def _word(value: str) -> str:
    return unicodedata.normalize("NFKC", value).strip().casefold()
