"""The keywords and vectors of a study's own texts. A model loads only for what is not stored."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from functools import partial

import numpy as np

from hallu import progress
from hallu.arrays import Singles
from hallu.models.cache import TEXTS_PER_BATCH, cached, in_working_order
from hallu.paper import cleaning, embeddings, keywords
from hallu.paper.keywords import Keywords
from hallu.store import keywords as stored
from hallu.store.studies import StudyRecord
from hallu.store.vectors import StudyCache


def keywords_of(study: StudyRecord, texts: Sequence[str]) -> list[Keywords]:
    settings, key = study.settings, keywords.recipe(study.settings)
    with study.db.read() as tx:
        rows = stored.load(tx, study.id, key, texts)
    found = {text: Keywords(*row) for text, row in rows.items()}
    missing = in_working_order(set(texts) - found.keys())
    vocabulary = sorted(keywords.candidates([cleaning.clean(settings, text) for text in missing]))
    word_vectors = sentence_vectors(study, vocabulary, stage="Embedding words")
    row_of = {word: row for row, word in enumerate(vocabulary)}
    for batch in progress.in_batches("Extracting keywords", missing, TEXTS_PER_BATCH):
        extracted = keywords.extract(
            settings, batch, lambda words: word_vectors[[row_of[word] for word in words]]
        )
        new = dict(zip(batch, extracted, strict=True))
        with study.db.write() as tx:
            stored.save(tx, study.id, key, {text: astuple(k) for text, k in new.items()})
        found |= new
    return [found[text] for text in texts]


def sentence_vectors(
    study: StudyRecord, texts: Sequence[str], *, stage: str = "Embedding texts"
) -> Singles:
    """Whole texts through the keyword model: unit length, shape (texts, width)."""
    compute = partial(embeddings.encode_sentences, study.settings)
    recipe = embeddings.sentence_recipe(study.settings)
    return np.array(cached(StudyCache(study), recipe, texts, compute, stage=stage))


def keyword_vectors(study: StudyRecord, strings: Sequence[str]) -> Singles:
    """Keyword strings through the embedding model: not normalised, shape (strings, width)."""
    compute = partial(embeddings.encode_keywords, study.settings)
    recipe = embeddings.keyword_recipe(study.settings)
    return np.array(cached(StudyCache(study), recipe, strings, compute, stage="Embedding keywords"))


def store_keyword_vectors(study: StudyRecord, strings: Iterable[str]) -> None:
    """Store what `keyword_vectors` would, with only one batch of vectors in memory."""
    cache, recipe = StudyCache(study), embeddings.keyword_recipe(study.settings)
    missing = in_working_order(set(strings).difference(cache.texts(recipe)))
    for batch in progress.in_batches("Embedding keywords", missing, TEXTS_PER_BATCH):
        borrowed = cache.load(recipe, batch)
        if new := [text for text in batch if text not in borrowed]:
            vectors = embeddings.encode_keywords(study.settings, new)
            cache.save(recipe, dict(zip(new, vectors, strict=True)))
