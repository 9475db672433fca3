"""CSV that is safe to open in a spreadsheet: text never runs as a formula."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# Apostrophes in front count as well, so that removing one always gives back the original.
_FORMULA = re.compile(r"'*(?![-+]\d+(?:\.\d+)?(?:[eE][-+]?\d+)?\Z)(?:\s*[-+=@＝＋－＠]|[\t\r])")
# The writer quotes a cell for the characters of its row ending. With plain LF it would leave a CR
# bare, to start a new row with whatever follows it. No stored text holds the last character.
_ROW_END = "\r\n\udfff"


def to_csv(frame: pd.DataFrame) -> str:
    """The frame without its index. Importing the result gives back the original text."""
    safe = frame.rename(columns=guarded)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(guarded).array)
    return safe.to_csv(index=False, lineterminator=_ROW_END).replace(_ROW_END, "\n")


def guarded(value: object) -> object:
    """Text that a spreadsheet would run gets the apostrophe that marks it as text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
