"""Time and peak memory of `hallu import` on 100,000 rows. The target is 10 s and 1 GB."""

import csv
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

ROWS = 100_000
SAMPLES = 20
WORDS = 60
# The peak that the system reports for a child starts from its parent's size, so a small process
# stands between the benchmark and the command.
METER = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run() -> list[dict[str, object]]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        as_csv, as_jsonl = _write_files(folder)
        _hallu(folder, "studies")  # a workspace's first use adds the bundled studies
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
    for row in range(ROWS):
        yield {
            "question": f"What happened on day {row // SAMPLES}, and why?",
            "response": " ".join(draw.choices(vocabulary, k=WORDS)) + ", I think.",
            "label": draw.randint(0, 1),
            "model": draw.choice(("small", "large")),
            "run": row % SAMPLES,
        }


def _write_files(folder: Path) -> tuple[Path, Path]:
    as_csv, as_jsonl = folder / "rows.csv", folder / "rows.jsonl"
    with (
        as_csv.open("w", encoding="utf-8", newline="") as table,
        as_jsonl.open("w", encoding="utf-8") as lines,
    ):
        writer = csv.DictWriter(table, list(next(_rows())))
        writer.writeheader()
        for row in _rows():
            writer.writerow(row)
            lines.write(json.dumps(row) + "\n")
    return as_csv, as_jsonl


def _measure(folder: Path, form: str, study: str, path: Path) -> dict[str, object]:
    start = time.perf_counter()
    peak_bytes = _hallu(folder, "import", study, str(path))
    return {
        "work": f"Import {ROWS:,} rows ({form})",
        "implementation": "hallu import",
        "seconds": time.perf_counter() - start,
        "note": f"{path.stat().st_size / 1e6:.0f} MB file, peak memory {peak_bytes / 1e6:.0f} MB",
    }


def _hallu(folder: Path, *arguments: str) -> int:
    """Run a command, and return its peak resident memory in bytes."""
    peak = subprocess.check_output(
        [sys.executable, "-c", METER, sys.executable, "-m", "hallu", *arguments],
        env=os.environ | {"HALLU_HOME": str(folder / "home")},
    )
    return int(peak) * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    for result in run():
        print("{work}: {seconds:.1f} s; {note}".format_map(result))
