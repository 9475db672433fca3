"""Vectors of whole texts and of keyword strings, and the recipes that they are cached under."""

from collections.abc import Sequence

from hallu.arrays import Singles
from hallu.models.cache import Recipe
from hallu.settings import Settings


def sentence_recipe(settings: Settings) -> Recipe:
    return Recipe(settings.keyword_model, f"sentence {settings.precision}", is_embedding=True)


def keyword_recipe(settings: Settings) -> Recipe:
    output = f"{settings.pooling} {settings.precision}"
    return Recipe(settings.embedding_model, output, is_embedding=True)


def encode_sentences(settings: Settings, texts: Sequence[str]) -> Singles:
    """One text or more through the keyword model: unit length, shape (texts, width)."""
    from hallu.models.encoders import sentence_encoder

    return sentence_encoder(settings).encode(texts)


def encode_keywords(settings: Settings, strings: Sequence[str]) -> Singles:
    """Keyword strings through the embedding model: not normalised, shape (strings, width)."""
    from hallu.models.encoders import token_encoder

    return token_encoder(settings).encode(strings)
