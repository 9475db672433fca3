"""From a file of any supported format to a Table. The content decides the format, then the name."""

from __future__ import annotations

import re
from collections.abc import Collection
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import charset_normalizer

from hallu import progress
from hallu.corpus import delimited, documents, limits, workbooks
from hallu.corpus.table import Table, from_records
from hallu.errors import HalluError

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = ("csv", "tsv", "txt", "json", "jsonl", "ndjson", "parquet", "xlsx")
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{)')


def read_table(path: Path, expected: Collection[str] = (), sheet: str | None = None) -> Table:
    """`expected` are headers that the user has named, which helps to find the header row."""
    return parse_table(path.name, read_bytes(path), expected, sheet)


def parse_table(
    name: str, data: bytes, expected: Collection[str] = (), sheet: str | None = None
) -> Table:
    limits.require_size(name, len(data))
    if data.startswith(b"PAR1"):
        return _parquet(name, data)
    if data.startswith(_WORKBOOK_STARTS):
        return workbooks.read(name, data, expected, sheet)
    text = decode(name, data)
    if is_json(name, text):
        return documents.read(name, text)
    return delimited.read(name, text, expected)


def from_frame(frame: pd.DataFrame) -> Table:
    """Rows are numbered from 0, as `iloc` counts them."""
    name = "The data frame"
    if frame.columns.has_duplicates:
        raise HalluError(f"{name} has two columns of one name. Rename or drop one.")
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return from_records(name, enumerate(dict(zip(frame, row, strict=True)) for row in cells))  # type: ignore[arg-type]


def read_bytes(path: Path) -> bytes:
    try:
        limits.require_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            return file.read() if path.is_file() else file.read(limits.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise HalluError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from error


def decode(name: str, data: bytes) -> str:
    # Models write gibberish, so how odd a text looks must neither rule out nor rank an encoding.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, threshold=1000, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match)[:10]:
        raise HalluError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor Parquet or xlsx. "
            "Save it as CSV in UTF-8."
        )
    if match.encoding == "cp1252":
        progress.warn(f"{name} was read as Windows-1252. If letters look wrong, save it as UTF-8.")
    return str(match)


def is_json(name: str, text: str) -> bool:
    return name.lower().endswith((".json", ".jsonl", ".ndjson")) or bool(_JSON_START.match(text))


def is_binary(data: bytes) -> bool:
    return data.startswith((b"PAR1", *_WORKBOOK_STARTS))


def _parquet(name: str, data: bytes) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(BytesIO(data))
        about = file.metadata
        limits.require_shape(name, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.require_size(f"{name}, unpacked,", sum(group.total_byte_size for group in groups))
        wanted = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
        rows = (
            row for batch in file.iter_batches(4096, columns=wanted) for row in batch.to_pylist()
        )
        return from_records(name, enumerate(rows, 1))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise HalluError(f"{name} is damaged Parquet ({error}). Write it again.") from error
