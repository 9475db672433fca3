"""What each use of a private name of torch or transformers saves, in CPU time on one thread."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from transformers import AutoModel

from benchmarks.measuring import Row, row, show
from hallu.detection.calibration import CLAIM_MODEL
from hallu.models import loading
from hallu.models.deberta import QuickEncoder
from hallu.models.entailment import narrow_relative_positions
from hallu.settings import Settings

# A model, and the batches and tokens that it typically gets.
WORK = (
    (Settings().embedding_model, 1, 12),
    (Settings().embedding_model, 64, 12),
    (Settings().entailment_model, 1, 40),
    (Settings().entailment_model, 24, 40),
)
CLAIM_TOKENS = (40, 130)


def cpu_seconds(work: Callable[[], Any], repeats: int = 5) -> float:
    durations = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        durations.append(time.process_time() - start)
    return min(durations)


def run() -> Iterator[Row]:
    torch.set_num_threads(1)
    for name, batch, tokens in WORK:
        model = loading.load(name, AutoModel.from_pretrained, dtype=torch.float32).eval()
        forward = partial(model, torch.randint(1000, 20_000, (batch, tokens)))
        work = f"{name}, {batch} × {tokens} tokens"
        with torch.inference_mode():
            yield row(work, "plain", cpu_seconds(forward))
            loading.pack_for_cpu(model)
            yield row(work, "packed weights", cpu_seconds(forward))
            if model.config.model_type == "deberta-v2":
                narrow_relative_positions(model, tokens)
                yield row(work, "and narrowed positions", cpu_seconds(forward))
    model = loading.load(CLAIM_MODEL, AutoModel.from_pretrained, dtype=torch.float32).eval()
    with torch.inference_mode():
        quick = QuickEncoder(model)
        for tokens in CLAIM_TOKENS:
            ids, work = torch.randint(1000, 20_000, (tokens,)), f"{CLAIM_MODEL}, {tokens} tokens"
            yield row(work, "plain", cpu_seconds(partial(model, ids[None])))
            yield row(work, "positions projected once", cpu_seconds(partial(quick, ids)))


if __name__ == "__main__":
    show(run())
