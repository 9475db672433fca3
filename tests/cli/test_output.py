import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from hallu import progress
from hallu.cli import output

HOSTILE = "[bold]x\x1b]0;title\x07"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run(stdout, **environment):
    script = (
        "import pandas as pd\nfrom hallu import cli\n"
        "table = pd.DataFrame({'response': ['北京']})\n"
        "cli.app = lambda **_: cli.output.print_frame(table, 'csv')\ncli.main()"
    )
    return subprocess.run(
        [sys.executable, "-c", script],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
    )


@pytest.mark.parametrize("output_format", ["table", "csv", "jsonl"])
def test_escape_codes_in_headers_values_and_messages_reach_a_terminal_as_text(
    monkeypatch, output_format
):
    monkeypatch.setattr(sys, "stdout", screen := Terminal())
    monkeypatch.setattr(sys, "stderr", screen)
    with output.showing_progress():
        progress.report(HOSTILE, 1, 2)
        progress.warn(HOSTILE)
        output.print_frame(pd.DataFrame({HOSTILE: [HOSTILE]}), output_format)
        output.print_record({HOSTILE: {HOSTILE: HOSTILE}}, output_format)
    shown = screen.getvalue()
    assert "\x1b]" not in shown
    assert "\x07" not in shown
    assert "Note: [bold]x\\x1b]0;title\\x07" in shown
    assert shown.count("[bold]x") >= 6


def test_a_table_fits_a_terminal_and_has_one_line_a_row_in_a_pipe(monkeypatch, capsys):
    rows = [{"n": 1, "text": "word " * 11, "town": "北京"}, {"n": 20, "text": "", "town": "Rome"}]
    output.print_rows(rows, "table")
    assert len(capsys.readouterr().out.splitlines()) == 3
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stdout", screen := Terminal())
    output.print_rows(rows, "table")
    assert screen.getvalue().count("word") == 11
    assert max(map(len, screen.getvalue().splitlines()[2:])) <= 40


def test_redirected_output_is_utf8_whatever_the_locale():
    finished = run(subprocess.PIPE, PYTHONIOENCODING="cp1252")
    assert finished.stdout.decode().split() == ["response", "北京"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
def test_output_to_a_full_disk_is_a_clear_error():
    with Path("/dev/full").open("wb") as full:
        finished = run(full)
    assert finished.returncode == 2
    assert finished.stderr.startswith(b"Error: Cannot write the output: No space left")
    assert finished.stderr.count(b"\n") == 1
