"""A causal language model, loaded alike to write responses and to read them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from hallu import progress
from hallu.models import loading, prompts


@dataclass(frozen=True)
class CausalModel:
    """`weights` names their format. `chat` says whether the model was tuned for its template."""

    model: Any
    tokenizer: Any
    device: str
    weights: str
    window: int
    stop_tokens: frozenset[int]
    chat: bool


def load_causal(
    name: str,
    quantization: Literal["auto", "nf4", "none"] = "auto",
    *,
    native_bfloat16: bool = False,
) -> CausalModel:
    """On the best device. "auto" is NF4 on CUDA; a quantised checkpoint is loaded as it is.

    With `native_bfloat16`, a checkpoint in that format stays in it on a CPU that has it.
    """
    device = loading.best_device()
    config = loading.load(name, AutoConfig.from_pretrained)
    weights, dtype = weight_format(config, quantization, device), weight_dtype(device)
    if native_bfloat16 and weights == "float32" and _runs_in_bfloat16(config):
        weights, dtype = "bfloat16", torch.bfloat16
    options = {"dtype": dtype, "device_map": device, "use_safetensors": True}
    if weights == "nf4":
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
        )
    elif quantization == "nf4":
        progress.warn(f"{name} is already quantised ({weights}), so NF4 is not applied.")
    model = loading.load(name, AutoModelForCausalLM.from_pretrained, **options).eval()
    loading.pack_for_cpu(model)
    tokenizer = loading.load(name, AutoTokenizer.from_pretrained)
    stops = np.append(model.generation_config.eos_token_id, tokenizer.eos_token_id)
    stop_tokens = frozenset(int(token) for token in stops if token is not None)
    window = getattr(config.get_text_config(), "max_position_embeddings", None) or 1 << 20
    chat = prompts.is_chat_model(name, tokenizer, stop_tokens)
    return CausalModel(model, tokenizer, device, weights, window, stop_tokens, chat)


def weight_format(config: Any, quantization: str, device: str) -> str:
    """The checkpoint's own quantisation, such as "awq"; else "nf4", or a number format."""
    if own := getattr(config, "quantization_config", None):
        return str(dict(own).get("quant_method", "bitsandbytes"))
    if quantization == "nf4" or (quantization == "auto" and device == "cuda"):
        return "nf4"
    return str(weight_dtype(device)).removeprefix("torch.")


def weight_dtype(device: str) -> Any:
    if device == "cpu":
        return torch.float32
    native = device == "cuda" and loading.has_native_bfloat16(device)
    return torch.bfloat16 if native else torch.float16


def _runs_in_bfloat16(config: Any) -> bool:
    return bool(config.dtype == torch.bfloat16 and loading.has_native_bfloat16("cpu"))
