"""An export's tables, measured before they are decoded whole: a small file can hold a vast one."""

import zipfile
from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hallu.corpus import limits, parquet
from hallu.errors import HalluError

MAX_UNPACKED_BYTES = 4_000_000_000
# Parquet is compressed already, so zipping it gains little.
MAX_ZIP_RATIO = 20
MAX_ROWS_MEASURED_AT_ONCE = 32
MAX_BYTES_MEASURED_AT_ONCE = 250_000_000
NUMBER_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4}
LONGEST = {
    "response": limits.MAX_RESPONSE_CHARACTERS,
    **dict.fromkeys(("question", "model", "reference", "context"), limits.MAX_CELL_CHARACTERS),
}


def batches(
    bundle: zipfile.ZipFile, row_counts: Mapping[str, int], what: str
) -> Iterator[tuple[str, pa.RecordBatch]]:
    """Each table's rows, once all are known to be within the limits of an import."""
    members = bundle.infolist()
    _require_within_total(what, sum(member.file_size for member in members))
    if any(member.file_size > MAX_ZIP_RATIO * member.compress_size + 10**6 for member in members):
        raise ValueError("a member unpacks to far more than Parquet can")
    limits.require_shape(what, row_counts.get("responses", 0))
    # Reading a member whole checks its CRC.
    data = {name: pa.py_buffer(bundle.read(f"{name}.parquet")) for name in row_counts}
    total = 0
    for name, buffer in data.items():
        about = pq.read_metadata(pa.BufferReader(buffer))
        if about.num_rows != row_counts[name]:
            raise ValueError(f"its table {name} lacks rows")
        chunks = [
            about.row_group(group).column(column)
            for group in range(about.num_row_groups)
            for column in range(about.num_columns)
        ]
        total += sum(each.num_values * NUMBER_BYTES.get(each.physical_type, 8) for each in chunks)
        _require_within_total(what, total)
        texts = [each for each in chunks if each.physical_type.endswith("BYTE_ARRAY")]
        total += _text_bytes(buffer, texts, what, LONGEST if name == "responses" else {})
        _require_within_total(what, total)
    for name, buffer in data.items():
        for batch in pq.ParquetFile(pa.BufferReader(buffer)).iter_batches(16_384):
            batch.validate(full=True)
            yield name, batch


def _text_bytes(
    buffer: pa.Buffer, chunks: list[pq.ColumnChunkMetaData], what: str, longest: Mapping[str, int]
) -> int:
    if not chunks:
        return 0
    # No text is longer than the chunk that it is in.
    largest = max(chunk.total_uncompressed_size for chunk in chunks)
    limits.require_size(what, largest)
    step = min(MAX_ROWS_MEASURED_AT_ONCE, max(1, MAX_BYTES_MEASURED_AT_ONCE // (largest + 1)))
    columns = sorted({chunk.path_in_schema for chunk in chunks})
    reader, size = parquet.reader_of(pa.BufferReader(buffer)), 0
    for batch in reader.iter_batches(step, columns=columns, use_threads=False):
        size += parquet.decoded_size(batch)
        limits.require_size(what, size)
        for column in longest.keys() & batch.schema.names:
            length = pc.max(pc.utf8_length(batch[column].cast(pa.large_string()))).as_py() or 0
            if length > longest[column]:
                raise HalluError(
                    f"{what} has a {column} of {length:,} characters, and the limit is "
                    f"{longest[column]:,}. Nothing was imported."
                )
    return size


def _require_within_total(what: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise HalluError(
            f"{what} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB. Nothing "
            "was imported. Export the study again, without its vectors."
        )
