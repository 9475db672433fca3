"""Train the claim checker's adapter: one seeded pass, which resumes where it was stopped."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch.nn.functional import binary_cross_entropy_with_logits

from hallu import files, progress
from hallu.models.tagger import Tagger, adapted_layers
from training.examples import STATUSES, Example

RANK = 16
SCALE = 2.0
CLAIMS_PER_STEP = 8
LEARNING_RATE = 4e-4
WARM_UP_STEPS = 40
STEPS_PER_CHECKPOINT = 25
# Unsupported or contradicted matters less than supported or not, and is labelled less surely.
STATUS_WEIGHT = 0.4


def train(name: str, claims: Sequence[Example], checkpoint: Path, seed: int) -> dict[str, Any]:
    """The adapter's weights, as `Tagger` loads them."""
    torch.manual_seed(seed)
    tagger = Tagger(name, None)
    weights = _attach(tagger)
    optimiser = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), fused=True)
    steps = len(claims) // CLAIMS_PER_STEP
    for step in range(_resume(checkpoint, weights, optimiser), steps):
        rate = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1.4 * (1 - step / steps), 1)
        optimiser.param_groups[0]["lr"] = rate
        batch = claims[step * CLAIMS_PER_STEP : (step + 1) * CLAIMS_PER_STEP]
        _set_gradients(tagger, list(weights.values()), batch)
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        if (step + 1) % STEPS_PER_CHECKPOINT == 0 or step + 1 == steps:
            _keep(checkpoint, weights, optimiser)
        progress.report("Training", step + 1, steps)
    return {
        key: (value.detach() * (SCALE if key.endswith(".up") else 1)).half()
        for key, value in weights.items()
    }


def write_tensors(path: Path, tensors: dict[str, Any]) -> None:
    with files.writing(path, "weights", files.marked_with(b'"dtype"')) as file:
        file.write(save(tensors))


def _attach(tagger: Tagger) -> dict[str, Any]:
    """Add a trainable update to each adapted layer. It starts at nothing."""
    torch.nn.init.zeros_(tagger.word_head.weight)
    torch.nn.init.constant_(tagger.word_head.bias, -2.0)
    weights = {f"word_head.{key}": value for key, value in tagger.word_head.named_parameters()}
    for name, layer in adapted_layers(tagger.model):
        down = torch.randn(RANK, layer.in_features) / (3 * layer.in_features) ** 0.5
        up = torch.zeros(layer.out_features, RANK)
        down, up = (each.to(layer.weight.device).requires_grad_() for each in (down, up))
        weights |= {f"{name}.down": down, f"{name}.up": up}

        def updated(_: Any, inputs: Any, output: Any, down: Any = down, up: Any = up) -> Any:
            narrow = inputs[0] @ down.to(output.dtype).T
            return output + (SCALE * narrow) @ up.to(output.dtype).T

        layer.register_forward_hook(updated)
    return weights


def _set_gradients(tagger: Tagger, weights: list[Any], batch: Sequence[Example]) -> None:
    """A claim to a core, as one claim is too small to share. They are summed in a fixed order."""

    def gradients(claim: Example) -> Any:
        return torch.autograd.grad(_loss(tagger, claim), weights, materialize_grads=True)

    longest_first = sorted(batch, key=lambda claim: -len(claim.excerpt) - len(claim.claim))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = list(pool.map(gradients, longest_first))
    for weight, *parts in zip(weights, *found, strict=True):
        weight.grad = torch.stack(parts).mean(0)


def _loss(tagger: Tagger, claim: Example) -> Any:
    classes, words = tagger.forward(claim.excerpt, claim.lead, claim.claim)
    status = STATUSES.index(claim.status)
    loss = -classes[0] if status == 0 else -classes[1:].logsumexp(0)
    if claim.wrong is None:
        return loss
    wrong = torch.tensor(claim.wrong, dtype=words.dtype, device=words.device)
    # By the root, so that one wrong word in a long claim still counts.
    by_word = binary_cross_entropy_with_logits(words, wrong, reduction="sum") / len(wrong) ** 0.5
    return (1 - STATUS_WEIGHT) * loss - STATUS_WEIGHT * classes[status] + by_word / 2


def _keep(path: Path, weights: dict[str, Any], optimiser: Any) -> None:
    moments = {
        f"{key}/{part}": value
        for key, weight in weights.items()
        for part, value in optimiser.state[weight].items()
    }
    write_tensors(path, {key: value.detach() for key, value in (weights | moments).items()})


def _resume(path: Path, weights: dict[str, Any], optimiser: Any) -> int:
    """The number of steps that the checkpoint has done."""
    if not path.exists():
        return 0
    kept = load_file(path, device=str(weights["word_head.bias"].device))
    for key, weight in weights.items():
        weight.data.copy_(kept[key])
        optimiser.state[weight] = {p: kept[f"{key}/{p}"] for p in ("step", "exp_avg", "exp_avg_sq")}
    return int(kept["word_head.bias/step"])
