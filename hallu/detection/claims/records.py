"""A JSON record written out in lines, such that every value stays with its key and its owner."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from hallu.detection.claims.sentences import word_count
from hallu.detection.claims.traced import Traced

# Takes a value as it is to be shown and as the record spells it.
Tracer = Callable[[str, str], Traced]

MAX_ROW_WORDS = 30
MAX_VALUE_WORDS = 12
MAX_DEPTH = 30

_CONSTANTS = {True: ("yes", "true"), False: ("no", "false"), None: ("unknown", "null")}
_WORD_GAP = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])")


def record_lines(
    value: Any, trace: Tracer, path: tuple[str, ...] = ()
) -> Iterator[tuple[str, Traced]]:
    """(heading, line) pairs. The heading gives the way to the line, and the name of its record."""
    heading = ", ".join(path)
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        yield from _fields(value, trace, path)
    elif isinstance(value, list) and not _is_plain(value) and len(path) < MAX_DEPTH:
        for item in value:
            yield from record_lines(item, trace, path)
    elif (line := _shown(value, trace)).has_words:
        yield heading, line


def _fields(
    record: dict[Any, Any], trace: Tracer, path: tuple[str, ...]
) -> Iterator[tuple[str, Traced]]:
    """Short fields share a row. Later rows and nested parts are headed by the record's name."""
    name = _name(record)
    inner = path
    for short, group in groupby(record.items(), key=lambda field: _is_short(field[1])):
        if short:
            for row in _rows(list(group), trace):
                yield ", ".join(inner), row
                inner = (*path, *name)
        else:
            for key, value in group:
                yield from record_lines(value, trace, (*path, *name, _spaced(key)))


def _rows(fields: list[tuple[Any, Any]], trace: Tracer) -> Iterator[Traced]:
    row: list[Traced] = []
    # Neighbours with one value, such as a week's opening hours, say it once.
    for _, same in groupby(fields, key=lambda f: f[1] if isinstance(f[1], str) else object()):
        keys, values = zip(*same, strict=True)
        label = Traced.standing_for(", ".join(map(_spaced, keys)))
        field = Traced.joined(": ", [label, _shown(values[0], trace)])
        if row and sum(word_count(each.text) for each in (*row, field)) > MAX_ROW_WORDS:
            yield Traced.joined("; ", row)
            row = []
        row.append(field)
    yield Traced.joined("; ", row)


def _name(record: dict[Any, Any]) -> tuple[str, ...]:
    """What tells this record from its neighbours: a name or an id, else its first short text."""
    short = {str(k): v for k, v in record.items() if isinstance(v, str | int) and _is_short(v)}
    named = (v for k, v in short.items() if re.search(r"(?i)(?:name|title|(?<![a-z])id)$", k))
    texts = (v for v in short.values() if isinstance(v, str) and re.fullmatch(r"[^\d]{2,40}", v))
    found = next(named, None) or next(texts, None)
    return (str(found),) if found else ()


def _shown(value: Any, trace: Tracer) -> Traced:
    if value is None or isinstance(value, bool):
        return trace(*_CONSTANTS[value])
    if isinstance(value, list) and _is_plain(value):
        items = [_shown(item, trace) for item in value]
        return Traced.joined(", ", items) if items else trace("none", "[]")
    shown = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return trace(shown, str(value))


def _spaced(key: Any) -> str:
    return _WORD_GAP.sub(" ", str(key)).strip()


def _is_plain(items: list[Any]) -> bool:
    return all(not isinstance(item, dict | list) and _is_short(item) for item in items)


def _is_short(value: Any) -> bool:
    if isinstance(value, list):
        return _is_plain(value) and word_count(" ".join(map(str, value))) <= MAX_VALUE_WORDS
    return not isinstance(value, dict) and word_count(str(value)) <= MAX_VALUE_WORDS
