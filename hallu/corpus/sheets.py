"""Rows as a spreadsheet has them: a header somewhere near the top, then cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from hallu import progress
from hallu.corpus import columns, limits
from hallu.corpus.layout import Layout
from hallu.corpus.spreadsheet import unguarded
from hallu.corpus.table import Record, unique_headers
from hallu.errors import HalluError
from hallu.phrases import counted

Row = tuple[int, list[str]]

ROWS_SEARCHED_FOR_HEADER = 30
# A number or a sentence is a value, not a column's name.
_VALUE = re.compile(r"[-+]?[\d.,]+%?|\S+(?:\s+\S+){2,}[.!]")


def top_rows(rows: Iterable[Row], layout: Layout) -> list[Row]:
    """The rows in which to look for the header."""
    first = layout.header_row or 0
    wanted = (row for row in rows if row[0] >= first and _filled(row[1]))
    return list(islice(wanted, ROWS_SEARCHED_FOR_HEADER))


def find_header(top: Sequence[Row], layout: Layout) -> tuple[int, int]:
    """The header's place in `top`, and how many of its names are known or were chosen."""
    chosen = {columns.plain(header[:200]) for header in layout.headers}
    names = [
        [
            cell
            for cell in cells[: limits.MAX_COLUMNS]
            if columns.is_known(cell) or (chosen and columns.plain(cell[:200]) in chosen)
        ]
        for _, cells in top
    ]
    if layout.header_row is not None:
        return 0, len(names[0])
    widths = [_width(cells) for _, cells in top]
    usual = sorted(widths)[len(widths) // 2]
    first_full = next(place for place, width in enumerate(widths) if width >= usual)
    # The first that will do, since values such as "completion" and "correct" look like names.
    for place, (_, cells) in enumerate(top):
        main = any(
            columns.is_main(name) or columns.plain(name[:200]) in chosen for name in names[place]
        )
        if place > first_full:
            sure = len(names[place]) > 1 or all(w < widths[place] for w in widths[:place])
            fits = sure and not any(_VALUE.fullmatch(cell.strip()[:500]) for cell in cells)
        else:
            fits = place == first_full or len(names[place]) > 1
        if main and fits:
            return place, len(names[place])
    return first_full, len(names[first_full])


def records(
    name: str, rows: Iterable[Row], layout: Layout, *, overflow: bool = False
) -> Iterator[Record]:
    """Leave out titles, blank rows and repeats of the header.

    Cells to the right of the header are refused, unless they may `overflow` into columns.
    """
    rows = iter(rows)
    top = top_rows(rows, layout)
    headers, body = _header_and_body(name, top, layout)
    width = len(headers)
    limits.require_shape(name, 0, _filled(headers))
    keys = unique_headers(map(unguarded, headers))
    unnamed = [key for key, header in zip(keys, headers, strict=True) if not header.strip()]
    first_short, short = 0, 0
    for number, cells in chain(body, rows):
        # A lone "" is how a one-column CSV file spells an empty value.
        blank = not any(map(str.strip, cells)) and not (width == 1 and cells == [""])
        if blank or (width > 1 and cells == headers):
            continue
        record = dict(zip(keys, map(unguarded, chain(cells, [""] * width)), strict=False))
        for key in unnamed:
            if not record[key]:
                del record[key]
        if len(cells) > width and _filled(cells[width:]):
            if not overflow:
                raise HalluError(
                    f"{name}, row {number}, column {width + 1}: the row has {len(cells)} cells and "
                    f"the header has {width}. Put double quotes around text that holds the "
                    "separator."
                )
            record |= {f"column {n}": c for n, c in enumerate(cells[width:], width + 1) if c}
        elif len(cells) < width and not overflow:
            first_short, short = first_short or number, short + 1
        yield number, record
    if short and headers[-1].strip():
        progress.warn(
            f"{name}, row {first_short}: the row ends before the column {headers[-1]!r}. "
            f"In such rows ({short:,}), the missing cells count as empty."
        )


def _header_and_body(name: str, top: list[Row], layout: Layout) -> tuple[list[str], list[Row]]:
    if layout.header_row and (not top or top[0][0] != layout.header_row):
        raise HalluError(
            f"{name} has nothing in row {layout.header_row}. Choose another header row."
        )
    if not top:
        raise HalluError(f"{name} is empty. It needs a header row, and a row for each response.")
    if layout.header_row == 0:
        return [""] * max(len(cells) for _, cells in top), top
    place, _ = find_header(top, layout)
    number, headers = top[place]
    if place:
        titles = all(_width(cells) < _width(headers) for _, cells in top[:place])
        (progress.note if titles else progress.warn)(
            f"Row {number} of {name} is taken for the header, which leaves out "
            f"{counted(place, 'row')} above it. You can choose another (--header-row)."
        )
    return headers, top[place + 1 :]


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _width(cells: Sequence[str]) -> int:
    """pandas leaves the first header blank, above its index."""
    filled = _filled(cells)
    return filled + ((filled > 1 or len(cells) == 2) and not cells[0].strip())
