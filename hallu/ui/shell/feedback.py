"""Show the library's errors, warnings and progress on the page."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from hallu import progress
from hallu.errors import HalluError
from hallu.phrases import without_flags
from hallu.ui.shell.text import plain

SECONDS_BETWEEN_UPDATES = 0.2


@contextmanager
def reporting(*, stop: bool = True) -> Iterator[None]:
    """Show what the enclosed code reports, here on the page.

    A `HalluError` becomes a message and ends the page. With `stop=False` it ends only the block.
    """
    place = st.container()
    bar = None
    shown_stage, shown_at = "", 0.0
    warned: set[str] = set()

    def on_progress(stage: str, done: int, total: int) -> None:
        nonlocal bar, shown_stage, shown_at
        if stage == shown_stage and time.monotonic() - shown_at < SECONDS_BETWEEN_UPDATES:
            return
        shown_stage, shown_at = stage, time.monotonic()
        bar = bar or place.empty()
        bar.progress(share_done(done, total), describe_progress(stage, done, total))

    def on_warning(message: str) -> None:
        if message not in warned:
            warned.add(message)
            place.warning(worded(message), icon=":material/warning:")

    def on_note(message: str) -> None:
        if message not in warned:
            warned.add(message)
            place.caption(worded(message))

    failed = False
    try:
        with progress.listen(on_progress, on_warning, on_note):
            yield
    except HalluError as error:
        failed = True
        st.error(worded(error), icon=":material/error:")
    if bar:
        bar.empty()
    if failed and stop:
        st.stop()


def worded(message: object) -> str:
    """As Markdown, and without the command line's "(--flags)": a page has controls for those."""
    return plain(without_flags(str(message)))


def share_done(done: int, total: int) -> float:
    return min(1.0, done / total) if total else 0.0


def describe_progress(stage: str, done: int, total: int) -> str:
    return plain(f"{stage}: {done:,} of {total:,}" if total else f"{stage}…")
