"""Parquet, where a small file can hold a vast table: one text may stand for a million cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hallu.corpus import limits
from hallu.corpus.inputs import CHUNK, InputFile
from hallu.corpus.table import Record
from hallu.errors import HalluError

_TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_ROWS_AT_ONCE = 32
_BYTES_AT_ONCE = 500_000_000
# Columns this small on disk are decoded with each distinct text once, however often it is used.
_MOST_DICTIONARY_BYTES = 4_000_000


def require_within_limit(file: InputFile) -> None:
    with _opened(file) as reader:
        limits.require_shape(file.name, reader.metadata.num_rows)
        total = 0
        for batch in batches(reader):
            total += decoded_size(batch)
            limits.require_size(file.name, total)


def records(file: InputFile) -> Iterator[Record]:
    number = 1
    with _opened(file) as reader:
        limits.require_shape(file.name, 0, reader.metadata.num_columns)
        names = [
            name for name in reader.schema_arrow.names if not name.startswith("__index_level_")
        ]
        for batch in batches(reader):
            large = decoded_size(batch) > limits.MAX_ROW_BYTES
            for part in [batch.slice(row, 1) for row in range(len(batch))] if large else [batch]:
                if large:
                    limits.require_row_size(file.name, number, decoded_size(part))
                yield from enumerate(part.select(names).to_pylist(maps_as_pydicts="lossy"), number)
                number += len(part)


def reader_of(stream: IO[bytes] | pa.NativeFile) -> pq.ParquetFile:
    """One whose `batches` are safe to decode. Texts in lists may come as dictionaries."""
    compact = _compact_texts(pq.read_metadata(stream))
    return pq.ParquetFile(stream, read_dictionary=compact, buffer_size=CHUNK, pre_buffer=False)


def batches(reader: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    """Few rows at a time, so that their size is known before much memory is spent."""
    about = reader.metadata
    groups = (about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    # A row is no larger than its group, but for the lists that come as dictionaries.
    step = min(_ROWS_AT_ONCE, max(1, _BYTES_AT_ONCE // (max(groups, default=0) + 1)))
    yield from reader.iter_batches(step, use_threads=False)


def decoded_size(batch: pa.RecordBatch) -> int:
    """In bytes, once each text is written out wherever it is used."""
    return sum(map(_size, batch.columns))


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    with file.open() as stream:
        try:
            yield reader_of(stream)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise HalluError(
                f"{file.name} is damaged Parquet ({error}). Write it again."
            ) from error


def _compact_texts(about: Any) -> list[str]:
    """The columns of lists whose texts take little room on disk. One row of those can be vast."""
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    return [
        column.path
        for place, column in enumerate(about.schema)
        if column.physical_type == "BYTE_ARRAY"
        and column.max_repetition_level
        and all(g.column(place).total_uncompressed_size < _MOST_DICTIONARY_BYTES for g in groups)
    ]


def _size(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray) and array.dictionary.type in _TEXTS:
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_size, array.flatten()))
    if isinstance(array, pa.MapArray):
        start, end = array.offsets[0].as_py(), array.offsets[-1].as_py()
        return _size(array.values[start:end])
    if isinstance(array, pa.ListArray | pa.LargeListArray):
        return _size(array.flatten())
    return int(array.nbytes)
