"""From a file of any supported format to rows. The content decides the format, then the name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hallu.corpus import delimited, documents, logs, workbooks
from hallu.corpus.inputs import InputFile
from hallu.corpus.layout import AUTOMATIC, Layout
from hallu.corpus.table import Record, Table, collect
from hallu.errors import HalluError

if TYPE_CHECKING:
    import pandas as pd

Given: TypeAlias = "str | Path | InputFile | pd.DataFrame | Sequence[Mapping[str, Any]]"

SUFFIXES = ("csv", "tsv", "txt", "json", "jsonl", "ndjson", "parquet", "xlsx", "gz")
_PARQUET_START = b"PAR1"
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{)')


@dataclass(frozen=True)
class Source:
    """Each call of `records` reads the rows anew. `log` is the kind of log that they are from."""

    name: str
    records: Callable[[], Iterator[Record]]
    log: str | None = None


def read_table(given: Given, layout: Layout = AUTOMATIC, *, with_logs: bool = True) -> Table:
    """All the rows. `with_logs`, a log gives a row for each of its answers."""
    if isinstance(given, str | Path):
        given = InputFile.at(Path(given))
    if isinstance(given, InputFile):
        given.require_within_limit()
        if given.start(4) == _PARQUET_START:
            from hallu.corpus import parquet

            parquet.require_within_limit(given)
    source = open_source(given, layout, with_logs=with_logs)
    return collect(source.name, source.records(), source.log)


def open_source(given: Given, layout: Layout = AUTOMATIC, *, with_logs: bool = True) -> Source:
    """As `read_table`, but nothing is read until it is asked for."""
    if isinstance(given, str | Path):
        given = InputFile.at(Path(given))
    if isinstance(given, InputFile):
        source = Source(given.name, _reader(given, layout))
    elif isinstance(given, Sequence):
        source = Source("The list", partial(_listed_records, given))
    else:
        source = Source("The data frame", partial(_frame_records, given))
    if with_logs and (kind := logs.recognise(source.records, layout)):
        rows = partial(logs.rows, source.name, kind, source.records, layout)
        return Source(source.name, rows, kind.name)
    return source


def has_header_row(file: InputFile) -> bool:
    return file.start(4) != _PARQUET_START and not is_json(file)


def is_binary(file: InputFile) -> bool:
    return file.start(4).startswith((_PARQUET_START, *workbooks.STARTS))


def is_json(file: InputFile) -> bool:
    if is_binary(file):
        return False
    with file.text() as text:
        named = file.name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson"))
        return named or bool(_JSON_START.match(text.read(4096)))


def _reader(file: InputFile, layout: Layout) -> Callable[[], Iterator[Record]]:
    if file.start(4).startswith(workbooks.STARTS):
        return partial(workbooks.records, file, layout)
    if layout.sheet:
        raise HalluError(f"{file.name} is not a workbook, so it has no sheet to choose.")
    if has_header_row(file):
        return partial(delimited.records, file, layout)
    if layout.header_row is not None:
        raise HalluError(
            f"{file.name} names its columns itself, so it has no header row to choose."
        )
    if is_json(file):
        return partial(documents.records, file)
    from hallu.corpus import parquet

    return partial(parquet.records, file)


def _listed_records(rows: Iterable[Any]) -> Iterator[Record]:
    for number, row in enumerate(rows):
        if not isinstance(row, Mapping):
            raise HalluError(
                f'Item {number} of the list is no row. Write it as {{"response": "…"}}.'
            )
        yield number, row


def _frame_records(frame: pd.DataFrame) -> Iterator[Record]:
    """Rows are numbered from 0, as `iloc` counts them."""
    if frame.columns.has_duplicates:
        raise HalluError("The data frame has two columns of one name. Rename or drop one.")
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    headers = list(frame.columns)
    for number, row in enumerate(cells):
        values = (value.tolist() if hasattr(value, "tolist") else value for value in row)
        yield number, dict(zip(headers, values, strict=True))
