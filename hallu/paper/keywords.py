"""Each text's ten keywords, by KeyBERT."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

import numpy as np

from hallu.arrays import Singles
from hallu.memo import Memo
from hallu.paper import cleaning, embeddings
from hallu.settings import Settings

MAX_KEYWORDS = 10
SHOWN_KEYWORDS = 5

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


def recipe(settings: Settings) -> str:
    """What stored keywords are keyed by, beside their text."""
    stop_words = settings.stop_words
    if not stop_words.isalpha():
        stop_words = sha256(stop_words.encode()).hexdigest()[:16]
    return f"{embeddings.sentence_recipe(settings).key} {stop_words} {settings.stemmer}"


def extract(
    settings: Settings,
    texts: Sequence[str],
    embed_words: Callable[[Sequence[str]], Singles] | None = None,
) -> list[Keywords]:
    """The keywords of each text. `embed_words` stands in for the keyword model on single words."""
    cleaned = [cleaning.clean(settings, text) for text in texts]
    # KeyBERT drops rows from a batch in which no text has a candidate, so those never reach it.
    documents = [text for text in dict.fromkeys(cleaned) if candidates([text])]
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


def candidates(cleaned: Sequence[str]) -> set[str]:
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
