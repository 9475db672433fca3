import io
import json
import subprocess
import sys
import tracemalloc
from functools import partial

import pandas as pd
import pytest

from hallu import Detector
from hallu.cli.output import write_frame
from hallu.corpus.checking import open_for_checking
from hallu.streaming import resuming
from hallu.streaming.batches import checked_batches
from tests.cheap_scorers import answers, installed_in

CHECK = ["check", "none", "--no-paper", "--file"]

pytestmark = pytest.mark.usefixtures("cheap_scorers")


@pytest.fixture
def table(tmp_path):
    """100 rows, of which 40 scattered ones share a question, some with the same response."""
    rows = answers(100, wrong=range(0, 100, 7))
    shared = rows.sample(40, random_state=0).index
    rows.loc[shared, ["question", "context"]] = ["When did they open?", "They opened in 1869."]
    rows.loc[shared[:5], "response"] = "In 1869, é\nand “so” on."
    rows.loc[3, "response"] = ""
    rows.to_csv(path := tmp_path / "answers.csv", index=False)
    return path


@pytest.fixture
def interrupted(cli, table, tmp_path, monkeypatch):
    """The output of a run that stopped in its third batch."""
    with monkeypatch.context() as patch:
        patch.setenv("FAIL_AT", pd.read_csv(table)["response"][70])
        with pytest.raises(RuntimeError):
            cli(*CHECK, table, "--output", tmp_path / "out.jsonl")
    return tmp_path / "out.jsonl"


@pytest.mark.parametrize("output_format", ["csv", "jsonl"])
@pytest.mark.parametrize("samples", [True, False])
def test_streaming_gives_what_checking_the_whole_table_does(cli, table, output_format, samples):
    whole = Detector().check_table(table, samples=samples, keywords=False)
    write_frame(whole, output_format, expected := io.StringIO())
    printed = cli(*CHECK, table, "--format", output_format, *["--no-samples"] * (not samples))
    assert printed.out == expected.getvalue()
    assert whole["scores"].map(lambda scores: "consistency" in scores).any() == samples


def test_a_study_with_no_fit_writes_to_a_file_too(cli, empty, table, tmp_path):
    empty.import_table("raw", answers(3))
    cli("check", "raw", *CHECK[2:], table, "--output", output := tmp_path / "out.csv")
    assert output.read_bytes().decode() == cli(*CHECK, table, "--format", "csv").out


def test_a_killed_run_resumes_to_the_same_file(cli, table, tmp_path, monkeypatch):
    output, responses = tmp_path / "out.csv", pd.read_csv(table)["response"]
    expected = cli(*CHECK, table, "--format", "csv").out
    command = [sys.executable, "-m", "hallu", *CHECK, table, "--output", output]
    killed = subprocess.run(
        command, env=installed_in(tmp_path / "site") | {"KILL_AT": responses[70]}
    )
    assert killed.returncode < 0
    assert len(pd.read_csv(output)) == 64
    with output.open("a") as file:
        file.write('genuine,-3.0,"half a ro')
    monkeypatch.setenv("FAIL_AT", responses[0])
    assert "Resuming after row 64" in cli(*CHECK, table, "--output", output).err
    assert output.read_bytes() == expected.encode()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["answers.csv", "out.csv", "site"]


@pytest.mark.parametrize("changed", ["input", "option", "detector", "output", "deleted"])
def test_a_run_that_differs_starts_again(cli, table, interrupted, changed, monkeypatch):
    flags = ["--no-samples"] * (changed == "option")
    if changed == "input":
        table.write_text(table.read_text().replace("1956", "1869"))
    elif changed == "detector":
        monkeypatch.setattr("tests.cheap_scorers.Numbers.version", 1001)
    elif changed == "output":
        interrupted.write_text(interrupted.read_text().replace("a1", "b1"))
    elif changed == "deleted":
        interrupted.unlink()
    assert "starts again" in cli(*CHECK, table, "--output", interrupted, *flags).err
    assert interrupted.read_text() == cli(*CHECK, table, "--format", "jsonl", *flags).out


def test_only_earlier_results_are_replaced(cli, table, tmp_path):
    mine, results = tmp_path / "mine.csv", tmp_path / "results.csv"
    mine.write_text("verdict,judge\nguilty,Solomon\n")
    assert "left as it is" in cli(*CHECK, table, "--output", mine, exit_code=2).err
    assert mine.read_text().endswith("Solomon\n")
    for _ in range(2):
        cli(*CHECK, table, "--output", results)
    assert len(pd.read_csv(results)) == 100
    assert "the file to check" in cli(*CHECK, results, "--output", results, exit_code=2).err
    assert ".csv or .jsonl" in cli(*CHECK, table, "--output", tmp_path / "x.xlsx", exit_code=2).err


def test_two_runs_cannot_write_one_file(cli, table, tmp_path):
    with resuming.resumable(tmp_path / "out.csv", "another"):
        refusal = cli(*CHECK, table, "--output", tmp_path / "out.csv", exit_code=2)
    assert "Another check is writing" in refusal.err


def test_checking_ten_times_the_rows_takes_no_more_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("hallu.streaming.batches.INDEXED_AT_ONCE", 50)
    monkeypatch.setattr("hallu.corpus.jsonstream.CHUNK", 50_000)
    check = partial(map, partial(Detector().check_cases, keywords=False))

    def peak(count):
        path = tmp_path / f"{count}.jsonl"
        row = {"question": "When?", "context": "In 1869. " * 500}
        path.write_text("\n".join(json.dumps(row | {"response": f"In {n}."}) for n in range(count)))
        file = open_for_checking(path)
        tracemalloc.start()
        assert sum(map(len, checked_batches(file, check, samples=True))) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    # The rows added are 4 MB of text. Garbage that awaits collection is about a tenth of that.
    assert peak(1000) - peak(100) < 1_000_000
