"""Bounds on what is read, set well above real use so that a wrong file fails fast."""

from hallu.errors import HalluError

MAX_FILE_BYTES = 1_000_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_ROW_BYTES = 50_000_000
MAX_RESPONSE_CHARACTERS = 100_000
MAX_CELL_CHARACTERS = 1_000_000

_SPLIT_IT = "Split it, and import the parts one by one."


def require_size(name: str, size: int) -> None:
    """`size` is in bytes, of the file or of what has been unpacked so far."""
    if size > MAX_FILE_BYTES:
        raise HalluError(
            f"{name} holds too much data: the limit is {MAX_FILE_BYTES / 1e9:g} GB, "
            f"also once unpacked. {_SPLIT_IT}"
        )


def require_row_size(name: str, row: int, size: int) -> None:
    if size > MAX_ROW_BYTES:
        raise HalluError(
            f"{name}, row {row}: the row holds more than the limit of {MAX_ROW_BYTES / 1e6:g} MB. "
            "Shorten it, or look for a quote or bracket that was left open."
        )


def require_shape(name: str, rows: int, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise HalluError(f"{name} has more than the limit of {MAX_ROWS:,} rows. {_SPLIT_IT}")
    if columns > MAX_COLUMNS:
        raise HalluError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Remove those that you do not need."
        )
