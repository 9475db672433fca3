"""Time and peak memory of `hallu import` on 100,000 made-up rows of 60 words."""

import csv
import json
import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Row, row, show, time_command
from hallu import Workspace

ROWS = 100_000
SAMPLES = 20
WORDS = 60


def run() -> list[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        as_csv, as_jsonl = _write_files(folder)
        Workspace(folder / "home")  # a workspace's first use adds the bundled studies
        return [
            _measure(folder, "CSV", "a", as_csv),
            _measure(folder, "JSON Lines", "b", as_jsonl),
            _measure(folder, "CSV, all already there", "a", as_csv),
        ]


def _rows() -> Iterator[dict[str, object]]:
    draw = random.Random(0)
    vocabulary = [
        "".join(draw.choices("aeiouéklmnprst", k=draw.randint(2, 9))) for _ in range(9999)
    ]
    for number in range(ROWS):
        yield {
            "question": f"What happened on day {number // SAMPLES}, and why?",
            "response": " ".join(draw.choices(vocabulary, k=WORDS)) + ", I think.",
            "label": draw.randint(0, 1),
            "model": draw.choice(("small", "large")),
            "run": number % SAMPLES,
        }


def _write_files(folder: Path) -> tuple[Path, Path]:
    as_csv, as_jsonl = folder / "rows.csv", folder / "rows.jsonl"
    with (
        as_csv.open("w", encoding="utf-8", newline="") as table,
        as_jsonl.open("w", encoding="utf-8") as lines,
    ):
        writer = csv.DictWriter(table, list(next(_rows())))
        writer.writeheader()
        for record in _rows():
            writer.writerow(record)
            lines.write(json.dumps(record) + "\n")
    return as_csv, as_jsonl


def _measure(folder: Path, form: str, study: str, path: Path) -> Row:
    seconds, peak = time_command(folder / "home", f"import {study} {path}", 1)
    note = f"one run; {path.stat().st_size / 1e6:.0f} MB file; peak {peak / 1e6:.0f} MB"
    return row(f"Import {ROWS:,} rows ({form})", "hallu import", seconds, note)


if __name__ == "__main__":
    show(run())
