"""Download models ahead of time. Loading one is the proof that all of its files are there."""

from collections.abc import Iterator
from typing import Any

from sentence_transformers import SentenceTransformer
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from hallu.generation.plan import Plan
from hallu.models import loading
from hallu.settings import Settings


def fetch_models(settings: Settings, plan: dict[str, Any] | None = None) -> Iterator[str]:
    """Yield each model's name once it works without a network."""
    loading.load(settings.keyword_model, SentenceTransformer)
    yield settings.keyword_model
    writers = Plan.from_json(plan).writers if plan else ()
    for name, kind in (
        (settings.embedding_model, AutoModel),
        (settings.entailment_model, AutoModelForSequenceClassification),
        *((writer.model, AutoModelForCausalLM) for writer in writers if not writer.server),
    ):
        loading.load(name, kind.from_pretrained, use_safetensors=True)
        loading.load(name, AutoTokenizer.from_pretrained)
        yield name
