"""A server on a free local port for as long as a block runs. The tests use this too."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from urllib.request import urlopen

SECONDS_TO_START = 180


@contextmanager
def running(command: Sequence[str], health: str, **environment: str) -> Iterator[str]:
    """Its address, once the path `health` answers. `command` is given a `--port`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + SECONDS_TO_START
    with (
        TemporaryFile("w+") as log,
        subprocess.Popen(
            [*command, "--port", str(port)], stdout=log, stderr=log, env=os.environ | environment
        ) as process,
    ):
        try:
            while not _answers(address + health):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"The server did not start:\n{log.read()}")
                time.sleep(0.1)
            yield address
        finally:
            process.kill()


def dashboard(home: Path) -> AbstractContextManager[str]:
    command = [sys.executable, "-m", "hallu", "app", "--server.headless=true"]
    return running(command, "/_stcore/health", HALLU_HOME=str(home))


def _answers(url: str) -> bool:
    with suppress(OSError), urlopen(url, timeout=5):
        return True
    return False
