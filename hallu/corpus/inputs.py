"""A user's file, which can be read from its start any number of times."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import IO, Self, TextIO, cast

import charset_normalizer

from hallu import progress
from hallu.corpus import limits
from hallu.errors import HalluError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CHUNK = 1 << 20
_GZIP_START = b"\x1f\x8b"


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or an upload's bytes. A gzipped one reads as what it holds."""

    name: str
    content: Path | bytes

    @classmethod
    def at(cls, path: Path) -> Self:
        file = cls(path.name, path)
        if path.is_file():
            return file
        # A pipe can only be read once.
        with file._packed() as pipe:
            data = pipe.read(limits.MAX_FILE_BYTES + 1)
        limits.require_size(path.name, len(data))
        return cls(path.name, data)

    def start(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def require_within_limit(self) -> None:
        with self.open() as file:
            if not isinstance(file, gzip.GzipFile):
                limits.require_size(self.name, file.seek(0, 2))
            while file.read(CHUNK):
                limits.require_size(self.name, file.tell())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._packed() as file:
            zipped = file.read(2) == _GZIP_START
            file.seek(0)
            try:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if zipped else file
            except (gzip.BadGzipFile, zlib.error, EOFError) as error:
                raise HalluError(f"{self.name} is damaged ({error}). Get it again.") from error

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Line breaks are left as they are."""
        encoding = self._encoding
        with self.open() as file:
            try:
                yield TextIOWrapper(file, encoding, newline="")
            except UnicodeError as error:
                raise HalluError(
                    f"{self.name} mixes encodings, or is cut short. Save it again in UTF-8."
                ) from error

    @contextmanager
    def _packed(self) -> Iterator[IO[bytes]]:
        if isinstance(self.content, bytes):
            yield BytesIO(self.content)
            return
        try:
            with self.content.open("rb") as file:
                yield file
        except OSError as error:
            raise HalluError(
                f"Cannot read {self.content}: {error.strerror or error}. "
                "Check the path and its permissions."
            ) from error

    @cached_property
    def _encoding(self) -> str:
        # Models write gibberish, so how odd a text looks must not rule out or rank an encoding.
        matches = charset_normalizer.from_bytes(
            self._sample(), cp_isolation=ENCODINGS, threshold=1000, preemptive_behaviour=False
        )
        match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
        if match is None or "\0" in str(match)[:10]:
            raise HalluError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252, nor Parquet or xlsx. "
                "Save it as CSV in UTF-8."
            )
        if match.encoding == "cp1252":
            progress.warn(
                f"{self.name} was read as Windows-1252. If letters look wrong, save it as UTF-8."
            )
        return "utf_8_sig" if match.encoding == "utf_8" else match.encoding

    def _sample(self) -> bytes:
        """The first stretch that is more than ASCII, ending on a whole character."""
        with self.open() as file:
            first = chunk = file.read(CHUNK)
            while chunk and chunk.isascii():
                chunk = file.read(CHUNK)
            sample = bytearray(chunk or first)
            while not sample[-2:].isascii() and (more := file.read(2)):
                sample += more
        return bytes(sample)
