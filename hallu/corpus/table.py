"""A file's rows as text, whatever its format was, with enough to say where a fault is."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from hallu.corpus import limits
from hallu.errors import HalluError

# An empty cell is "". Only JSON, Parquet and data frames have lists.
Cell = str | list[Any]

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Table:
    """`row_numbers` are as the user sees them: rows of a spreadsheet, lines of JSON Lines."""

    name: str
    columns: dict[str, list[Cell]]
    row_numbers: Sequence[int]

    def fault(self, index: int, header: str, problem: str) -> HalluError:
        return HalluError(
            f"{self.name}, row {self.row_numbers[index]}, column {header!r}: {problem}"
        )


def from_columns(
    name: str, columns: Iterable[tuple[str, list[Cell]]], row_numbers: Sequence[int]
) -> Table:
    """Give every column a header of its own. Those with neither header nor values are dropped."""
    named: dict[str, list[Cell]] = {}
    for position, (header, cells) in enumerate(columns, 1):
        if not header.strip() and not any(cells):
            continue
        unique = wanted = header.strip() or f"column {position}"
        copies = 1
        while unique in named:
            copies += 1
            unique = f"{wanted} ({copies})"
        named[unique] = cells
    limits.require_shape(name, len(row_numbers), len(named))
    return Table(name, named, row_numbers)


def from_records(name: str, records: Iterable[tuple[int, Mapping[str, Any]]]) -> Table:
    """From numbered objects. A nested object's values become columns such as `answer.text`."""
    columns: dict[str, list[Cell]] = {}
    numbers: list[int] = []
    for number, record in records:
        flat = _flattened(record)
        for header in flat:
            if header not in columns:
                columns[header] = [""] * len(numbers)
        for header, cells in columns.items():
            cells.append(flat.get(header, ""))
        numbers.append(number)
        limits.require_shape(name, len(numbers), len(columns))
    return from_columns(name, columns.items(), numbers)


def to_cell(value: Any) -> Cell:
    """A typed value as it would be written in a CSV file, so that all formats agree."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no UTF-8 text can hold.
        return value if value.isascii() else _HALF_A_CHARACTER.sub("\ufffd", value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case None:
            return ""
        case _ if type(value).__name__ in ("NAType", "NaTType"):
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if math.isnan(value) else repr(value).removesuffix(".0")
        case list() | tuple():
            return list(value)
        case bytes():
            return value.decode(errors="replace")
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)


def as_text(value: Any) -> str:
    """Any value as one text: lists and objects as JSON."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=_plain) if value else ""
    cell = to_cell(value)
    return cell if isinstance(cell, str) else as_text(cell)


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else to_cell(value)


def _flattened(record: Mapping[str, Any], prefix: str = "") -> dict[str, Cell]:
    flat: dict[str, Cell] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{to_cell(key)}.")
        else:
            flat[f"{prefix}{to_cell(key)}"] = to_cell(value)
    return flat
