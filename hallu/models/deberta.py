"""DeBERTa-v3's encoder on one unpadded text, without the work that every call would repeat.

transformers projects all 512 relative positions anew in each layer of each call, and gathers from
them. Here they are projected once, and a shifted view stands in for the gather. It reads the
library's own modules, so `encoder_of` tries it against the library first.
"""

from collections.abc import Callable
from typing import Any

import torch

from hallu import progress

# Token ids, shape (length,), to every layer's states, each of shape (length, width).
Encoder = Callable[[Any], list[Any]]


def encoder_of(model: Any) -> Encoder:
    """The quick encoder if it agrees with the library's, else the library's."""

    def plain(ids: Any) -> list[Any]:
        states = model.base_model(ids[None], output_hidden_states=True).hidden_states
        return [layer[0] for layer in states[1:]]

    ids = torch.arange(1000, 1024, device=model.device) % model.config.vocab_size
    try:
        with torch.no_grad():
            quick = QuickEncoder(model)
            own, expected = quick(ids)[-1].float(), plain(ids)[-1].float()
        if (own - expected).norm() < 0.1 * expected.norm():
            return quick
    except (AttributeError, ImportError, TypeError, RuntimeError):
        pass
    progress.warn("This version of transformers runs the claim checker more slowly.")
    return plain


class QuickEncoder:
    def __init__(self, model: Any) -> None:
        from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

        self._base = model.base_model
        encoder = self._base.encoder
        self._heads = model.config.num_attention_heads
        self._reach = encoder.max_relative_positions
        buckets = encoder.position_buckets
        offsets = torch.arange(-self._reach, self._reach + 1)
        found = make_log_bucket_position(offsets, buckets, self._reach).long()
        rows = (found + buckets).clamp(0, 2 * buckets - 1).to(model.device)
        table = encoder.get_rel_embedding()[rows]
        attentions = [layer.attention.self for layer in encoder.layer]
        self._position_keys = [self._split(each.key_proj(table.flip(0))) for each in attentions]
        self._position_queries = [self._split(each.query_proj(table)) for each in attentions]

    def __call__(self, ids: Any) -> list[Any]:
        length = len(ids)
        offsets = torch.arange(1 - length, length + 1, device=ids.device)
        rows = offsets.clamp(-self._reach, self._reach) + self._reach
        hidden = self._base.embeddings(ids[None])[0]
        states = []
        for number, layer in enumerate(self._base.encoder.layer):
            own = layer.attention.self
            query, key = self._split(own.query_proj(hidden)), self._split(own.key_proj(hidden))
            scale = (3 * query.shape[-1]) ** -0.5
            to_position = _by_offset(query @ self._position_keys[number][:, rows].mT)
            from_position = _by_offset(key @ self._position_queries[number][:, rows].mT).mT
            bias = (to_position + from_position) * scale
            attended = _attend(query, key, self._split(own.value_proj(hidden)), bias, scale)
            hidden = layer.attention.output(attended.transpose(0, 1).flatten(1), hidden)
            hidden = layer.output(layer.intermediate(hidden), hidden)
            states.append(hidden)
        return states

    def _split(self, rows: Any) -> Any:
        return rows.unflatten(1, (self._heads, -1)).transpose(0, 1).contiguous()


def _attend(query: Any, key: Any, value: Any, bias: Any, scale: float) -> Any:
    return torch.baddbmm(bias, query, key.mT, alpha=scale).softmax(-1) @ value


def _by_offset(scores: Any) -> Any:
    """From (heads, i, offset) to (heads, i, j), for offsets j − i that start at 1 − length."""
    length = scores.shape[1]
    shifted = scores.flatten(1)[:, length - 1 : length - 1 + length * (2 * length - 1)]
    return shifted.unflatten(1, (length, 2 * length - 1))[:, :, :length]
