"""The claim checker: an entailment model, adapted to also say which words of a claim are wrong.

The adapter is a low-rank update (LoRA) of the upper layers, and one linear layer over words.
Importing this module loads torch.
"""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hallu.arrays import Singles
from hallu.models import loading
from hallu.models.deberta import encoder_of
from hallu.models.words import words_of

# An excerpt of the source, what the claim leans on, and the claim.
Question = tuple[str, str, str]

# The last layer has thrown away much of what tells one word from another.
WORD_LAYERS = (-4, -1)
_CLASSES = ("entailment", "neutral", "contradiction")


class Tagger:
    """Reads one claim at a time, so that no result depends on what else is being checked."""

    def __init__(self, name: str, adapter: Path | None) -> None:
        self.tokenizer = loading.load(name, AutoTokenizer.from_pretrained)
        loader = AutoModelForSequenceClassification.from_pretrained
        device = loading.best_device()
        quicker = device == "cpu" and loading.has_native_bfloat16(device)
        dtype = torch.bfloat16 if quicker else torch.float32
        model = loading.load(name, loader, dtype=dtype, use_safetensors=True)
        self.model = model.to(device).eval().requires_grad_(False)
        self.word_head = torch.nn.Linear(len(WORD_LAYERS) * model.config.hidden_size, 1).to(device)
        if adapter:
            self._adapt(load_file(adapter, device=device))
        self._encode = encoder_of(self.model)
        self._classes = [model.config.label2id[label] for label in _CLASSES]
        self._running = threading.Lock()

    def read(self, questions: Sequence[Question]) -> list[Singles]:
        """For each: log-probabilities of supported, unsupported and contradicted, then each
        word's log-odds of being wrong."""
        with self._running, torch.inference_mode():
            return [torch.cat(self.forward(*each)).cpu().numpy() for each in questions]

    def forward(self, excerpt: str, lead: str, claim: str) -> tuple[Any, Any]:
        parts = self.tokenizer(
            [excerpt, lead, claim], add_special_tokens=False, return_offsets_mapping=True
        )
        ids = [self.tokenizer.cls_token_id]
        for part in filter(None, parts["input_ids"]):
            ids += [*part, self.tokenizer.sep_token_id]
        states = self._encode(torch.tensor(ids, device=self.model.device))
        classes = self.model.classifier(self.model.pooler(states[-1][None]))[0, self._classes]
        offsets = parts["offset_mapping"][2]
        own = torch.cat([states[n][-1 - len(offsets) : -1] for n in WORD_LAYERS], 1).float()
        words = torch.from_numpy(_word_means(claim, offsets)).to(own.device) @ own
        return classes.float().log_softmax(0), self.word_head(words)[:, 0]

    def _adapt(self, weights: dict[str, Any]) -> None:
        self.word_head.load_state_dict({k: weights[f"word_head.{k}"] for k in ("weight", "bias")})
        for name, layer in adapted_layers(self.model):
            update = weights[f"{name}.up"].float() @ weights[f"{name}.down"].float()
            layer.weight.copy_(layer.weight.float() + update)


def adapted_layers(model: Any) -> Iterator[tuple[str, Any]]:
    """The upper two thirds' linear layers, but for those that also project positions."""
    blocks = model.base_model.encoder.layer
    for number in range(len(blocks) // 3, len(blocks)):
        for name, layer in blocks[number].named_modules():
            if isinstance(layer, torch.nn.Linear) and not name.endswith(("query_proj", "key_proj")):
                yield f"{number}.{name}", layer


def _word_means(claim: str, offsets: list[tuple[int, int]]) -> Singles:
    """The matrix that averages each word's tokens, shape (words, tokens)."""
    words, tokens = np.reshape(words_of(claim), (-1, 2)), np.reshape(offsets, (-1, 2))
    inside = (words[:, :1] < tokens[:, 1]) & (tokens[:, 0] < words[:, 1:])
    return np.asarray(inside / np.maximum(inside.sum(1, keepdims=True), 1), np.float32)
