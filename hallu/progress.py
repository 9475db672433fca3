"""Progress and warnings, from anywhere in the library to whoever listens: terminal, job or page."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

T = TypeVar("T")
OnProgress = Callable[[str, int, int], None]
OnMessage = Callable[[str], None]


class _Listener(NamedTuple):
    on_progress: OnProgress | None
    on_warning: OnMessage | None
    on_note: OnMessage | None


_listeners: ContextVar[tuple[_Listener, ...]] = ContextVar("listeners", default=())
_log = logging.getLogger("hallu")


def listen(
    on_progress: OnProgress | None = None,
    on_warning: OnMessage | None = None,
    on_note: OnMessage | None = None,
) -> AbstractContextManager[None]:
    """Hear what the enclosed code reports. A listener may raise to stop the work."""
    return _heard_by(*_listeners.get(), _Listener(on_progress, on_warning, on_note))


def muted() -> AbstractContextManager[None]:
    """For work that is done a second time, and would only repeat itself."""
    return _heard_by(_Listener(None, lambda _: None, lambda _: None))


def report(stage: str, done: int = 0, total: int = 0) -> None:
    """Say how far `stage` has come. A total of 0 means that its length is unknown."""
    for listener in _listeners.get():
        if listener.on_progress:
            listener.on_progress(stage, done, total)


def warn(message: str) -> None:
    """Point out what may be a mistake. If nobody listens, as in a script, it is logged."""
    for hear in [each.on_warning for each in _listeners.get() if each.on_warning] or [_log.warning]:
        hear(message)


def note(message: str) -> None:
    """Say how the input was understood."""
    for hear in [each.on_note for each in _listeners.get() if each.on_note] or [_log.info]:
        hear(message)


def in_batches(stage: str, items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Yield slices of `items`, reporting progress around each."""
    for start in range(0, len(items), size):
        report(stage, start, len(items))
        yield items[start : start + size]
    if len(items):
        report(stage, len(items), len(items))


@contextmanager
def _heard_by(*listeners: _Listener) -> Iterator[None]:
    token = _listeners.set(listeners)
    try:
        yield
    finally:
        _listeners.reset(token)
