"""Timing functions and whole commands."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

Row = dict[str, object]

# The peak that the system reports for a child starts from its parent's size, so a small process
# stands between the benchmark and the command.
_METER = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        durations.append(time.perf_counter() - start)
    return statistics.median(durations)


def time_command(home: Path, arguments: str, repeats: int) -> tuple[float, int]:
    """A hallu command's median seconds, and its peak resident memory in bytes."""
    command = [sys.executable, "-c", _METER, sys.executable, "-m", "hallu", *arguments.split()]
    environment = os.environ | {"HALLU_HOME": str(home)}
    peaks: list[int] = []
    seconds = median_seconds(
        lambda: peaks.append(int(subprocess.check_output(command, env=environment))), repeats
    )
    return seconds, max(peaks) * (1 if sys.platform == "darwin" else 1024)


def row(work: str, implementation: str, seconds: float, note: str = "") -> Row:
    return {"work": work, "implementation": implementation, "seconds": seconds, "note": note}


def show(rows: Iterable[Row]) -> None:
    """As the rows of a Markdown table."""
    for result in rows:
        print("| {work} | {implementation} | {seconds:,.3f} s | {note} |".format_map(result))
