"""Will a plan's models fit this machine? Answered without downloading their weights."""

from dataclasses import dataclass

import psutil
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from hallu.generation.local import uses_nf4, weight_dtype
from hallu.generation.plan import Plan
from hallu.models import loading

NF4_BYTES_PER_WEIGHT = 0.5625  # four bits, and a float32 scale for every 64
ASSUMED_PROMPT_TOKENS = 64
RUNTIME_BYTES = 1e9


@dataclass(frozen=True)
class Footprint:
    """An estimate: weights, a full batch's key-value cache, and room to work."""

    model: str
    parameters: int
    weights: str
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
    dtype = weight_dtype(device)
    parameters = skeleton.num_parameters()
    nf4 = uses_nf4(plan.quantization, device)
    if nf4:
        # The token tables stay unquantised.
        tables = {skeleton.get_input_embeddings().weight, skeleton.get_output_embeddings().weight}
        kept = sum(table.numel() for table in tables)
        weight_bytes = kept * dtype.itemsize + (parameters - kept) * NF4_BYTES_PER_WEIGHT
    else:
        packed = device == "cpu" and parameters < loading.MAX_PACKED_PARAMETERS
        weight_bytes = parameters * dtype.itemsize * (2 if packed else 1)
    text = config.get_text_config()
    heads = getattr(text, "num_attention_heads", 1)
    cached_width = text.hidden_size * (getattr(text, "num_key_value_heads", None) or heads) / heads
    tokens = plan.batch_size * (ASSUMED_PROMPT_TOKENS + plan.sampling.max_new_tokens)
    cache_bytes = 2 * text.num_hidden_layers * cached_width * tokens * dtype.itemsize
    free = torch.cuda.mem_get_info()[0] if device == "cuda" else psutil.virtual_memory().available
    weights = "nf4" if nf4 else str(dtype).removeprefix("torch.")
    return Footprint(
        name, parameters, weights, int(weight_bytes + cache_bytes + RUNTIME_BYTES), free
    )
