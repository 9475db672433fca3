"""A file of results that grows by whole batches, and can be taken up again after a kill."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hallu import files, progress
from hallu.errors import HalluError

KIND = "a file of hallu's checks"
_FIRST_KEYS = re.compile(rb"\W*verdict\b.+\bscore\b.+\bprobability\b.+\breason\b")
_is_bookmark = files.marked_with(b'"hallu_run"')


class Output:
    """While it is unfinished, a bookmark beside it says how much of it is whole.

    `run` names the input, the detector and the options. Only the same run goes on from there.
    """

    def __init__(self, path: Path, run: str) -> None:
        self._path, self._run = path, run
        self.bookmark = path.with_name(f"{path.name}.unfinished")
        self.rows, self._size, self._digest = 0, 0, hashlib.sha256()
        if self.bookmark.exists():
            files.require_writable(self.bookmark, "a bookmark of hallu's", _is_bookmark)
            self._resume()

    def append(self, content: bytes, rows: int) -> None:
        if self.rows:
            with self._path.open("r+b") as file:
                file.seek(self._size)
                file.write(content)
                # Whatever follows was cut off by a kill.
                file.truncate()
                os.fsync(file.fileno())
        else:
            # Marked first, so that no part of the results ever passes for all of them.
            self._mark()
            with files.writing(self._path, KIND, is_results) as first:
                first.write(content)
        self.rows, self._size = self.rows + rows, self._size + len(content)
        self._digest.update(content)
        self._mark()

    def _mark(self) -> None:
        state = {"rows": self.rows, "bytes": self._size, "sha256": self._digest.hexdigest()}
        with files.writing(self.bookmark, "a bookmark of hallu's", _is_bookmark) as file:
            file.write(json.dumps({"hallu_run": self._run} | state).encode())

    def _resume(self) -> None:
        cause = f"{self._path} is not as that run left it"
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            state, digest = json.loads(self.bookmark.read_bytes()), hashlib.sha256()
            with self._path.open("rb") as file:
                while block := file.read(min(2**20, state["bytes"] - file.tell())):
                    digest.update(block)
            if state["hallu_run"] != self._run:
                cause = "the file to check, the detector or an option has changed"
            elif digest.hexdigest() == state["sha256"]:
                self.rows, self._size, self._digest = state["rows"], state["bytes"], digest
                progress.note(f"Resuming after row {self.rows:,}.")
                return
        progress.warn(f"An unfinished run starts again from the first row: {cause}.")


@contextmanager
def resumable(path: Path, run: str) -> Iterator[Output]:
    """The bookmark goes when the block ends without an error."""
    lock = path.with_name(f".{path.name}.lock")
    try:
        with FileLock(lock, blocking=False):
            try:
                output = Output(path, run)
                yield output
                output.bookmark.unlink(missing_ok=True)
            finally:
                with suppress(OSError):
                    lock.unlink()
    except Timeout as error:
        raise HalluError(
            f"Another check is writing {path}. Wait for it, or choose another file."
        ) from error


def require_usable(path: Path, source: Path) -> None:
    if path.exists() and source.exists() and path.samefile(source):
        raise HalluError(f"{path} is the file to check. Choose another name for the results.")
    files.require_writable(path, KIND, is_results)
    if path.exists() and not path.is_file():
        raise HalluError(f"{path} is not a file, so it cannot be resumed. Redirect to it instead.")


def is_results(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_FIRST_KEYS.match(file.read(200)))
