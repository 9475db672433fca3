"""CSV that is safe to open in a spreadsheet: text never runs as a formula."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from hallu.corpus.table import Spelt, as_text

if TYPE_CHECKING:
    import pandas as pd

# Apostrophes in front count as well, so that removing one always gives back the original.
_FORMULA = re.compile(r"'*(?![-+]\d+(?:\.\d+)?(?:[eE][-+]?\d+)?\Z)(?:\s*[-+=@＝＋－＠]|[\t\r])")
# The writer quotes a cell for the characters of its row ending. With plain LF it would leave a CR
# bare, to start a new row with whatever follows it. No stored text holds the last character.
_ROW_END = "\r\n\udfff"


def to_csv(frame: pd.DataFrame, *, header: bool = True, as_python: Collection[str] = ()) -> str:
    """The frame without its index. Importing the result gives back the original text.

    Lists and objects are written as JSON, except in the columns named `as_python`.
    """
    import pandas as pd

    safe = frame.rename(columns=guarded)
    for position, (name, dtype) in enumerate(frame.dtypes.items()):
        if dtype.kind == "O":
            cells = map(guarded if name in as_python else _cell, frame.iloc[:, position])
            safe.isetitem(position, pd.Series(cells, frame.index, dtype=object).array)
    text = safe.to_csv(index=False, header=header, lineterminator=_ROW_END)
    return text.replace(_ROW_END, "\n")


def guarded(value: object) -> object:
    """Text that a spreadsheet would run gets the apostrophe that marks it as text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: object) -> object:
    if isinstance(value, list | tuple | dict | Spelt):
        return as_text(value) or json.dumps(value)
    return guarded(value)
