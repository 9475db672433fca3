"""The keyword and embedding models, loaded once per process. Importing this loads torch."""

import math
import re
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from hallu import progress
from hallu.arrays import Singles
from hallu.errors import HalluError
from hallu.models import loading, snapshots
from hallu.settings import Pooling, Precision, Settings

# A CPU is fastest while a batch's activations stay in its cache; a GPU wants all it can get.
CPU_BATCH_TOKENS = 1024
GPU_BATCH_TOKENS = 32_768
# Below this, another call costs more than the padding that it would save.
SMALL_BATCH_TOKENS = 128
MAX_PADDING_SHARE = 0.04


class Encoder(ABC):
    """Texts in, float32 vectors out, in batches of nearly equal length."""

    def __init__(self, model: Any, tokenizer: Any, window: int, precision: Precision) -> None:
        self.window = window
        self._device = loading.best_device()
        self._model = model.to(self._device, number_format(precision, self._device)).eval()
        loading.pack_for_cpu(self._model)
        self._tokenizer = tokenizer
        # A fast tokenizer keeps its padding and truncation as state, so threads take turns.
        self._turn = threading.Lock()

    def token_counts(self, texts: Sequence[str]) -> list[int]:
        """Each text's tokens, counted to one past the window."""
        with self._turn:
            encoded = self._tokenizer(list(texts), truncation=True, max_length=self.window + 1)
        return [len(ids) for ids in encoded["input_ids"]]

    def encode(self, texts: Sequence[str]) -> Singles:
        rows: dict[int, Singles] = {}
        budget = CPU_BATCH_TOKENS if self._device == "cpu" else GPU_BATCH_TOKENS
        for batch in length_batches(self.token_counts(texts), budget):
            with self._turn, torch.inference_mode():
                vectors = loading.halving(self._rows, [texts[index] for index in batch])
            rows.update(zip(batch, vectors, strict=True))
        return np.stack([rows[index] for index in range(len(texts))])

    def _rows(self, texts: Sequence[str]) -> list[Singles]:
        return list(self._forward(list(texts)).float().cpu().numpy())

    @abstractmethod
    def _forward(self, texts: list[str]) -> Any: ...


class SentenceEncoder(Encoder):
    """A sentence-transformers model with its own pooling. Its vectors have unit length."""

    def __init__(self, name: str, precision: Precision) -> None:
        from sentence_transformers import SentenceTransformer

        model = loading.load(name, SentenceTransformer, device="cpu")
        if not snapshots.modules(snapshots.complete(name, snapshots.Need.MODULES)):
            progress.warn(
                f"{name} is not a sentence-transformers model, so its tokens are simply pooled. "
                f"One such as {Settings().keyword_model} ranks keywords better."
            )
        self._prompt = prompt_for(name, model.prompts, model.default_prompt_name)
        self._static = math.isinf(model.max_seq_length)
        window = sys.maxsize if self._static else model.max_seq_length
        super().__init__(model, model.tokenizer, window, precision)

    def token_counts(self, texts: Sequence[str]) -> list[int]:
        prompted = [self._prompt + text for text in texts]
        if self._static:
            return [len(encoded.ids) for encoded in self._tokenizer.encode_batch(prompted)]
        return super().token_counts(prompted)

    def _forward(self, texts: list[str]) -> Any:
        features = {
            name: value.to(self._device) if torch.is_tensor(value) else value
            for name, value in self._model.preprocess(texts, prompt=self._prompt or None).items()
        }
        return torch.nn.functional.normalize(self._model(features)["sentence_embedding"].float())


class TokenEncoder(Encoder):
    """A transformers encoder's last layer, pooled and not normalised."""

    def __init__(self, name: str, precision: Precision, pooling: Pooling) -> None:
        tokenizer = loading.load(name, AutoTokenizer.from_pretrained, padding_side="right")
        model = loading.load(name, AutoModel.from_pretrained, dtype=torch.float32)
        if tokenizer.pad_token is None or model.config.is_encoder_decoder:
            raise HalluError(
                f"The model {name!r} is not a text encoder. As the embedding model, use one such "
                f"as {Settings().embedding_model}."
            )
        positions = getattr(model.config, "max_position_embeddings", 512)
        super().__init__(model, tokenizer, min(tokenizer.model_max_length, positions), precision)
        self._pooling = pooling

    def _forward(self, texts: list[str]) -> Any:
        inputs = self._tokenizer(
            texts, padding=True, truncation=True, max_length=self.window, return_tensors="pt"
        ).to(self._device)
        states = self._model(**inputs).last_hidden_state.float()
        if self._pooling == "cls":
            return states[:, 0]
        mask = inputs["attention_mask"].unsqueeze(-1)
        return (states * mask).sum(1) / mask.sum(1)


def sentence_encoder(settings: Settings) -> SentenceEncoder:
    return loading.once(SentenceEncoder, settings.keyword_model, settings.precision)


def token_encoder(settings: Settings) -> TokenEncoder:
    return loading.once(
        TokenEncoder, settings.embedding_model, settings.precision, settings.pooling
    )


def prompt_for(name: str, prompts: Mapping[str, str | None], default: str | None) -> str:
    """What a model expects before texts that are compared with one another."""
    if default:
        return prompts.get(default) or ""
    # A model with a prompt on both sides has never seen a bare text.
    if prompts.get("query") and (prompts.get("document") or prompts.get("passage")):
        return prompts["query"] or ""
    # The E5 family needs one, but says so only on its model cards.
    return "query: " if re.search(r"\be5-(small|base|large)(?!-instruct)", name.lower()) else ""


def number_format(precision: Precision, device: str) -> Any:
    if precision == "float32":
        return torch.float32
    if loading.has_native_bfloat16(device):
        return torch.bfloat16
    progress.warn(f"This machine has no native {precision}, so its models run in float32.")
    return torch.float32


def length_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices, shortest first, in batches of at most `budget` tokens with little padding."""
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = lengths[index] * (len(batch) + 1)
        padding = padded - tokens - lengths[index]
        wasteful = padded > SMALL_BATCH_TOKENS and padding > MAX_PADDING_SHARE * padded
        if batch and (padded > budget or wasteful):
            yield batch
            batch, tokens = [], 0
        batch.append(index)
        tokens += lengths[index]
    if batch:
        yield batch
