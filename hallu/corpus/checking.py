"""Rows to check, from a file, frame or list: whole, or a batch at a time. Labels are never read."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from hallu import progress
from hallu.corpus import reading, records
from hallu.corpus.columns import PAIR
from hallu.corpus.contexts import joined
from hallu.corpus.inputs import InputFile
from hallu.corpus.layout import AUTOMATIC, Layout
from hallu.corpus.literals import parsed
from hallu.corpus.roles import Roles, Survey, opened
from hallu.corpus.table import Table, as_text, in_parts
from hallu.errors import HalluError

CLASH_PREFIX = "input_"
SAMPLES = "samples"
_UNREAD = ("label", "split", *PAIR)
_ROWS_SURVEYED_AT_ONCE = 1_000
_MOST_BYTES_A_PART = 50_000_000


@dataclass(frozen=True)
class Batch:
    """
    Attributes:
        rows: A canonical frame without labels, and with `samples`: tuples of other responses.
        own: The user's columns but the response and the question, unchanged, with their index.
    """

    rows: pd.DataFrame
    own: pd.DataFrame

    def beside(self, results: pd.DataFrame) -> pd.DataFrame:
        """A row of results for each row, followed by the user's own columns."""
        own = self.own.set_axis(beside_names(self.own.columns, results.columns), axis="columns")
        both = [frame.reset_index(drop=True) for frame in (results, own)]
        return pd.concat(both, axis="columns").set_axis(self.own.index)


@dataclass(frozen=True)
class Checkable:
    """A file that has been read through once, and found free of faults."""

    source: reading.Source
    layout: Layout
    roles: Roles
    total: int
    own_columns: list[str]

    def batches(self, size: int, start: int = 0) -> Iterator[Batch]:
        """Up to `size` rows at a time, from row `start` on. The index counts rows from 0."""
        for part in _quietly(self.source, size, start):
            with progress.muted():
                batch = _batch(part, self.layout, self.roles, self.own_columns, start)
            start += len(part.row_numbers)
            yield batch


def read_for_checking(given: reading.Given, layout: Layout = AUTOMATIC) -> Batch:
    """A row for each of a table's, frame's or list's, or for each answer in a log file."""
    table = reading.read_table(given, layout, with_logs=isinstance(given, str | Path | InputFile))
    survey = Survey(table.name, layout, [table])
    roles = _roles(survey)
    own = _own_columns(survey, roles)
    batch = _batch(table, layout, roles, own, 0)
    if isinstance(given, pd.DataFrame):
        places = [place for place, header in enumerate(table.columns) if header in own]
        return replace(batch, own=given.iloc[:, places])
    return batch


def open_for_checking(path: str | Path, layout: Layout = AUTOMATIC) -> Checkable:
    """As `read_for_checking`, in memory that does not grow with the file, whatever its size."""
    source = reading.open_source(path, layout)
    parts = in_parts(
        source.name, source.records(), source.log, _ROWS_SURVEYED_AT_ONCE, _MOST_BYTES_A_PART
    )
    survey = Survey(source.name, layout, parts)
    roles = _roles(survey)
    for part in _quietly(source, _ROWS_SURVEYED_AT_ONCE, 0):
        with progress.muted():
            records.values_of(opened(part, layout), roles)
    return Checkable(source, layout, roles, survey.rows, _own_columns(survey, roles))


def beside_names(own: Collection[Any], taken: Collection[Any]) -> list[Any]:
    """The names of the user's columns beside those `taken` by results."""
    names: list[Any] = []
    for name in own:
        if name in taken:
            while name in taken or name in own or name in names:
                name = f"{CLASH_PREFIX}{name}"
        names.append(name)
    return names


def _quietly(source: reading.Source, size: int, start: int) -> Iterator[Table]:
    """The file again, without repeating what was said about it."""
    with progress.muted():
        rest = islice(source.records(), start, None)
    parts = in_parts(source.name, rest, source.log, size, _MOST_BYTES_A_PART)
    while True:
        with progress.muted():
            part = next(parts, None)
        if part is None:
            return
        yield part


def _roles(survey: Survey) -> Roles:
    if any(survey.layout.columns.get(role) for role in PAIR):
        raise HalluError("A check reads one response a row. Choose one column of responses.")
    return survey.roles(_UNREAD)


def _own_columns(survey: Survey, roles: Roles) -> list[str]:
    shown = {roles.headers.get(role) for role in ("response", "question")}
    if survey.log:
        shown.add(records.LOGPROBS)
    return [header for header in survey.top_headers if header not in shown]


def _batch(table: Table, layout: Layout, roles: Roles, own: list[str], start: int) -> Batch:
    missing = [None] * len(table.row_numbers)
    rows = records.frame_of(records.values_of(opened(table, layout), roles))
    given = missing if SAMPLES in roles.headers.values() else table.columns.get(SAMPLES, missing)
    rows[SAMPLES] = pd.Series(map(_samples, given), dtype=object)
    index = pd.RangeIndex(start, start + len(rows))
    values = {header: table.columns.get(header, missing) for header in own}
    if table.log and roles.headers.get("context") == "context":
        values["context"] = [joined(passages) or None for passages in rows["passages"]]
    cells = {header: pd.Series(each, index, dtype=object) for header, each in values.items()}
    return Batch(rows, pd.DataFrame(cells, index=index))


def _samples(cell: Any) -> tuple[str, ...]:
    items = parsed(cell)
    return tuple(filter(str.strip, map(as_text, items))) if isinstance(items, list | tuple) else ()
