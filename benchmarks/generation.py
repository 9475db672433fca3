"""A batch of local generation, beside the same batch through transformers' `generate`.

Both sample the `small` preset's first 80 responses from GPT-2: four questions, twenty samples each.
They stop at different places, so times are for each token written. hallu is also timed without
each of its two extras: the cache that grows in place, and keeping token probabilities.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.measuring import Row, row, show
from hallu.generation.local import LocalModel, Token, sample_tokens
from hallu.generation.plan import Plan
from hallu.generation.presets import preset_plan
from hallu.models import loading


class StockCache(LocalModel):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._cache_in_place = False


class NoProbabilities(LocalModel):
    def _choose(self, logits: Any, draws: np.ndarray) -> list[Token]:
        return [Token(each, 0.0) for each in sample_tokens(logits, draws, self._sampling).tolist()]

    def _spelled(self, tokens: list[Token], text: str) -> list[tuple[str, float]]:
        return []


def run(repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> list[Row]:
    plan = preset_plan("small")
    name = plan.writers[0].model
    tokenizer = loading.load(name, AutoTokenizer.from_pretrained, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    model = loading.load(name, AutoModelForCausalLM.from_pretrained, dtype=torch.float32)
    kinds = {
        "hallu": LocalModel,
        "hallu, stock cache": StockCache,
        "hallu, no token probabilities": NoProbabilities,
    }
    ways = {
        way: partial(with_hallu, kind(name, plan.sampling, "none"), plan)
        for way, kind in kinds.items()
    }
    ways["batched generate"] = partial(
        with_generate, model.to(loading.best_device()), tokenizer, plan
    )
    per_token: dict[str, list[float]] = {way: [] for way in ways}
    # In turns, so that a drift in the machine's speed falls on all alike.
    for _ in range(repeats):
        for way, write in ways.items():
            start = clock()
            texts = write()
            per_token[way].append((clock() - start) / sum(map(len, tokenizer(texts)["input_ids"])))
    medians = {way: 1000 * statistics.median(times) for way, times in per_token.items()}
    work = f"1,000 tokens from {name}, in batches of {plan.batch_size}"
    return [
        row(work, way, seconds, f"{seconds / medians['hallu']:.2f}× hallu's time")
        for way, seconds in medians.items()
    ]


def with_hallu(model: LocalModel, plan: Plan) -> list[str]:
    requests = [plan.request(slot) for slot in plan.slots(0)[: plan.batch_size]]
    return [completion.text for completion in model.complete(requests)]


def with_generate(model: Any, tokenizer: Any, plan: Plan) -> list[str]:
    questions = [question.text for question in plan.questions[: plan.batch_size // plan.samples]]
    inputs = tokenizer(questions, padding=True, return_tensors="pt").to(model.device)
    torch.manual_seed(0)
    written = model.generate(
        **inputs, **vars(plan.sampling), do_sample=True, num_return_sequences=plan.samples
    )
    texts = tokenizer.batch_decode(
        written[:, inputs.input_ids.shape[1] :], skip_special_tokens=True
    )
    return [text.strip() for text in texts]


if __name__ == "__main__":
    show(run())
