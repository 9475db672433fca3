"""Bounds on what is read, set well above real use so that a wrong file fails fast."""

from hallu.errors import HalluError

MAX_FILE_BYTES = 1_000_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_RESPONSE_CHARACTERS = 100_000
MAX_CELL_CHARACTERS = 1_000_000


def require_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise HalluError(
            f"{name} holds {size:,} bytes of data, and the limit is {MAX_FILE_BYTES / 1e9:g} GB. "
            "Split it, and import the parts one by one."
        )


def require_shape(name: str, rows: int, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise HalluError(
            f"{name} has more than the limit of {MAX_ROWS:,} rows. "
            "Split it, and import the parts one by one."
        )
    if columns > MAX_COLUMNS:
        raise HalluError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Remove those that you do not need."
        )
