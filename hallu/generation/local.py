"""Sample from a transformers model on this machine."""

import gc
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from hallu.errors import HalluError
from hallu.generation import kv_cache
from hallu.generation.plan import Completion, Quantization, Request, Sampling
from hallu.models import loading
from hallu.models.revisions import revision


def uses_nf4(quantization: Quantization, device: str) -> bool:
    return quantization == "nf4" or (quantization == "auto" and device == "cuda")


def weight_dtype(device: str) -> Any:
    if device == "cpu":
        return torch.float32
    return torch.bfloat16 if device == "cuda" and torch.cuda.is_bf16_supported() else torch.float16


class LocalModel:
    """A causal language model, with a decoding loop of our own.

    `model.generate` would mix in the checkpoint's sampling defaults, read a prompt once per sample
    and keep finished rows in the batch. This loop does none of these.
    """

    def __init__(self, name: str, sampling: Sampling, quantization: Quantization = "auto") -> None:
        self._sampling = sampling
        self._device = loading.best_device()
        dtype = weight_dtype(self._device)
        nf4 = uses_nf4(quantization, self._device)
        options = {"dtype": dtype, "device_map": self._device, "use_safetensors": True}
        if nf4:
            options["quantization_config"] = BitsAndBytesConfig(
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
            )
        self._model = loading.load(name, AutoModelForCausalLM.from_pretrained, **options).eval()
        loading.pack_for_cpu(self._model)
        self._tokenizer = loading.load(name, AutoTokenizer.from_pretrained)
        self._accepted_inputs = inspect.signature(self._model.forward).parameters
        stops = np.append(self._model.generation_config.eos_token_id, self._tokenizer.eos_token_id)
        self._stop_tokens = {int(token) for token in stops if token is not None}
        window = getattr(self._model.config, "max_position_embeddings", None) or 1 << 20
        self._prompt_room = window - sampling.max_new_tokens
        if self._prompt_room < 1:
            raise HalluError(
                f"{name!r} has a window of {window:,} tokens, which leaves no room for a question "
                f"beside {sampling.max_new_tokens:,} new tokens. Ask for fewer."
            )
        self.provenance: dict[str, object] = {
            "revision": revision(name),
            "device": self._device,
            "weights": "nf4" if nf4 else str(dtype).removeprefix("torch."),
            "chat_template": bool(self._tokenizer.chat_template),
        }

    def complete(
        self, requests: Sequence[Request], on_step: Callable[[], None] = lambda: None
    ) -> list[Completion]:
        return loading.halving(lambda batch: self._complete(batch, on_step), requests)

    def close(self) -> None:
        del self._model
        gc.collect()
        torch.cuda.empty_cache()

    def _complete(
        self, requests: Sequence[Request], on_step: Callable[[], None]
    ) -> list[Completion]:
        prompts = {request.prompt: self._encode(request.prompt) for request in requests}
        position = {prompt: row for row, prompt in enumerate(prompts)}
        steps = self._sampling.max_new_tokens
        draws = np.stack([np.random.default_rng(r.seed).random(steps) for r in requests])
        with torch.inference_mode():
            written = self._decode(
                [tokens[-self._prompt_room :] for tokens in prompts.values()],
                [position[request.prompt] for request in requests],
                draws,
                on_step,
            )
        return [
            Completion(
                self._tokenizer.decode(tokens, skip_special_tokens=True).strip(),
                "length" if len(tokens) == steps else "stop",
                len(prompts[request.prompt]) > self._prompt_room,
            )
            for request, tokens in zip(requests, written, strict=True)
        ]

    def _encode(self, prompt: str) -> list[int]:
        if self._tokenizer.chat_template:
            chat = [{"role": "user", "content": prompt}]
            encoded = self._tokenizer.apply_chat_template(chat, add_generation_prompt=True)
        else:
            encoded = self._tokenizer(prompt)
        return list(encoded["input_ids"])

    def _decode(
        self,
        prompts: list[list[int]],
        prompt_of_row: list[int],
        draws: np.ndarray,
        on_step: Callable[[], None],
    ) -> list[list[int]]:
        width = max(map(len, prompts))
        tokens = self._tensor([[0] * (width - len(p)) + p for p in prompts])
        mask = self._tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts])
        logits, cache = self._forward(tokens, mask, None)
        kv_cache.fan_out(cache, self._tensor(prompt_of_row), room=draws.shape[1])
        logits, mask = logits[prompt_of_row], mask[prompt_of_row]
        written: list[list[int]] = [[] for _ in prompt_of_row]
        rows = list(range(len(prompt_of_row)))
        for step in range(draws.shape[1]):
            on_step()
            chosen = sample_tokens(logits, draws[rows, step], self._sampling).tolist()
            going = [i for i, token in enumerate(chosen) if token not in self._stop_tokens]
            for i in going:
                written[rows[i]].append(chosen[i])
            if not going or step == draws.shape[1] - 1:
                break
            if len(going) < len(rows):
                going = kv_cache.fewest_moves(going)
                cache.reorder_cache(self._tensor(going))
                mask, rows = mask[going], [rows[i] for i in going]
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            logits, cache = self._forward(self._tensor([[chosen[i]] for i in going]), mask, cache)
        return written

    def _forward(self, tokens: Any, mask: Any, cache: Any) -> tuple[Any, Any]:
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        # transformers is renaming this argument, model by model.
        cache_name = "cache" if "cache" in self._accepted_inputs else "past_key_values"
        optional = {cache_name: cache, "position_ids": positions, "logits_to_keep": 1}
        output = self._model(
            input_ids=tokens,
            attention_mask=mask,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in self._accepted_inputs},
        )
        if output.get(cache_name) is None:
            raise HalluError(
                f"{self._model.name_or_path!r} is not a text generator with a key-value cache. "
                "Choose another model, or run this one behind a server."
            )
        return output.logits[:, -1].float(), output[cache_name]

    def _tensor(self, values: Sequence[object]) -> Any:
        return torch.tensor(values, device=self._device)


def sample_tokens(logits: Any, draws: np.ndarray, sampling: Sampling) -> Any:
    """One token a row, by temperature, top-k and top-p. `draws` are uniform in [0, 1)."""
    if sampling.temperature == 0:
        return logits.argmax(1)
    vocabulary = logits.shape[1]
    top_logits, top_tokens = logits.topk(min(sampling.top_k or vocabulary, vocabulary))
    probabilities = (top_logits / sampling.temperature).softmax(1)
    mass_before = probabilities.cumsum(1) - probabilities
    cumulative = (probabilities * (mass_before < sampling.top_p)).cumsum(1)
    targets = torch.as_tensor(draws, dtype=logits.dtype, device=logits.device) * cumulative[:, -1]
    return top_tokens.gather(1, torch.searchsorted(cumulative, targets[:, None]))[:, 0]
