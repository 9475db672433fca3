"""Vectors of whole texts and of keyword strings. A model loads only for what is not yet stored."""

from collections.abc import Iterable, Sequence
from functools import partial

from hallu.arrays import Singles
from hallu.settings import Settings
from hallu.store import vectors
from hallu.store.studies import StudyRecord


def sentence_vectors(
    study: StudyRecord, texts: Sequence[str], *, stage: str = "Embedding texts"
) -> Singles:
    """Whole texts through the keyword model: unit length, shape (texts, width)."""
    compute = partial(encode_sentences, study.settings)
    recipe = sentence_recipe(study.settings)
    return vectors.cached(study, "embeddings", recipe, texts, compute, stage=stage)


def keyword_vectors(study: StudyRecord, strings: Sequence[str]) -> Singles:
    """Keyword strings through the embedding model: not normalised, shape (strings, width)."""
    compute = partial(encode_keywords, study.settings)
    recipe = keyword_recipe(study.settings)
    return vectors.cached(study, "embeddings", recipe, strings, compute, stage="Embedding keywords")


def store_keyword_vectors(study: StudyRecord, strings: Iterable[str]) -> None:
    """Make sure that `keyword_vectors` will find these stored."""
    compute = partial(encode_keywords, study.settings)
    recipe = keyword_recipe(study.settings)
    vectors.fill(study, "embeddings", recipe, strings, compute, stage="Embedding keywords")


def sentence_recipe(settings: Settings) -> str:
    return f"{settings.keyword_model} sentence {settings.precision}"


def keyword_recipe(settings: Settings) -> str:
    return f"{settings.embedding_model} {settings.pooling} {settings.precision}"


def encode_sentences(settings: Settings, texts: Sequence[str]) -> Singles:
    """`sentence_vectors` without the store, for one text or more."""
    from hallu.models.encoders import sentence_encoder

    return sentence_encoder(settings).encode(texts)


def encode_keywords(settings: Settings, strings: Sequence[str]) -> Singles:
    """`keyword_vectors` without the store, for one string or more."""
    from hallu.models.encoders import token_encoder

    return token_encoder(settings).encode(strings)
