"""CSV and its relatives. The separator is the one under which the header makes most sense."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from hallu.corpus import limits, sheets
from hallu.corpus.sheets import Row
from hallu.corpus.table import Table
from hallu.errors import HalluError

SEPARATORS = ",\t;|"
# For a file of one column, where a comma is only a comma. No decoded text holds this character.
_NO_SEPARATOR = "\udfff"
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_EXCEL_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


class _QuotingError(HalluError):
    pass


def read(name: str, text: str, expected: Collection[str] = ()) -> Table:
    # Cells are held to their limits later, when the column can be named.
    csv.field_size_limit(limits.MAX_FILE_BYTES)
    # Where rows end in CRLF or CR, the breaks inside cells were converted along with them.
    if (first_break := re.search(r"\r\n?|\n", text)) and first_break[0] != "\n":
        text = text.replace(first_break[0], "\n")
    separators = SEPARATORS
    if declared := _EXCEL_DECLARATION.match(text):
        separators, text = declared[1], text[declared.end() :]
    dialect = _dialect(text, separators, expected)
    try:
        return sheets.to_table(name, _rows(name, text, **dialect, strict=True), expected)
    except _QuotingError:
        if not _is_unquoted(text, dialect["delimiter"]):
            raise
    return sheets.to_table(name, _rows(name, text, **dialect, quoting=csv.QUOTE_NONE), expected)


def _dialect(text: str, separators: str, expected: Collection[str]) -> dict[str, Any]:
    best: tuple[int, bool, int, int] = (-1, False, 0, 0)
    dialect: dict[str, Any] = {"delimiter": _NO_SEPARATOR}
    for separator in separators:
        top: list[Row] = []
        with suppress(_QuotingError):
            top = sheets.top_rows(_rows("", text, delimiter=separator))
        if not top:
            continue
        place, known = sheets.find_header(top, expected)
        header = top[place][1]
        regular = sum(len(cells) == len(header) for _, cells in top[place:])
        if (merit := (known, len(header) > 1, regular, len(header))) > best:
            best = merit
            dialect = {
                "delimiter": separator if len(header) > 1 else _NO_SEPARATOR,
                # Only when the header is spaced out, as a response may begin with a space.
                "skipinitialspace": len(header) > 1 and all(h[:1] == " " for h in header[1:]),
            }
    return dialect


def _rows(name: str, text: str, **dialect: Any) -> Iterator[Row]:
    lines = (line[0] for line in _LINE.finditer(text))
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, **dialect), 1):
            yield number, cells
    except csv.Error as error:
        raise _QuotingError(
            f"{name}, row {number + 1}, column {_broken_column(text, number, dialect)}: the double "
            "quote that opens the cell does not close at its end. Close it, and write quotes "
            'inside a quoted cell twice ("").'
        ) from error


def _broken_column(text: str, rows_before: int, dialect: dict[str, Any]) -> int:
    separator = re.escape(dialect["delimiter"])
    cell = rf'(?: *"(?:[^"]++|"")*+"|(?!")[^{separator}\r\n]*+)'
    row = re.compile(rf"(?:{cell}{separator})*+{cell}(?:\r\n?|\n)")
    leading_cell = re.compile(cell + separator)
    position, column = 0, 1
    for _ in range(rows_before):
        position = match.end() if (match := row.match(text, position)) else position
    while match := leading_cell.match(text, position):
        position, column = match.end(), column + 1
    return column


def _is_unquoted(text: str, separator: str) -> bool:
    """Whether each line is a whole row, as in lists and TSV files written without any quoting."""
    lines = [line for line in text.split("\n") if line.strip()]
    if separator == _NO_SEPARATOR:
        return all(line.count('"') % 2 == 0 for line in lines)
    return separator == "\t" and len({line.count("\t") for line in lines}) == 1
