import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from hallu.streaming import cluster
from tests.cheap_scorers import answers, installed_in

pytest.importorskip("ray")

LOCAL_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this keeps Ray to loopback on any system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "disabled",
}


@pytest.fixture
def two_workers(tmp_path):
    """A cluster's address, and the environment of its processes."""
    # Not under tmp_path, as the path of a socket must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        environment = installed_in(tmp_path / "site") | LOCAL_ONLY | {"RAY_TMPDIR": folder}
        command = [sys.executable, Path(__file__).with_name("local_cluster.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=environment, **pipes) as process:
            address = process.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address, environment


def test_a_cluster_gives_the_same_results_in_the_same_order(two_workers, tmp_path):
    address, environment = two_workers
    rows = answers(300, wrong=range(0, 300, 7), refused=[5])
    rows.loc[::9, ["question", "context"]] = ["When did they open?", "They opened in 1869."]
    rows.to_json(path := tmp_path / "answers.jsonl", orient="records", lines=True)
    command = [sys.executable, "-m", "hallu", "check", "none", "--no-paper", "--file", path]
    here, there = (
        subprocess.run(
            [*command, "--format=jsonl", *flags], env=environment, capture_output=True, text=True
        )
        for flags in ([], ["--ray", address])
    )
    assert "2 Ray workers" in there.stderr
    assert there.stdout == here.stdout, there.stderr
    assert len(here.stdout.splitlines()) == 300


def test_a_wrong_address_is_refused_at_once(cli, tmp_path):
    answers(1).to_csv(path := tmp_path / "answers.csv", index=False)
    command = ["check", "none", "--file", path, "--ray"]
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "No Ray cluster answers" in cli(*command, address, exit_code=2).err
    assert "HOST:PORT" in cli(*command, "head", exit_code=2).err


def test_workers_take_a_gpu_or_a_few_cores():
    assert cluster._workers([{}, {"CPU": 16}, {"CPU": 9}]) == (6, {"num_cpus": 4})
    assert cluster._workers([{"CPU": 8, "GPU": 2}, {"CPU": 9}]) == (
        2,
        {"num_gpus": 1, "num_cpus": 1},
    )
