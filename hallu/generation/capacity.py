"""Will a plan's models fit this machine? Answered without downloading their weights."""

from dataclasses import dataclass
from typing import Any

import psutil
import torch
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.pytorch_utils import Conv1D

from hallu.generation.plan import Plan
from hallu.models import loading
from hallu.models.causal import weight_dtype, weight_format

SCALE_BITS_PER_WEIGHT = 0.5  # a float32 for every 64
ASSUMED_PROMPT_TOKENS = 64
RUNTIME_BYTES = 1e9


@dataclass(frozen=True)
class Footprint:
    """An estimate: weights, the key-value cache of `batch_size` responses, and room to work.

    On a GPU that is the plan's batch, halved until it fits, as generation would halve it.
    """

    model: str
    parameters: int
    weights: str
    batch_size: int
    needed_bytes: int
    free_bytes: int

    @property
    def fits(self) -> bool:
        return self.needed_bytes <= self.free_bytes


def device_name() -> str:
    device = loading.best_device()
    if device == "cuda":
        return f"CUDA GPU ({torch.cuda.get_device_name()})"
    return "Apple silicon GPU" if device == "mps" else f"CPU ({psutil.cpu_count()} cores)"


def footprint(name: str, plan: Plan) -> Footprint:
    device = loading.best_device()
    config = loading.load(name, AutoConfig.from_pretrained)
    with loading.explaining_failure(name), torch.device("meta"):
        skeleton = AutoModelForCausalLM.from_config(config)
    weights = weight_format(config, plan.quantization, device)
    number_bytes = weight_dtype(device).itemsize
    parameters = skeleton.num_parameters()
    quantised, bits = _quantised(skeleton, weights)
    fixed = (parameters - quantised) * number_bytes + quantised * (bits + SCALE_BITS_PER_WEIGHT) / 8
    if device == "cpu" and not quantised and parameters < loading.MAX_PACKED_PARAMETERS:
        fixed *= 2
    fixed += RUNTIME_BYTES
    tokens = ASSUMED_PROMPT_TOKENS + plan.sampling.max_new_tokens
    per_response = tokens * _cached_numbers_per_token(config.get_text_config()) * number_bytes
    free, batch = free_bytes(device), plan.batch_size
    while device != "cpu" and batch > 1 and fixed + batch * per_response > free:
        batch -= batch // 2
    return Footprint(name, parameters, weights, batch, int(fixed + batch * per_response), free)


def free_bytes(device: str) -> int:
    return int(
        torch.cuda.mem_get_info()[0] if device == "cuda" else psutil.virtual_memory().available
    )


def _quantised(skeleton: Any, weights: str) -> tuple[int, int]:
    """How many weights are quantised, and to how many bits."""
    tables = {skeleton.get_input_embeddings().weight, skeleton.get_output_embeddings().weight}
    if own := dict(getattr(skeleton.config, "quantization_config", None) or {}):
        eight = "8" in weights or own.get("load_in_8bit")
        bits = own.get("bits") or (8 if eight else 4)
        return skeleton.num_parameters() - sum(table.numel() for table in tables), bits
    # bitsandbytes replaces linear layers only. A mixture's experts are not made of them.
    linear = {m.weight for m in skeleton.modules() if isinstance(m, torch.nn.Linear | Conv1D)}
    return sum(weight.numel() for weight in linear - tables) if weights == "nf4" else 0, 4


def _cached_numbers_per_token(config: Any) -> int:
    heads = getattr(config, "num_attention_heads", 1)
    head_size = getattr(config, "head_dim", None) or config.hidden_size // heads
    cached_heads = getattr(config, "num_key_value_heads", None) or heads
    return int(2 * config.num_hidden_layers * cached_heads * head_size)
