"""Real processes that are killed, that compete, that hold the file, or that run out of disk."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

import pandas as pd
import pytest

from hallu.errors import HalluError
from hallu.store import studies
from hallu.studies import upkeep
from hallu.studies.intake import ingest
from hallu.studies.intake.listing import flat_responses

ROWS = 3000
PRELUDE = """
import sys, time
from pathlib import Path
from hallu import cli, paths
from hallu.store import database, responses
paths.DATA_FOLDER = Path("no bundled studies")
def pause(*_):
    print("paused", flush=True)
    time.sleep(120)
"""
# Each makes the command wait at one point, so that the test can kill it exactly there.
PAUSES = {
    "before the commit": """
append = responses.append
responses.append = lambda *args, **options: pause(append(*args, **options))
""",
    "between the commit and the checkpoint": """
append = responses.append
def commit_early(tx, *args, **options):
    append(tx, *args, **options)
    pause(tx.run("COMMIT"))
responses.append = commit_early
""",
}


@pytest.fixture
def table(tmp_path):
    draw = Random(0)
    lines = (f"q{row // 20},{draw.randbytes(500).hex()},{row % 2}\n" for row in range(ROWS))
    (path := tmp_path / "table.csv").write_text("question,response,label\n" + "".join(lines))
    return path


@pytest.fixture
def earlier(db):
    ingest.import_frame(db, "earlier", pd.DataFrame({"response": ["kept"]}))


@contextmanager
def started(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def kill_when_paused(patch, *arguments):
    with started(f"{PRELUDE}{patch}\ncli.main()", *arguments) as process:
        assert process.stdout.readline() == "paused\n", process.stderr.read()
    assert process.returncode == -signal.SIGKILL


def sizes(db):
    with db.read() as tx:
        query = "SELECT name, count(response) FROM studies LEFT JOIN responses USING (study_id)"
        return dict(tx.rows(f"{query} GROUP BY name"))


@pytest.mark.parametrize(("point", "left"), list(zip(PAUSES, ({}, {"s": ROWS}), strict=True)))
def test_a_killed_import_is_all_or_nothing_and_a_rerun_completes_it(
    db, earlier, table, point, left
):
    kill_when_paused(PAUSES[point], "import", "s", table)
    assert sizes(db) == {"earlier": 1} | left
    ingest.import_file(db, "s", table)
    ingest.import_file(db, "undisturbed", table)
    rerun, undisturbed = (flat_responses(studies.get(db, name)) for name in ("s", "undisturbed"))
    pd.testing.assert_frame_equal(rerun, undisturbed)


def test_killed_compacting_loses_nothing(db, earlier, table):
    ingest.import_file(db, "s", table)
    upkeep.delete(studies.get(db, "s"))
    kill_when_paused("Path.replace = pause", "compact")
    assert sizes(db) == {"earlier": 1}
    assert upkeep.compact(db) > 0
    assert sizes(db) == {"earlier": 1}
    assert not list(db.home.glob("*.compact*"))


def test_threads_and_a_process_share_the_workspace(db):
    script = f"""{PRELUDE}
import pandas as pd
from hallu.studies import upkeep
from hallu.studies.intake import ingest
db = database.Database(paths.default_home())
print("ready", flush=True)
for batch in range(3):
    ingest.import_frame(db, "s", pd.DataFrame({{"response": [f"process {{batch}}"] * 5}}))
    upkeep.compact(db)
"""

    def write_then_read(batch):
        ingest.import_frame(db, "s", pd.DataFrame({"response": [f"thread {batch}"] * 5}))
        return sizes(db)["s"]

    with started(script) as process, ThreadPoolExecutor(3) as pool:
        assert process.stdout.readline() == "ready\n"
        assert all(size % 5 == 0 for size in pool.map(write_then_read, range(6)))
        assert process.wait(60) == 0, process.stderr.read()
    assert list(flat_responses(studies.get(db, "s"))["response_id"]) == list(range(45))


def test_another_program_that_holds_the_file_is_named(db, earlier, table):
    script = "import duckdb, sys, time; c = duckdb.connect(sys.argv[1]); print(flush=True)"
    with started(f"{script}; time.sleep(120)", db.path) as process:
        process.stdout.readline()
        with pytest.raises(HalluError, match="Another program holds"):
            ingest.import_file(db, "s", table)
        with pytest.raises(HalluError, match="Another program holds"):
            upkeep.compact(db)
    assert sizes(db) == {"earlier": 1}


def test_a_full_disk_is_named_and_leaves_the_data_whole(db, earlier, table):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))"
    with started(f"{PRELUDE}{limit}\ncli.main()", "import", "s", table) as process:
        _, error = process.communicate(timeout=60)
    assert (process.returncode, "is full" in error) == (2, True), error
    assert sizes(db) == {"earlier": 1}
    assert ingest.import_file(db, "s", table).added == ROWS
