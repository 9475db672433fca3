"""Excel workbooks."""

import zipfile
from collections.abc import Collection
from io import BytesIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from hallu import progress
from hallu.corpus import limits, sheets
from hallu.corpus.sheets import Row
from hallu.corpus.table import Table, as_text
from hallu.errors import HalluError


def read(name: str, data: bytes, expected: Collection[str], sheet: str | None) -> Table:
    """The named sheet, or else the first of the visible ones whose header is best known."""
    try:
        if data.startswith(b"PK"):
            parts = zipfile.ZipFile(BytesIO(data)).infolist()
            limits.require_size(f"{name}, unpacked,", sum(part.file_size for part in parts))
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        if sheet and sheet not in book.sheet_names:
            raise HalluError(
                f"{name} has no sheet {sheet!r}. Choose from: {', '.join(book.sheet_names)}."
            )
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        rows = {
            title: _rows(book.get_sheet_by_name(title)) for title in ([sheet] if sheet else visible)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise HalluError(
            f"{name} is damaged, protected by a password, or not a workbook ({error}). "
            "Save it again as xlsx or CSV."
        ) from error
    known = {
        title: sheets.find_header(top, expected)[1]
        for title in rows
        if (top := sheets.top_rows(rows[title]))
    }
    chosen = max(known, key=known.__getitem__, default="")
    if others := [title for title in known if title != chosen]:
        progress.warn(
            f"Read the sheet {chosen!r} of {name}, and not {', '.join(map(repr, others))}. "
            "Choose another with --sheet."
        )
    return sheets.to_table(name, rows.get(chosen, []), expected)


def sheet_names(data: bytes) -> list[str]:
    """Empty for anything but a readable workbook."""
    try:
        return CalamineWorkbook.from_filelike(BytesIO(data)).sheet_names
    except CalamineError:
        return []


def _rows(sheet: CalamineSheet) -> list[Row]:
    cells = [
        ["" if value == "" else _shown(value) for value in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    # A question merged over its answers belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = cells[top][left]
    return [(number, row) for number, row in enumerate(cells, 1) if any(row)]


def _shown(value: object) -> str:
    # Excel shows 15 digits, which hides the noise of sums such as 0.1 + 0.2.
    return f"{value:.15g}" if isinstance(value, float) else as_text(value).replace("\r\n", "\n")
