"""Each text's ten keywords, by KeyBERT."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from hashlib import sha256

import numpy as np

from hallu import progress
from hallu.arrays import Singles
from hallu.memo import Memo
from hallu.paper import cleaning, embeddings
from hallu.settings import Settings
from hallu.store import keywords as stored
from hallu.store.studies import StudyRecord
from hallu.store.vectors import in_working_order

MAX_KEYWORDS = 10
TEXTS_PER_COMMIT = 512

_word_vectors: Memo[Singles] = Memo(20_000)


@dataclass(frozen=True)
class Keywords:
    """A text's keywords, best first. A text without any is unscorable by the paper's method.

    `cut` says that they were ranked against only as much of the text as fits the model's window.
    """

    words: tuple[str, ...]
    stems: tuple[str, ...]
    cut: bool

    def string(self, n: int) -> str:
        """What is embedded: the first n stems, or as many as there are."""
        return " ".join(self.stems[:n])


def keywords_of(study: StudyRecord, texts: Sequence[str]) -> list[Keywords]:
    """The keywords of each text, from the store where it has them."""
    settings, key = study.settings, recipe(study.settings)
    with study.db.read() as tx:
        rows = stored.load(tx, study.id, key, texts)
    found = {text: Keywords(*row) for text, row in rows.items()}
    missing = in_working_order(set(texts) - found.keys())
    vocabulary = sorted(_candidates([cleaning.clean(settings, text) for text in missing]))
    word_vectors = embeddings.sentence_vectors(study, vocabulary, stage="Embedding words")
    row_of = {word: row for row, word in enumerate(vocabulary)}
    for batch in progress.in_batches("Extracting keywords", missing, TEXTS_PER_COMMIT):
        extracted = extract(settings, batch, lambda words: word_vectors[[row_of[w] for w in words]])
        new = dict(zip(batch, extracted, strict=True))
        if study.id:
            with study.db.write() as tx:
                stored.save(tx, study.id, key, {text: astuple(k) for text, k in new.items()})
        found |= new
    return [found[text] for text in texts]


def recipe(settings: Settings) -> str:
    stop_words = settings.stop_words
    if not stop_words.isalpha():
        stop_words = sha256(stop_words.encode()).hexdigest()[:16]
    return f"{embeddings.sentence_recipe(settings)} {stop_words} {settings.stemmer}"


def extract(
    settings: Settings,
    texts: Sequence[str],
    embed_words: Callable[[Sequence[str]], Singles] | None = None,
) -> list[Keywords]:
    """`keywords_of` without the store."""
    cleaned = [cleaning.clean(settings, text) for text in texts]
    # KeyBERT drops rows from a batch in which no text has a candidate, so those never reach it.
    documents = [text for text in dict.fromkeys(cleaned) if _candidates([text])]
    embed_words = embed_words or partial(_remembered_word_vectors, settings)
    ranked = _rank(settings, documents, embed_words) if documents else {}
    return [ranked.get(text, Keywords((), (), False)) for text in cleaned]


def _remembered_word_vectors(settings: Settings, words: Sequence[str]) -> Singles:
    """Embedding a text's words costs thrice the text itself, and the same ones keep coming."""
    key = embeddings.sentence_recipe(settings)
    found = {word: known for word in words if (known := _word_vectors.get((key, word))) is not None}
    if new := [word for word in words if word not in found]:
        for word, vector in zip(new, embeddings.encode_sentences(settings, new), strict=True):
            found[word] = _word_vectors.put((key, word), vector.copy())
    return np.stack([found[word] for word in words])


def _candidates(cleaned: Sequence[str]) -> set[str]:
    """The words that KeyBERT's vectorizer finds in cleaned texts."""
    return {word for text in cleaned for word in text.split() if len(word) > 1}


def _rank(
    settings: Settings, documents: list[str], embed_words: Callable[[Sequence[str]], Singles]
) -> dict[str, Keywords]:
    from keybert import KeyBERT
    from keybert.backend import BaseEmbedder

    from hallu.models.encoders import sentence_encoder

    encoder = sentence_encoder(settings)

    class WordEmbedder(BaseEmbedder):  # type: ignore[misc]
        # KeyBERT asks for the words itself, so their vectors cannot be in the wrong order.
        def embed(self, words: Sequence[str], verbose: bool = False) -> Singles:
            return embed_words(list(words))

    scored = KeyBERT(WordEmbedder()).extract_keywords(
        documents,
        top_n=MAX_KEYWORDS,
        stop_words=None,  # Cleaning has dropped those of the study's language.
        doc_embeddings=encoder.encode(documents),
    )
    if len(documents) == 1:
        scored = [scored]
    stem = cleaning.stemmer(settings)
    found = {}
    for text, pairs, tokens in zip(documents, scored, encoder.token_counts(documents), strict=True):
        words = tuple(str(word) for word, _ in pairs)
        found[text] = Keywords(words, tuple(map(stem, words)), tokens > encoder.window)
    return found
