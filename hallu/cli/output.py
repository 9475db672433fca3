"""Tables to standard output; progress and messages to standard error.

rich is imported when something is drawn, so that `hallu --help` stays quick.
"""

from __future__ import annotations

import errno
import io
import json
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TextIO

from hallu import progress
from hallu.cli.options import Format
from hallu.errors import HalluError

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console
    from rich.progress import Progress

Row = Mapping[str, object]

MAX_CELL_WIDTH = 60
MIN_TEXT_WIDTH = 14
# rich takes about a millisecond a row. Longer tables are for a pager or a script anyway.
MOST_ROWS_DRAWN = 1_000
SECONDS_BETWEEN_LOG_LINES = 15
# Users' text must not move the cursor, retitle the terminal or reverse what follows it.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Scripts parse these CSV cells as Python literals. Other lists and objects are written as JSON.
_PYTHON_LITERALS = frozenset({"keywords", "scores", "sentences", "evidence", "paper", "warnings"})
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def say(message: str) -> None:
    _bar.hide()
    # With nowhere to say it, the exit status still tells.
    with suppress(OSError):
        print(harmless(message), file=sys.stderr)


def harmless(text: str) -> str:
    """With control characters spelt out, as `\\x1b`. Tabs and line breaks stay."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def print_frame(frame: pd.DataFrame, output_format: Format) -> None:
    if output_format == "table":
        print_rows(list(_rows_of(frame)), "table")
    else:
        write_frame(frame, output_format, sys.stdout)


def write_frame(
    frame: pd.DataFrame, output_format: Format, file: TextIO, *, header: bool = True
) -> None:
    """As CSV or JSON Lines. Without a `header`, it goes on from an earlier frame."""
    _bar.hide()
    if output_format != "csv":
        file.writelines(map(_json_line, _rows_of(frame)))
        return
    from hallu.corpus.spreadsheet import to_csv

    text = to_csv(frame, header=header, as_python=_PYTHON_LITERALS)
    file.write(harmless(text) if file.isatty() else text)


def print_rows(rows: Sequence[Row], output_format: Format) -> None:
    _bar.hide()
    if output_format == "csv":
        import pandas as pd

        print_frame(pd.DataFrame(rows, dtype=object), "csv")
    elif output_format == "jsonl":
        sys.stdout.writelines(map(_json_line, rows))
    elif rows:
        _print_table(rows)


def print_record(row: Row, output_format: Format) -> None:
    """One row. As a table it reads downwards, with nothing cut."""
    if output_format != "table":
        print_rows([row], output_format)
        return
    from rich.table import Column, Table

    table = Table.grid(Column(style="bold", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    texts = {_text(name): text for name, value in row.items() if (text := _text(value))}
    for name, text in texts.items():
        table.add_row(name, text)
    _bar.hide()
    if sys.stdout.isatty():
        _console(sys.stdout).print(table)
    else:
        indent = max(map(len, row)) + 2
        sys.stdout.writelines(f"{name.ljust(indent)}{text}\n" for name, text in texts.items())


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show what a command reports, write UTF-8, and explain output that cannot be written."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    said: set[str] = set()

    def once(message: str) -> None:
        if message not in said:
            said.add(message)
            say(message)

    try:
        with progress.listen(_bar.show, lambda warning: once(f"Note: {warning}"), once):
            try:
                yield
            finally:
                _bar.hide()
                sys.stdout.flush()
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        # Python would try the same flush again as it exits.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise HalluError(
            f"Cannot write {error.filename or 'the output'}: {error.strerror}. It is incomplete. "
            "Free some space, or send it elsewhere."
        ) from error


class _Bar:
    """One bar that redraws itself on a terminal; a line now and then in a log."""

    def __init__(self) -> None:
        self._live: Progress | None = None
        self._stage, self._logged_at = "", 0.0

    def show(self, stage: str, done: int, total: int) -> None:
        is_new, self._stage = stage != self._stage, stage
        count = f"{done:,} of {total:,}" if total else ""
        if sys.stderr.isatty():
            live = self._live = self._live or self._started()
            if is_new or not live.task_ids:
                for task in live.task_ids:
                    live.remove_task(task)
                live.add_task(harmless(stage), total=total or None, completed=done, count=count)
            live.update(live.task_ids[0], total=total or None, completed=done, count=count)
        elif is_new or time.monotonic() - self._logged_at >= SECONDS_BETWEEN_LOG_LINES:
            self._logged_at = time.monotonic()
            say(f"{stage}: {count}" if total else stage)

    def hide(self) -> None:
        """Make way for other output. The next report brings the bar back."""
        if self._live:
            self._live.stop()
            self._live = None

    @staticmethod
    def _started() -> Progress:
        from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

        live = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[count]}"),
            TimeRemainingColumn(compact=True),
            console=_console(sys.stderr),
            transient=True,
            refresh_per_second=5,
            redirect_stdout=sys.stdout.isatty(),
        )
        live.start()
        return live


_bar = _Bar()


def _console(file: TextIO) -> Console:
    from rich.console import Console

    return Console(file=file, markup=False, emoji=False, highlight=False)


def _print_table(rows: Sequence[Row]) -> None:
    """Fitted to a terminal where it can be. Otherwise one line a row, which suits grep."""
    from rich import box
    from rich.cells import cell_len, set_cell_size
    from rich.table import Table

    lines = [[_short(value) for value in row] for row in (rows[0], *(r.values() for r in rows))]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    is_number = [
        all(isinstance(value, int | float | None) for value in column)
        for column in zip(*(row.values() for row in rows), strict=True)
    ]
    least = [w if n else min(w, MIN_TEXT_WIDTH) for w, n in zip(widths, is_number, strict=True)]
    console = _console(sys.stdout)
    if (
        sys.stdout.isatty()
        and len(rows) <= MOST_ROWS_DRAWN
        and sum(least) + 2 * len(least) <= console.width
    ):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for header, width, narrowest, number in zip(
            lines[0], widths, least, is_number, strict=True
        ):
            justify: Any = "right" if number else "left"
            table.add_column(header, justify=justify, no_wrap=width == narrowest, overflow="fold")
        for line in lines[1:]:
            table.add_row(*line)
        console.print(table)
    else:
        for line in lines:
            print("  ".join(map(set_cell_size, line, widths)).rstrip())


def _rows_of(frame: pd.DataFrame) -> Iterator[Row]:
    plain = frame.astype(object).where(frame.notna(), None)
    headers = list(frame.columns)
    return (dict(zip(headers, row, strict=True)) for row in plain.to_numpy())


def _json_line(row: Row) -> str:
    return json.dumps(row, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v)) + "\n"


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
    if isinstance(value, dict):
        given = ((key, each) for key, each in value.items() if each is not None)
        return ", ".join(f"{_text(key)} {_text(each)}" for key, each in given)
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else harmless(" ".join(str(value).split()))


def _short(value: object) -> str:
    text = _text(value[: 10 * MAX_CELL_WIDTH] if isinstance(value, str) else value)
    return text if len(text) <= MAX_CELL_WIDTH else text[: MAX_CELL_WIDTH - 1] + "…"
