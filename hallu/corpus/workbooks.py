"""Workbooks: xlsx row by row, with numbers as they are shown, and older kinds whole."""

import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from hallu import progress
from hallu.corpus import limits, number_formats, sheets
from hallu.corpus.inputs import CHUNK, InputFile
from hallu.corpus.layout import Layout
from hallu.corpus.sheets import Row
from hallu.corpus.table import Record, as_text
from hallu.errors import HalluError

STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The older kinds are read as one rectangle, empty cells included.
MAX_OLDER_CELLS = 20_000_000

# Each sheet by its title: whether it is visible, and a function that reads its rows.
Book = dict[str, tuple[bool, Callable[[], Iterator[Row]]]]

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# XML's parse errors are SyntaxErrors.
_DAMAGE = (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, TypeError, OSError)


def records(file: InputFile, layout: Layout) -> Iterator[Record]:
    """Of the named sheet, or else of the first visible one whose header is best known."""
    with _opened(file) as book:
        if layout.sheet and layout.sheet not in book:
            raise HalluError(
                f"{file.name} has no sheet {layout.sheet!r}. Choose from: {', '.join(book)}."
            )
        chosen = layout.sheet or _best_sheet(file.name, book, layout)
        rows = book[chosen][1]() if chosen else ()
        yield from sheets.records(file.name, rows, layout, overflow=True)


def sheet_names(file: InputFile) -> list[str]:
    """Empty for anything but a workbook."""
    if not file.start(4).startswith(STARTS):
        return []
    with _opened(file) as book:
        return list(book)


def _best_sheet(name: str, book: Book, layout: Layout) -> str:
    known = {
        title: sheets.find_header(top, layout)[1]
        for title, (visible, rows) in book.items()
        if visible and (top := sheets.top_rows(rows(), layout))
    }
    chosen = max(known, key=known.__getitem__, default="")
    if others := [title for title in known if title != chosen]:
        progress.warn(
            f"Read the sheet {chosen!r} of {name}, and not {', '.join(map(repr, others))}. "
            "You can choose another (--sheet)."
        )
    return chosen


@contextmanager
def _opened(file: InputFile) -> Iterator[Book]:
    from python_calamine import CalamineError

    with file.open() as stream:
        try:
            parts = zipfile.ZipFile(stream).infolist() if file.start(2) == b"PK" else []
            limits.require_size(file.name, sum(part.file_size for part in parts))
            stream.seek(0)
            is_xlsx = any(part.filename == "xl/workbook.xml" for part in parts)
            yield _xlsx(stream) if is_xlsx else _older(file.name, stream)
        except (CalamineError, *_DAMAGE) as error:
            raise HalluError(
                f"{file.name} is damaged, protected by a password, or not a workbook ({error}). "
                "Save it again as xlsx or CSV."
            ) from error


def _xlsx(stream: IO[bytes]) -> Book:
    from openpyxl import load_workbook

    # It warns of styles and extensions that it would lose on saving.
    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    return {
        sheet.title: (sheet.sheet_state == "visible", partial(_xlsx_rows, sheet))
        for sheet in book.worksheets
    }


def _xlsx_rows(sheet: Any) -> Iterator[Row]:
    # The stated size would pad every row to the width of the farthest stray cell.
    sheet.reset_dimensions()
    merged = _merged_ranges(sheet)
    # A question merged over its answers belongs to each of them.
    lent: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = ["" if c.value is None else _shown(c.value, c.number_format) for c in row]
        if not any(cells):
            continue
        for column, last in merged.get(number, ()):
            lent[column] = (last, "".join(cells[column : column + 1]))
        for column, (last, text) in lent.items():
            if number <= last:
                cells.extend([""] * (column + 1 - len(cells)))
                cells[column] = text
        yield number, cells


def _merged_ranges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, each range's column and last row. openpyxl streams a sheet without them."""
    from openpyxl.utils import range_boundaries

    ranges = defaultdict(list)
    with sheet._get_source() as xml:
        tail = b""
        while chunk := xml.read(CHUNK):
            for reference in _MERGED.findall(tail + chunk):
                left, top, _, bottom = (n or 0 for n in range_boundaries(reference.decode()))
                ranges[top].append((left - 1, bottom))
            tail = chunk[-64:]
    return ranges


def _older(name: str, stream: IO[bytes]) -> Book:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(stream)
    progress.warn(f"The numbers in {name} lose their formats: 45% is 0.45. xlsx keeps them.")

    def rows(title: str) -> Iterator[Row]:
        sheet = book.get_sheet_by_name(title)
        bottom, right = sheet.end or (0, 0)
        if bottom * right > MAX_OLDER_CELLS:
            raise HalluError(
                f"The sheet {title!r} of {name} reaches row {bottom + 1:,} and column "
                f"{right + 1:,}, which is too far for its format. Save it as xlsx or CSV."
            )
        cells = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in cells[top + 1 : bottom + 1]:
                row[left : left + 1] = cells[top][left : left + 1]
        return ((number, row) for number, row in enumerate(cells, 1) if any(row))

    return {
        sheet.name: (sheet.visible == SheetVisibleEnum.Visible, partial(rows, sheet.name))
        for sheet in book.sheets_metadata
    }


def _shown(value: object, number_format: str | None = None) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return number_formats.shown(value, number_format)
    # Excel writes a carriage return as _x000D_.
    return as_text(value).replace("_x000D_", "\r").replace("\r\n", "\n")
