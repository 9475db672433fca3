"""Check batches through Ray Data, on a cluster that is already running.

Only this process reads the file. Workers get the saved detector, and cases as JSON.
"""

import json
import logging
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from hallu import progress
from hallu.detection.detector import Detector
from hallu.detection.protocol import Case
from hallu.detection.result import Check
from hallu.errors import HalluError
from hallu.logprobs import TokenLogprobs
from hallu.phrases import counted
from hallu.streaming.batches import CheckBatches
from hallu.studies.checker import Checker

# Each worker holds its own copy of the models, so one to a core would exhaust a node's memory.
CORES_PER_WORKER = 4
# The file goes to the cluster in windows, so that memory is bounded. Workers restart for each.
BATCHES_PER_WORKER = 128
SECONDS_TO_CONNECT = 5


@contextmanager
def connected(address: str, saved: bytes, choices: dict[str, Any]) -> Iterator[CheckBatches]:
    """`saved` is a saved detector's bytes, and `choices` are those of `Checker.check_cases`."""
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise HalluError(
            "Ray is not installed. Install the extra: pip install 'hallu-dashboard[ray]'."
        ) from error
    _require_listening(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise HalluError(f"Cannot join the Ray cluster at {address}. {error}") from error
    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        workers, each = _workers([node["Resources"] for node in ray.nodes() if node["Alive"]])
        progress.note(f"Checking on up to {counted(workers, 'Ray worker')}.")
        yield partial(_check, workers=workers, resources=each, setup=(saved, choices))
    except ray.exceptions.RayError as error:
        raise HalluError(
            f"The Ray cluster failed: {str(error).strip().splitlines()[-1]} Each node needs this "
            "version of hallu, its models and any scorers of your own."
        ) from error
    finally:
        ray.shutdown()


def _require_listening(address: str) -> None:
    """Ray would try a wrong address for minutes, and start a cluster of its own for "local"."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if "/" in host or not (host and port.isdecimal() and int(port) < 2**16):
        raise HalluError(
            f"{address!r} is not a Ray cluster's address. Give HOST:PORT as `ray start` prints it, "
            "or auto, on a machine that is one of its nodes."
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), SECONDS_TO_CONNECT).close()
    except OSError as error:
        raise HalluError(
            f"No Ray cluster answers at {address}: {error.strerror or error}. "
            "Start one with `ray start --head`, or check the address."
        ) from error


def _workers(nodes: list[dict[str, float]]) -> tuple[int, dict[str, int]]:
    """How many workers fit, and what each takes: a GPU where there are any, else a few cores."""
    if gpus := sum(int(node.get("GPU", 0)) for node in nodes):
        return gpus, {"num_gpus": 1, "num_cpus": 1}
    cores = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
    if not cores:
        raise HalluError("The Ray cluster has no node with a CPU to offer. Add a worker node.")
    each = min(CORES_PER_WORKER, *cores)
    return sum(count // each for count in cores), {"num_cpus": each}


def _check(
    batches: Iterator[list[Case]], workers: int, resources: dict[str, Any], setup: tuple[Any, ...]
) -> Iterator[list[Check]]:
    import ray.data

    texts = ({"cases": json.dumps(list(map(asdict, batch)))} for batch in batches)
    while window := list(islice(texts, workers * BATCHES_PER_WORKER)):
        results = ray.data.from_items(window, override_num_blocks=len(window)).map(
            _Worker,
            fn_constructor_args=setup,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(workers, len(window))),
            max_restarts=2,
            **resources,
        )
        for block in results.iter_batches(batch_size=None, prefetch_batches=0):
            for text in block["result"]:
                result = json.loads(text)
                for warning in result["warnings"]:
                    progress.warn(warning)
                yield [Check(**check) for check in result["checks"]]


class _Worker:
    def __init__(self, saved: bytes, choices: dict[str, Any]) -> None:
        self._saved, self._choices = saved, choices
        self._checker: Checker | None = None

    def __call__(self, row: dict[str, str]) -> dict[str, str]:
        warnings: list[str] = []
        with progress.listen(on_warning=warnings.append):
            self._checker = self._checker or self._loaded()
            cases = list(map(_case, json.loads(row["cases"])))
            checks = self._checker.check_cases(cases, **self._choices)
        return {"result": json.dumps({"checks": list(map(asdict, checks)), "warnings": warnings})}

    def _loaded(self) -> Checker:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "detector")
            path.write_bytes(self._saved)
            return Checker(Detector.load(path))


def _case(fields: dict[str, Any]) -> Case:
    def frozen(values: dict[str, Any]) -> dict[str, Any]:
        return {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}

    tokens = fields.pop("logprobs")
    return Case(**frozen(fields), logprobs=tokens and TokenLogprobs(**frozen(tokens)))
