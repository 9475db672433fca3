"""JSON and JSON Lines, in the shapes that scripts, pandas and evaluation tools write."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from hallu import progress
from hallu.corpus import columns
from hallu.corpus.inputs import InputFile
from hallu.corpus.jsonstream import Cursor
from hallu.corpus.logs.messages import is_chat
from hallu.corpus.logs.parts import is_part
from hallu.corpus.table import Record
from hallu.errors import HalluError

# Where tools put their rows, in a file that has other lists too. One tuple's paths go together.
_WRAPPERS = (
    ("testCases", "conversationalTestCases"),
    ("testRunData.testCases", "testRunData.conversationalTestCases"),
    ("test_cases", "conversational_test_cases"),
    ("results.results",),
    ("results.outputs",),
    ("observations",),
    ("trace.observations",),
    *((name,) for name in ("data", "results", "rows", "records", "items", "spans", "traces")),
)
_FIELDS_OF_A_LOGGED_CALL = frozenset({"choices", "request", "output", "vars", "attributes"})
_OUTLINE_DEPTH = 2


@dataclass(frozen=True)
class _Objects:
    """An array of objects that was left in the file, at `offset`."""

    file: InputFile
    offset: int

    def __iter__(self) -> Iterator[Any]:
        with Cursor.over(self.file, self.offset) as cursor:
            for _ in cursor.entries():
                yield cursor.value()


def records(file: InputFile) -> Iterator[Record]:
    with Cursor.over(file) as cursor:
        if not cursor.peek():
            return
        outline = _outline(file, cursor, _OUTLINE_DEPTH)
        wrapped = None if cursor.peek() else _rows_of(file.name, outline)
    for number, row in _values(file) if wrapped is None else enumerate(wrapped, 1):
        yield number, _record(file.name, number, row)


def _values(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line that it starts on."""
    with Cursor.over(file) as cursor:
        while cursor.peek():
            yield cursor.line, cursor.value()


def _outline(file: InputFile, cursor: Cursor, depth: int) -> Any:
    """The next value, without the contents of its arrays of objects."""
    start = cursor.peek()
    if start == "{" and depth:
        return {cursor.key(): _outline(file, cursor, depth - 1) for _ in cursor.entries()}
    if start != "[":
        return cursor.value()
    offset = cursor.offset
    items = (cursor.value() for _ in cursor.entries())
    plain: list[Any] = []
    for item in items:
        if isinstance(item, dict) and not plain:
            for _ in items:
                pass
            return _Objects(file, offset)
        plain.append(item)
    return plain


def _rows_of(name: str, document: Any) -> Iterable[Any] | None:
    """The rows of a file that is one JSON value. None if that value is itself a row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list | _Objects) else None
    values = list(document.values())
    if _all(list, [document.get("columns"), document.get("data")]) and _all(list, document["data"]):
        return [dict(zip(map(str, document["columns"]), r, strict=False)) for r in document["data"]]
    if _all(list, values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if _is_row(document):
        return None
    if (wrapped := _wrapped(name, document)) is not None:
        return wrapped
    return _keyed(document) if _all(dict, values) else None


def _is_row(document: dict[str, Any]) -> bool:
    if any(isinstance(document[key], str) for key in columns.candidates(document, "response")):
        return True
    if any(_is_chat(value) for value in document.values()):
        return True
    # pandas writes every column as an object with the same keys.
    shapes = {tuple(value) if isinstance(value, dict) else None for value in document.values()}
    is_frame = len(shapes) == 1 and None not in shapes
    return not is_frame and not _FIELDS_OF_A_LOGGED_CALL.isdisjoint(document)


def _is_chat(value: Any) -> bool:
    first = next(iter(value)) if isinstance(value, _Objects) else {}
    is_spoken = is_chat(first) or is_part(first)
    return is_spoken and not set(columns.candidates(first, "response")) - {"text"}


def _wrapped(name: str, document: dict[str, Any]) -> Iterable[Any] | None:
    """The rows that an object wraps."""
    lists = {key: value for key, value in document.items() if isinstance(value, _Objects)}
    inner = {
        f"{key}.{part}": value
        for key, parts in document.items()
        if isinstance(parts, dict)
        for part, value in parts.items()
        if isinstance(value, _Objects)
    }
    found = inner | lists
    for paths in _WRAPPERS:
        if taken := [path for path in paths if path in found]:
            if others := [key for key in lists if key not in taken and len(paths) == 1]:
                progress.note(f"Read the list {taken[0]!r} of {name}, and not {others[0]!r}.")
            return chain.from_iterable(found[path] for path in taken)
    return next(iter(lists.values())) if len(lists) == 1 else None


def _keyed(document: dict[str, dict[str, Any]]) -> list[dict[str, Any]] | None:
    """Rows by id, or pandas' columns of values by index."""
    whole = {
        key: {part: list(v) if isinstance(v, _Objects) else v for part, v in parts.items()}
        for key, parts in document.items()
    }
    first, *others = whole.values()
    if not any(map(columns.is_known, whole)) and any(map(columns.is_known, first)):
        return list(whole.values())
    if any(other and first.keys().isdisjoint(other) for other in others):
        return None
    keys = dict.fromkeys(chain.from_iterable(whole.values()))
    return [{header: cells.get(key) for header, cells in whole.items()} for key in keys]


def _all(kind: type, values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _record(name: str, number: int, row: Any) -> dict[str, Any]:
    if isinstance(row, str):
        return {"text": row}
    if isinstance(row, list) and is_chat(row):
        return {"messages": row}
    if not isinstance(row, dict):
        raise HalluError(
            f'{name}, row {number}: this is not an object. Write each row as {{"response": "…"}}.'
        )
    return row
