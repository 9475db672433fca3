"""An upload, for the verbs that take a path."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def as_file(name: str, data: bytes, stem: str) -> Iterator[Path]:
    """Only the suffix of the user's file name is used. Messages call the file `stem`."""
    with TemporaryDirectory() as folder:
        path = Path(folder, stem).with_suffix(Path(name).suffix)
        path.write_bytes(data)
        yield path
