"""A file's rows, whatever its format was, with enough to say where a fault is."""

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from hallu.corpus import limits
from hallu.errors import HalluError

# A row's number as the user sees it (a spreadsheet's row, a line of JSON Lines), and its values.
Record = tuple[int, Mapping[str, Any]]

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_BYTES_A_CELL = 8
_DEEPEST_NESTING = 100
# Objects with more keys than this between them are data, such as counts by word.
_MOST_KEYS_SPREAD = 200


class Spelt(float):
    """A number that remembers how it was written, so that 3.10 does not turn into 3.1."""

    text: str


@dataclass(frozen=True)
class Table:
    """Cells are as the file has them: texts, numbers, lists, objects or None.

    Attributes:
        log: The kind of log that the rows were taken from, if any.
    """

    name: str
    columns: dict[str, list[Any]]
    row_numbers: Sequence[int]
    log: str | None = None

    def fault(self, index: int, header: str, problem: str) -> HalluError:
        return HalluError(
            f"{self.name}, row {self.row_numbers[index]}, column {header!r}: {problem}"
        )

    def flattened(self, whole: Collection[str] = ()) -> "Table":
        """An object's values become columns such as `answer.text`, unless it is to stay `whole`."""
        flat: dict[str, list[Any]] = {}
        waiting = list(reversed(self.columns.items()))
        while waiting:
            header, cells = waiting.pop()
            keys = dict.fromkeys(key for cell in cells if isinstance(cell, dict) for key in cell)
            if header in whole or not 0 < len(keys) <= _MOST_KEYS_SPREAD:
                flat[_unique(header, flat)] = cells
                continue
            count = len(flat) + len(waiting) + len(keys)
            limits.require_shape(self.name, 0, count)
            limits.require_size(self.name, count * len(cells) * _BYTES_A_CELL)
            rest = [None if isinstance(cell, dict) else cell for cell in cells]
            if not all(map(is_blank, rest)):
                flat[_unique(header, flat)] = rest
            for key in reversed(keys):
                inner = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
                waiting.append((f"{header}.{as_text(key)}", inner))
        return replace(self, columns=flat)


def collect(name: str, records: Iterable[Record], log: str | None = None) -> Table:
    """All the records, held to the limits as they come."""
    return next(in_parts(name, records, log), Table(name, {}, [], log))


def in_parts(
    name: str,
    records: Iterable[Record],
    log: str | None,
    most_rows: float = math.inf,
    most_bytes: float = math.inf,
) -> Iterator[Table]:
    columns: dict[Any, list[Any]] = {}
    numbers: list[int] = []
    size = 0
    for number, record in records:
        if not record.keys() <= columns.keys():
            columns |= {key: [None] * len(numbers) for key in record if key not in columns}
        for key, cells in columns.items():
            cells.append(record.get(key))
        numbers.append(number)
        try:
            size += sum(_size(value, _DEEPEST_NESTING) for value in record.values())
        except RecursionError as error:
            raise HalluError(
                f"{name}, row {number}: it is nested too deeply. Give each row as a flat object."
            ) from error
        limits.require_shape(name, len(numbers), len(columns))
        limits.require_size(name, size + len(numbers) * len(columns) * _BYTES_A_CELL)
        if len(numbers) >= most_rows or size >= most_bytes:
            yield _named(name, columns, numbers, log)
            columns, numbers, size = {}, [], 0
    if numbers:
        yield _named(name, columns, numbers, log)


def unique_headers(headers: Iterable[Any]) -> list[str]:
    """Every column gets a header of its own, without spaces around it."""
    named: dict[str, None] = {}
    for position, header in enumerate(headers, 1):
        named[_unique(as_text(header).strip() or f"column {position}", named)] = None
    return list(named)


def as_text(value: Any) -> str:
    """A value as it would be written in a CSV file, so that all formats agree."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no UTF-8 text can hold.
        return value if value.isascii() else _HALF_A_CHARACTER.sub("\ufffd", value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    match value := value.tolist() if hasattr(value, "tolist") else value:
        case bool():
            return str(value).lower()
        case Spelt():
            return value.text
        case float():
            return "" if math.isnan(value) else repr(value).removesuffix(".0")
        case list() | tuple() | dict():
            return as_text(json.dumps(value, ensure_ascii=False, default=_plain)) if value else ""
        case bytes():
            return value.decode(errors="replace")
        case datetime() if value.time() == time() and value.tzinfo is None:
            return value.date().isoformat()
    return str(value)


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return not value if value is None or isinstance(value, list | dict) else not as_text(value)


def _named(name: str, columns: dict[Any, list[Any]], numbers: list[int], log: str | None) -> Table:
    named = dict(zip(unique_headers(columns), columns.values(), strict=True))
    return Table(name, named, numbers, log)


def _unique(wanted: str, taken: Collection[str]) -> str:
    unique, copies = wanted, 1
    while unique in taken:
        copies += 1
        unique = f"{wanted} ({copies})"
    return unique


def _size(value: Any, depth: int) -> int:
    if isinstance(value, (str, bytes)):
        return len(value)
    if isinstance(value, (list, tuple, dict)):
        if not depth:
            raise RecursionError
        items = value.values() if isinstance(value, dict) else value
        return sum(_size(item, depth - 1) for item in items) + _BYTES_A_CELL * len(value)
    return 0


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    return value.tolist() if hasattr(value, "tolist") else as_text(value)
