"""Refuse what transformers makes up when a model's files fall short."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from hallu.models import snapshots

ORDINARY_WORDS = "the water is cold in the morning"
MIN_OWN_WORDS = 10


def require_vocabulary(tokenizer: Any, folder: Path) -> None:
    """Without its files a tokenizer has special tokens alone, and reads every text alike."""
    ids = tokenizer(ORDINARY_WORDS, add_special_tokens=False)["input_ids"]
    if len(set(ids)) >= len(set(ORDINARY_WORDS.split())) and tokenizer.unk_token_id not in ids:
        return
    # A model of another language has words of its own, about as many as it has embeddings.
    own = tokenizer.get_vocab().keys() - tokenizer.get_added_vocab().keys()
    config = folder / "config.json"
    embedded = json.loads(config.read_bytes()).get("vocab_size", 0) if config.is_file() else 0
    if sum(map(str.isalpha, own)) < MIN_OWN_WORDS or 2 * len(tokenizer) < embedded:
        raise ValueError(
            f"its tokenizer has only {len(tokenizer):,} tokens, and cannot encode ordinary words."
        )


def require_trained(model: Any, missing: Collection[str]) -> None:
    """Weights that a checkpoint lacks are drawn at random."""
    # Nothing reads a bare encoder's pooler, and many checkpoints leave it out.
    bare = model.base_model is model
    random = sorted(name for name in missing if not (bare and name.startswith("pooler.")))
    if random:
        raise ValueError(
            f"its checkpoint lacks {len(random):,} of the tensors of a {type(model).__name__}, "
            f"such as {random[0]}, which would be random."
        )


def require_whole_embedder(embedder: Any, folder: Path) -> None:
    """sentence-transformers hides what transformers reports, so the checkpoint is opened again."""
    model = getattr(embedder[0], "auto_model", None)
    if model is None:  # A static model, whose two files are read strictly.
        return
    folder /= next((module["path"] for module in snapshots.modules(folder)), "")
    require_vocabulary(embedder.tokenizer, folder)
    _, outcome = type(model).from_pretrained(folder, config=model.config, output_loading_info=True)
    require_trained(model, outcome["missing_keys"])
