"""JSON and JSON Lines, in the shapes that scripts and pandas write."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from hallu.corpus import columns
from hallu.corpus.table import Table, from_records
from hallu.errors import HalluError

_NOT_SPACE = re.compile(r"\S")
# Decimal keeps 3.10 as it was typed.
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)


def read(name: str, text: str) -> Table:
    values = _values(name, text)
    first = list(islice(values, 2))
    rows = enumerate(_rows_of(first[0][1]), 1) if len(first) == 1 else chain(first, values)
    try:
        return from_records(name, ((number, _record(name, number, row)) for number, row in rows))
    except RecursionError as error:
        raise HalluError(f"{name} is nested too deeply. Give each row as a flat object.") from error


def _values(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line that it starts on."""
    line, previous, end = 1, 0, 0
    while start := _NOT_SPACE.search(text, end):
        line += text.count("\n", previous, start.start())
        previous = start.start()
        try:
            value, end = _DECODER.raw_decode(text, previous)
        except json.JSONDecodeError as error:
            # A line that was cut short is only noticed on a later one.
            begun = f" in the value that starts on line {line}" if line != error.lineno else ""
            raise HalluError(
                f"{name}, line {error.lineno}, column {error.colno}: not valid JSON{begun} "
                f"({error.msg}). Correct it, or save the file again."
            ) from error
        except (RecursionError, ValueError, ArithmeticError) as error:
            raise HalluError(
                f"{name}, line {line}: the value is nested too deeply, or a number is too long. "
                "Give each row as a flat object of texts."
            ) from error
        yield line, value


def _rows_of(document: Any) -> list[Any]:
    """The rows of a file that is one JSON value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if _all(list, [document.get("columns"), document.get("data")]) and _all(list, document["data"]):
        return [dict(zip(map(str, document["columns"]), r, strict=False)) for r in document["data"]]
    if _all(list, values) and len(set(map(len, values))) == 1 and not _all(dict, values[0]):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if _all(dict, values):
        if not any(map(columns.is_known, document)) and any(map(columns.is_known, values[0])):
            return values
        keys = dict.fromkeys(chain.from_iterable(values))
        return [{header: cells.get(key) for header, cells in document.items()} for key in keys]
    wrapped = [value for value in values if isinstance(value, list) and _all(dict, value)]
    is_row = any(isinstance(document[key], str) for key in columns.candidates(document, "response"))
    return wrapped[0] if len(wrapped) == 1 and not is_row else [document]


def _all(kind: type, values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _record(name: str, number: int, row: Any) -> dict[str, Any]:
    if isinstance(row, str):
        return {"text": row}
    if not isinstance(row, dict):
        raise HalluError(
            f'{name}, row {number}: this is not an object. Write each row as {{"response": "…"}}.'
        )
    return row
