"""The natural language inference model. Importing this module loads torch."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hallu.arrays import Singles
from hallu.detection.toolkit import Pair
from hallu.errors import HalluError
from hallu.models import loading
from hallu.models.encoders import CPU_BATCH_TOKENS, GPU_BATCH_TOKENS, length_batches

# Callers send passages far shorter than this; it only bounds text with no spaces to split at.
MAX_TOKENS = 512


class InferenceModel:
    def __init__(self, name: str) -> None:
        self._device = loading.best_device()
        loader = AutoModelForSequenceClassification.from_pretrained
        model = loading.load(name, loader, dtype=torch.float32, use_safetensors=True)
        self._model = model.to(self._device).eval()
        loading.pack_for_cpu(self._model)
        self._tokenizer = loading.load(name, AutoTokenizer.from_pretrained)
        labels = [model.config.id2label[i].lower() for i in range(model.config.num_labels)]
        # Models order their labels differently, and some have no class for contradiction.
        self._outputs = torch.tensor(
            [[label.startswith("entail"), label.startswith("contradict")] for label in labels],
            dtype=torch.float32,
            device=self._device,
        )
        if len(labels) < 2 or not self._outputs[:, 0].any():
            raise HalluError(
                f"{name!r} is not an inference model: its labels are {', '.join(labels)}. "
                "Choose an entailment model that has an 'entailment' label."
            )
        self._running = threading.Lock()

    def probabilities(self, pairs: Sequence[Pair]) -> Singles:
        """P(entailment) and P(contradiction) of each (premise, hypothesis): shape (pairs, 2)."""
        return self._run(pairs, lambda output, _: output.logits.softmax(1) @ self._outputs)

    def states(self, pairs: Sequence[Pair]) -> Singles:
        """How the model reads each pair: two late layers' means over tokens, side by side."""

        def pool(output: Any, mask: Any) -> Any:
            # The last layer has already thrown away all but the three-way decision.
            layers = output.hidden_states[-3:-1]
            weights = mask[:, :, None] / mask.sum(1)[:, None, None]
            return torch.cat([(layer * weights).sum(1) for layer in layers], 1)

        return self._run(pairs, pool)

    def _run(self, pairs: Sequence[Pair], read: Callable[[Any, Any], Any]) -> Singles:
        def forward(rows: Sequence[int]) -> list[Singles]:
            batch = {name: [column[row] for row in rows] for name, column in encoded.items()}
            inputs = self._tokenizer.pad(batch, return_tensors="pt").to(self._device)
            _narrow_relative_positions(self._model, inputs["input_ids"].shape[1])
            output = self._model(**inputs, output_hidden_states=True)
            return list(read(output, inputs["attention_mask"]).cpu().numpy())

        found: dict[int, Singles] = {}
        budget = CPU_BATCH_TOKENS if self._device == "cpu" else GPU_BATCH_TOKENS
        with self._running, torch.inference_mode():
            premises, hypotheses = map(list, zip(*pairs, strict=True))
            encoded = self._tokenizer(premises, hypotheses, truncation=True, max_length=MAX_TOKENS)
            lengths = [len(tokens) for tokens in encoded["input_ids"]]
            for rows in length_batches(lengths, budget):
                found.update(zip(rows, loading.halving(forward, rows), strict=True))
        return np.stack([found[row] for row in range(len(pairs))])


def _narrow_relative_positions(model: Any, length: int) -> None:
    """Keep DeBERTa from scoring relative positions that a short input does not have.

    It works out all 512 for every token, which costs as much as the rest of the model. The
    outputs do not change.
    """
    encoder = getattr(model.base_model, "encoder", None)
    if model.config.model_type != "deberta-v2" or getattr(encoder, "position_buckets", 0) <= 0:
        return
    assert encoder is not None
    middle = encoder.position_buckets
    span = min(length, middle)
    table = type(encoder).get_rel_embedding(encoder)[middle - span : middle + span]
    encoder.get_rel_embedding = lambda: table
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = span
