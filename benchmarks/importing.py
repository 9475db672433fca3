"""Time and peak memory of `hallu import` on 100,000 made-up rows or log records of 60 words."""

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
        as_csv = _write_csv(folder / "rows.csv")
        as_jsonl = _write_lines(folder / "rows.jsonl", _rows())
        Workspace(folder / "home")  # a workspace's first use adds the bundled studies
        return [
            _measure(folder, "CSV", "a", as_csv),
            _measure(folder, "JSON Lines", "b", as_jsonl),
            _measure(folder, "CSV, all already there", "a", as_csv),
            _measure(folder, "chat log", "c", _write_lines(folder / "chats.jsonl", _chats())),
            _measure(folder, "spans", "d", _write_lines(folder / "spans.jsonl", _spans())),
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


def _write_csv(path: Path) -> Path:
    with path.open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(next(_rows())))
        writer.writeheader()
        writer.writerows(_rows())
    return path


def _chats() -> Iterator[dict[str, object]]:
    for record in _rows():
        said = {"user": record["question"], "tool": record["response"]}
        said["assistant"] = record["response"]
        yield {"messages": [{"role": role, "content": text} for role, text in said.items()]}


def _spans() -> Iterator[dict[str, object]]:
    """A retriever's and a model's by turns."""
    for number, record in enumerate(_rows()):
        retrieved = {"retrieval.documents.0.document.content": record["response"]}
        answered = {"input.value": record["question"], "output.value": record["response"]}
        yield {
            "context": {"trace_id": f"trace-{number // 2}", "span_id": f"span-{number}"},
            "span_kind": "LLM" if number % 2 else "RETRIEVER",
            "attributes": answered if number % 2 else retrieved,
        }


def _write_lines(path: Path, records: Iterator[dict[str, object]]) -> Path:
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(record) + "\n" for record in records)
    return path


def _measure(folder: Path, form: str, study: str, path: Path) -> Row:
    seconds, peak = time_command(folder / "home", f"import {study} {path}", 1)
    note = f"one run; {path.stat().st_size / 1e6:.0f} MB file; peak {peak / 1e6:.0f} MB"
    return row(f"Import {ROWS:,} rows ({form})", "hallu import", seconds, note)


if __name__ == "__main__":
    show(run())
