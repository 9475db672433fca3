"""One batch of local generation, beside one `generate` call a response. The target is 6 times."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.measuring import Row, median_seconds, row, show
from hallu.generation.local import LocalModel
from hallu.generation.presets import preset_plan
from hallu.models import loading

REPEATS = 3


def run() -> list[Row]:
    """Both are scaled to 96 new tokens a response, since they stop at different places."""
    plan = preset_plan("small")
    name, sampling = plan.writers[0].model, plan.sampling
    work = f"A response of {sampling.max_new_tokens} tokens from {name}"
    tokenizer = loading.load(name, AutoTokenizer.from_pretrained)
    model = loading.load(name, AutoModelForCausalLM.from_pretrained, dtype=torch.float32)
    model.to(loading.best_device())
    inputs = tokenizer(plan.questions[0].text, return_tensors="pt").to(model.device)
    options = vars(sampling) | {"min_new_tokens": sampling.max_new_tokens, "do_sample": True}
    plain = median_seconds(lambda: model.generate(**inputs, **options), REPEATS)

    ours = LocalModel(name, sampling, "none")
    requests = [plan.request(slot) for slot in plan.slots(0)]
    texts: list[str] = []

    def batch() -> None:
        texts[:] = [completion.text for completion in ours.complete(requests[: plan.batch_size])]

    seconds = median_seconds(batch, REPEATS)
    tokens = sum(map(len, tokenizer(texts)["input_ids"]))
    each = seconds * sampling.max_new_tokens / tokens
    return [
        row(work, f"hallu, batches of {plan.batch_size}", each, f"{plain / each:.1f}× generate"),
        row(work, "one generate call", plain),
    ]


if __name__ == "__main__":
    show(run())
