"""CSV and its relatives. The separator is the one under which the header makes most sense."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from hallu.corpus import limits, sheets
from hallu.corpus.inputs import InputFile
from hallu.corpus.layout import Layout
from hallu.corpus.sheets import Row
from hallu.corpus.table import Record
from hallu.errors import HalluError

SEPARATORS = ",\t;|"
# For a file of one column, where a comma is only a comma. No decoded text holds this character.
_NO_SEPARATOR = "\udfff"
_EXCEL_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


class _QuotingError(HalluError):
    pass


def records(file: InputFile, layout: Layout) -> Iterator[Record]:
    # Cells are held to their own limits later, when the column can be named.
    csv.field_size_limit(limits.MAX_ROW_BYTES)
    dialect = _dialect(file, layout)
    unquoted = _is_unquoted(file, dialect)
    quoting: dict[str, Any] = {"quoting": csv.QUOTE_NONE} if unquoted else {"strict": True}
    return sheets.records(file.name, _rows(file, **dialect, **quoting), layout)


def _dialect(file: InputFile, layout: Layout) -> dict[str, Any]:
    declared = _EXCEL_DECLARATION.fullmatch(next(_lines(file), ""))
    best: tuple[int, bool, int, int] = (-1, False, 0, 0)
    dialect: dict[str, Any] = {"delimiter": _NO_SEPARATOR}
    for separator in declared[1] if declared else SEPARATORS:
        top: list[Row] = []
        with suppress(_QuotingError):
            top = sheets.top_rows(_rows(file, delimiter=separator), layout)
        if not top:
            continue
        place, known = sheets.find_header(top, layout)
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


def _lines(file: InputFile) -> Iterator[str]:
    with file.text() as text:
        ending = None
        for number, line in enumerate(iter(lambda: text.readline(limits.MAX_ROW_BYTES + 1), ""), 1):
            limits.require_row_size(file.name, number, len(line))
            # Where rows end in CRLF or CR, the breaks inside cells were converted along with them.
            ending = ending or line[len(line.rstrip("\r\n")) :] or "\n"
            yield line if ending == "\n" else line.replace(ending, "\n")


def _rows(file: InputFile, **dialect: Any) -> Iterator[Row]:
    lines = _lines(file)
    if not _EXCEL_DECLARATION.fullmatch(first := next(lines, "")):
        lines = chain([first], lines)
    of_this_row: list[str] = []

    def remembered(line: str) -> str:
        of_this_row.append(line)
        return line

    number = 0
    try:
        for number, cells in enumerate(csv.reader(map(remembered, lines), **dialect), 1):
            of_this_row.clear()
            yield number, cells
    except csv.Error as error:
        column = _broken_column("".join(of_this_row), dialect["delimiter"])
        raise _QuotingError(
            f"{file.name}, row {number + 1}, column {column}: the double quote that opens the "
            "cell does not close at its end. Close it, and write quotes inside a quoted cell "
            'twice ("").'
        ) from error


def _broken_column(row: str, delimiter: str) -> int:
    separator = re.escape(delimiter)
    whole_cell = re.compile(rf'(?: *"(?:[^"]++|"")*+"|(?!")[^{separator}\r\n]*+){separator}')
    position, column = 0, 1
    while match := whole_cell.match(row, position):
        position, column = match.end(), column + 1
    return column


def _is_unquoted(file: InputFile, dialect: dict[str, Any]) -> bool:
    """Whether quotes are only text, as in lists and TSV files with a whole row on each line."""
    if dialect["delimiter"] not in ("\t", _NO_SEPARATOR):
        return False
    with suppress(_QuotingError):
        deque(_rows(file, **dialect, strict=True), maxlen=0)
        return False
    lines = filter(str.strip, _lines(file))
    if dialect["delimiter"] == _NO_SEPARATOR:
        return all(line.count('"') % 2 == 0 for line in lines)
    return len({line.count("\t") for line in lines}) == 1
