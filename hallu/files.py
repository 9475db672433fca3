"""A file that hallu writes appears whole or not at all, and replaces only one of its own kind."""

import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from hallu.errors import HalluError

Recogniser = Callable[[Path], bool]

_DRAFT = re.compile(r"\.hallu-(?P<process>\d{1,9})-\d+-.*\.part")


@contextmanager
def writing(path: Path, kind: str, is_kind: Recogniser) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` when the block ends without an error.

    `kind` says what is written, as in "an exported study". An existing file is replaced only if
    it is empty, or `is_kind` knows it for an earlier one.
    """
    require_writable(path, kind, is_kind)
    try:
        if path.exists() and not path.is_file():
            # A pipe or device, such as /dev/stdout, has no contents to keep.
            with path.open("wb") as file:
                yield file
        else:
            with _draft_of(path.resolve()) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _cannot_write(path, error.strerror or str(error)) from error


def require_writable(path: Path, kind: str, is_kind: Recogniser) -> None:
    """Raise the refusal that `writing` would, for use before long work."""
    try:
        if path.is_dir():
            raise _cannot_write(path, "it is a folder")
        if not path.parent.is_dir():
            raise _cannot_write(path, "its folder does not exist")
        if path.is_file() and path.stat().st_size and not is_kind(path):
            raise HalluError(
                f"{path} exists and is not {kind}, so it was left as it is. "
                "Choose another name, or delete that file first."
            )
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise _cannot_write(path, "it is read-only")
    except OSError as error:
        raise _cannot_write(path, error.strerror or str(error)) from error


def marked_with(mark: bytes, within: int = 4096) -> Recogniser:
    """Knows a file by a mark among its first bytes."""

    def is_marked(path: Path) -> bool:
        with path.open("rb") as file:
            return mark in file.read(within)

    return is_marked


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(
        f".hallu-{os.getpid()}-{threading.get_native_id()}-{target.name[-40:]}.part"
    )
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """A process that is killed cannot remove its own."""
    for draft in folder.glob(".hallu-*.part"):
        name = _DRAFT.fullmatch(draft.name)
        if name and not psutil.pid_exists(int(name["process"])):
            with suppress(OSError):
                draft.unlink()


def _cannot_write(path: Path, cause: str) -> HalluError:
    return HalluError(
        f"Cannot write {path}: {cause}. "
        "Choose a file in a folder that exists, is writable and has space."
    )
