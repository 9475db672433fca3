"""Tables to standard output; progress and messages to standard error."""

from __future__ import annotations

import json
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hallu import progress
from hallu.cli.options import Format

if TYPE_CHECKING:
    import pandas as pd

Row = Mapping[str, object]

MAX_CELL_WIDTH = 60
# A response must not be able to move the cursor or retitle the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    clear_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(clear_line + _CONTROL_CHARACTERS.sub(" ", message), file=sys.stderr)


def print_frame(frame: pd.DataFrame, output_format: Format) -> None:
    if output_format == "csv":
        from hallu.corpus.spreadsheet import to_csv

        sys.stdout.write(to_csv(frame))
    else:
        plain = frame.astype(object).where(frame.notna(), None)
        print_rows(
            [dict(zip(frame.columns, row, strict=True)) for row in plain.to_numpy()], output_format
        )


def print_rows(rows: Sequence[Row], output_format: Format) -> None:
    if output_format == "csv":
        import pandas as pd

        print_frame(pd.DataFrame(rows, dtype=object), "csv")
    elif output_format == "jsonl":
        sys.stdout.writelines(json.dumps(row, default=str) + "\n" for row in rows)
    elif rows:
        lines = [list(rows[0]), *([_short(value) for value in row.values()] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            print("  ".join(map(str.ljust, line, widths)).rstrip())


def print_record(row: Row, output_format: Format) -> None:
    """One row. As a table it reads downwards, with nothing cut."""
    if output_format != "table":
        print_rows([row], output_format)
        return
    indent = max(map(len, row)) + 2
    width = max(shutil.get_terminal_size((10_000, 24)).columns, indent + 20)
    for name, value in row.items():
        if text := _text(value):
            print(textwrap.fill(name.ljust(indent) + text, width, subsequent_indent=" " * indent))


@contextmanager
def showing_progress() -> Iterator[None]:
    """One line that rewrites itself on a terminal; a line now and then in a log."""
    live = sys.stderr.isatty()
    shown = ("", 0.0)

    def show(stage: str, done: int, total: int) -> None:
        nonlocal shown
        if stage == shown[0] and time.monotonic() - shown[1] < (0.2 if live else 15):
            return
        shown = (stage, time.monotonic())
        line = f"{stage}: {done:,} of {total:,}" if total else stage
        print(f"\r\x1b[K{line}\r" if live else line, end="" if live else "\n", file=sys.stderr)

    warned: set[str] = set()

    def warn(message: str) -> None:
        if message not in warned:
            warned.add(message)
            say(f"Note: {message}")

    try:
        with progress.listen(show, warn):
            yield
    finally:
        if live:
            sys.stderr.write("\x1b[K")


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
    if isinstance(value, dict):
        return ", ".join(f"{key} {_text(each)}" for key, each in value.items() if each is not None)
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else " ".join(_CONTROL_CHARACTERS.sub(" ", str(value)).split())


def _short(value: object) -> str:
    text = _text(value)
    return text if len(text) <= MAX_CELL_WIDTH else text[: MAX_CELL_WIDTH - 1] + "…"
