"""Progress and warnings, from anywhere in the library to whoever listens: terminal, job or page."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
OnProgress = Callable[[str, int, int], None]
OnWarning = Callable[[str], None]

_listeners: ContextVar[tuple[tuple[OnProgress | None, OnWarning | None], ...]] = ContextVar(
    "listeners", default=()
)


@contextmanager
def listen(
    on_progress: OnProgress | None = None, on_warning: OnWarning | None = None
) -> Iterator[None]:
    """Hear what the enclosed code reports. A listener may raise to stop the work."""
    token = _listeners.set((*_listeners.get(), (on_progress, on_warning)))
    try:
        yield
    finally:
        _listeners.reset(token)


def report(stage: str, done: int = 0, total: int = 0) -> None:
    """Say how far `stage` has come. A total of 0 means that its length is unknown."""
    for on_progress, _ in _listeners.get():
        if on_progress:
            on_progress(stage, done, total)


def warn(message: str) -> None:
    for _, on_warning in _listeners.get():
        if on_warning:
            on_warning(message)


def in_batches(stage: str, items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Yield slices of `items`, reporting progress around each."""
    for start in range(0, len(items), size):
        report(stage, start, len(items))
        yield items[start : start + size]
    if len(items):
        report(stage, len(items), len(items))
