"""The natural language inference model. Importing this module loads torch."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from hallu.arrays import Singles
from hallu.errors import HalluError
from hallu.models import loading
from hallu.models.cache import Pair
from hallu.models.encoders import CPU_BATCH_TOKENS, GPU_BATCH_TOKENS, length_batches
from hallu.settings import Settings

# Callers send passages far shorter than this; it only bounds text with no spaces to split at.
MAX_TOKENS = 512


class InferenceModel:
    def __init__(self, name: str) -> None:
        self._device = loading.best_device()
        # Before the weights are downloaded.
        self._outputs = _outputs(name, loading.load(name, AutoConfig.from_pretrained))
        self._outputs = self._outputs.to(self._device)
        loader = AutoModelForSequenceClassification.from_pretrained
        model = loading.load(name, loader, dtype=torch.float32, use_safetensors=True)
        self._model = model.to(self._device).eval()
        loading.pack_for_cpu(self._model)
        # A text that spells a special token stays text: BART counts them to find its end.
        self._tokenizer = loading.load(
            name, AutoTokenizer.from_pretrained, split_special_tokens=True
        )
        self._running = threading.Lock()

    def probabilities(self, pairs: Sequence[Pair]) -> Singles:
        """P(entailment) and P(contradiction) of each (premise, hypothesis): shape (pairs, 2)."""
        return self._run(pairs, lambda output, _: output.logits.softmax(1) @ self._outputs)

    def states(self, pairs: Sequence[Pair]) -> Singles:
        """How the model reads each pair: two late layers' means over tokens, side by side."""

        def pool(output: Any, mask: Any) -> Any:
            # The last layer has already thrown away all but the three-way decision.
            two_parts = self._model.config.is_encoder_decoder
            layers = (output.encoder_hidden_states if two_parts else output.hidden_states)[-3:-1]
            weights = mask[:, :, None] / mask.sum(1)[:, None, None]
            return torch.cat([(layer * weights).sum(1) for layer in layers], 1)

        return self._run(pairs, pool)

    def _run(self, pairs: Sequence[Pair], read: Callable[[Any, Any], Any]) -> Singles:
        def forward(rows: Sequence[int]) -> list[Singles]:
            batch = {name: [column[row] for row in rows] for name, column in encoded.items()}
            inputs = self._tokenizer.pad(batch, return_tensors="pt").to(self._device)
            narrow_relative_positions(self._model, inputs["input_ids"].shape[1])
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


def _outputs(name: str, config: Any) -> Any:
    """Which of a model's labels is entailment and which contradiction: shape (labels, 2)."""
    labels = [config.id2label[index].lower() for index in range(config.num_labels)]
    outputs = torch.tensor(
        [[label.startswith("entail"), label.startswith("contradict")] for label in labels]
    )
    if not outputs.any(0).all():
        raise HalluError(
            f"{name!r} is not an inference model that hallu can use: its labels are "
            f"{', '.join(labels)}. Choose one that has both an 'entailment' and a 'contradiction' "
            f"label, such as {Settings().entailment_model}."
        )
    return outputs.float()


def narrow_relative_positions(model: Any, length: int) -> None:
    """Keep DeBERTa from scoring relative positions that inputs of this length do not have.

    It works out all 512 for every token, which on short texts costs as much as the rest of the
    model. The outputs do not change. Call it before every batch. Any other model, and a DeBERTa
    whose private names have changed, is left as it is.
    """
    try:
        encoder = model.base_model.encoder
        middle, full_table = encoder.position_buckets, type(encoder).get_rel_embedding
        attentions = [layer.attention.self for layer in encoder.layer]
    except AttributeError:
        return
    if middle <= 0 or not all(hasattr(attention, "pos_ebd_size") for attention in attentions):
        return
    span = min(length, middle)
    table = full_table(encoder)[middle - span : middle + span]
    encoder.get_rel_embedding = lambda: table
    for attention in attentions:
        attention.pos_ebd_size = span
