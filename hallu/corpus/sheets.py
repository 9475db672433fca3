"""Rows as a spreadsheet has them: a header somewhere near the top, then cells."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice, tee

from hallu import progress
from hallu.corpus import columns, limits
from hallu.corpus.spreadsheet import unguarded
from hallu.corpus.table import Table, from_columns
from hallu.errors import HalluError

Row = tuple[int, list[str]]

ROWS_SEARCHED_FOR_HEADER = 30


def top_rows(rows: Iterable[Row]) -> list[Row]:
    return list(islice((row for row in rows if filled(row[1])), ROWS_SEARCHED_FOR_HEADER))


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(top: Sequence[Row], expected: Collection[str]) -> tuple[int, int]:
    """The header's place in `top`, and how many of its names are known or `expected`."""
    wanted = {columns.plain(header) for header in expected if header}
    known = [
        sum(
            columns.is_known(cell) or (bool(wanted) and columns.plain(cell) in wanted)
            for cell in cells[: limits.MAX_COLUMNS]
        )
        for _, cells in top
    ]
    widths = [filled(cells) for _, cells in top]
    best = max(range(len(top)), key=lambda place: (known[place], widths[place], -place))
    # One known word can be a value; it is a header only if what is above could be a title.
    titled = all(width == 1 or width < widths[best] for width in widths[:best])
    if known[best] > 1 or (known[best] and titled):
        return best, known[best]
    usual = sorted(widths)[len(widths) // 2]
    return next(place for place, width in enumerate(widths) if width >= usual), 0


def to_table(name: str, rows: Iterable[Row], expected: Collection[str]) -> Table:
    """Leave out titles, blank rows and repeats of the header, and refuse rows that overflow it."""
    rows, ahead = tee(rows)
    top = top_rows(ahead)
    if not top:
        raise HalluError(f"{name} is empty. It needs a header row, and a row for each response.")
    header_number, headers = top[find_header(top, expected)[0]]
    width = len(headers)
    limits.require_shape(name, 0, filled(headers))
    body, numbers, short = [], [], []
    for number, cells in rows:
        # A lone "" is how a one-column CSV file spells an empty value.
        blank = not any(map(str.strip, cells)) and not (width == 1 and cells == [""])
        if number <= header_number or blank or (width > 1 and cells == headers):
            continue
        if len(cells) > width and filled(cells[width:]):
            raise HalluError(
                f"{name}, row {number}, column {width + 1}: the row has {len(cells)} cells and the "
                f"header has {width}. Put double quotes around text that holds the separator."
            )
        if len(cells) < width:
            short.append(number)
            cells.extend([""] * (width - len(cells)))
        body.append(cells)
        numbers.append(number)
        limits.require_shape(name, len(body))
    if short and headers[-1].strip():
        progress.warn(
            f"{name}, row {short[0]}: the row ends before the column {headers[-1]!r}. "
            f"In such rows ({len(short):,}), the missing cells count as empty."
        )
    return from_columns(
        name,
        (
            (unguarded(header), [unguarded(cells[place]) for cells in body])
            for place, header in enumerate(headers)
        ),
        numbers,
    )
