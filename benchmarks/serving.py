"""`hallu serve` beside `hallu check --file`, and the latter's memory on ten times the rows.

The answers are short and have references, so that the models take little and overheads show.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.measuring import Row, row, show, time_command
from hallu.streaming.batches import BATCH_SIZE

CLIENTS = 16
ROWS = 20 * BATCH_SIZE
HALLU = [sys.executable, "-m", "hallu"]


def run() -> list[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        return [_file(folder), _server(), *(_memory(folder, n) for n in (ROWS // 2, 5 * ROWS))]


def _items(count: int) -> list[dict[str, str]]:
    return [
        {
            "question": f"Who built bridge {n}?",
            "response": f"Bridge {n} is by {'Roebling' if n % 4 else 'Brunel'} in {n + 900}.",
            "reference": "John Roebling",
        }
        for n in range(count)
    ]


def _written(folder: Path, count: int) -> Path:
    path = folder / f"{count}.jsonl"
    path.write_text("".join(json.dumps(item) + "\n" for item in _items(count)))
    return path


@contextmanager
def _timing(process: int, implementation: str) -> Iterator[Row]:
    """The row is filled in when the block ends."""
    result: Row = {}
    watched = psutil.Process(process)
    start, busy = time.perf_counter(), sum(watched.cpu_times()[:2])
    yield result
    seconds, busy = time.perf_counter() - start, sum(watched.cpu_times()[:2]) - busy
    note = f"{ROWS / seconds:.1f} a second; {busy:.1f} s of CPU"
    result |= row(f"Check {ROWS:,} answers, models loaded", implementation, seconds, note)


def _file(folder: Path) -> Row:
    """A first batch loads the models, and a last keeps the process there to be measured."""
    path = _written(folder, ROWS + 2 * BATCH_SIZE)
    command = [*HALLU, "check", "none", "--file", str(path), "--format=jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        for _ in range(BATCH_SIZE):
            next(process.stdout)
        with _timing(process.pid, "check --file") as result:
            for _ in range(ROWS):
                next(process.stdout)
        process.stdout.read()
    return result


def _server() -> Row:
    with subprocess.Popen([*HALLU, "serve", "--port=0"], stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr
            lines = (re.search(rb"127\.0\.0\.1:(\d+)", line) for line in server.stderr)
            port, items = int(next(filter(None, lines))[1]), _items(ROWS + BATCH_SIZE)

            def ask(own: list[dict[str, str]]) -> None:
                with closing(HTTPConnection("127.0.0.1", port)) as connection:
                    for item in own:
                        headers = {"Content-Type": "application/json"}
                        connection.request("POST", "/v1/check", json.dumps(item).encode(), headers)
                        assert json.load(connection.getresponse())["probability"] is not None

            ask(items[ROWS:][:2])
            shares = [items[client:ROWS:CLIENTS] for client in range(CLIENTS)]
            timing = _timing(server.pid, f"serve, {CLIENTS} clients")
            with timing as result, ThreadPoolExecutor(CLIENTS) as clients:
                list(clients.map(ask, shares))
        finally:
            server.terminate()
    return result


def _memory(folder: Path, count: int) -> Row:
    arguments = f"check none --file {_written(folder, count)} --output {folder / 'out.jsonl'}"
    seconds, peak = time_command(folder / "home", arguments, 1)
    return row(f"Check {count:,} answers", "check --file", seconds, f"peak {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    show(run())
