"""What a file's labels mean. Where 1 or true could be either class, the user is asked."""

import re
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
_DIGIT = re.compile(r"([01])(?:[.,]0+)?")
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
    yes_class = _CLASSES.get(means or columns.plain(header))
    # Under the standard header, 1 is hallucinated by definition.
    one_class = 1 if yes_class is None and columns.plain(header) == "label" else yes_class
    classes: dict[str, int | None] = {}
    for value in dict.fromkeys(values):
        word = value.strip().casefold()
        if word in _UNLABELLED:
            classes[value] = None
        elif (digit := _DIGIT.fullmatch(word)) or word in _YES or word in _NO:
            positive = one_class if digit else yes_class
            if positive is None:
                raise UnclearDirectionError(
                    f"{table.fault(values.index(value), header, repr(value))} could mean either "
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
