"""Keywords and embeddings, held to KeyBERT and transformers called plainly."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from keybert import KeyBERT
from nltk.stem import PorterStemmer
from numpy.testing import assert_allclose, assert_array_equal
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, AutoTokenizer

from hallu.models import encoders, loading
from hallu.paper import cleaning, embeddings, keywords
from hallu.settings import Settings
from hallu.store import studies
from hallu.studies.analysis import features

TEXTS = [
    "The global economy slowed as rich economies raised interest rates to fight inflation, while "
    "energy prices, wages, trade, housing and public debt worried central bankers in 2023.",
    "No.",
    "Argentina did not lose the World Cup final in Qatar.",
    "",
    "Zürich's café_owners earn 3.5% more than São Paulo's.",
    "7",
    "Argentina did not lose the World Cup final in Qatar.",
]
STRINGS = ["economi", "economi pandem trend tariff macroeconom", "swami mistak", "economi"]


@pytest.fixture
def study(db):
    with db.write() as tx:
        return studies.create(db, tx, "features", Settings())


@pytest.fixture(scope="module")
def minilm():
    return loading.load(Settings().keyword_model, SentenceTransformer, device="cpu")


def forbid_models(monkeypatch):
    for name in ("sentence_encoder", "token_encoder"):
        monkeypatch.setattr(encoders, name, lambda _: pytest.fail("A model was used"))


def test_keywords_are_plain_keyberts(study, minilm, monkeypatch):
    found = features.keywords_of(study, TEXTS)
    for text, own in zip(TEXTS, found, strict=True):
        scored = KeyBERT(minilm).extract_keywords(cleaning.clean(study.settings, text), top_n=10)
        assert own.words == tuple(word for word, _ in scored)
        assert own.stems == tuple(map(PorterStemmer().stem, own.words))
    assert [len(own.words) for own in found] == [10, 0, 7, 0, 6, 0, 7]
    assert found[0].string(10).split().count("economi") == 2
    assert found[2].string(10) == found[2].string(7) != found[2].string(6)
    assert [keywords.extract(study.settings, [text])[0] for text in TEXTS] == found
    forbid_models(monkeypatch)
    assert features.keywords_of(study, TEXTS) == found


def test_text_is_marked_cut_from_one_token_past_the_window():
    fits, too_long = keywords.extract(Settings(), ["paris " * 254, "paris " * 255])
    assert (fits.cut, too_long.cut) == (False, True)


def test_keyword_vectors_are_berts_mean_or_cls(study):
    name = study.settings.embedding_model
    tokenizer = loading.load(name, AutoTokenizer.from_pretrained)
    bert = loading.load(name, AutoModel.from_pretrained)
    with torch.no_grad():
        states = [bert(**tokenizer(text, return_tensors="pt"))[0][0].numpy() for text in STRINGS]
    found = features.keyword_vectors(study, STRINGS)
    assert found.dtype == np.float32
    assert_allclose(found, [state.mean(axis=0) for state in states], atol=1e-4)
    cls = replace(study, settings=Settings(pooling="cls"))
    assert_allclose(features.keyword_vectors(cls, STRINGS), [s[0] for s in states], atol=1e-4)


def test_sentence_vectors_are_the_models_own_and_are_stored_once(study, minilm, monkeypatch):
    found = features.sentence_vectors(study, TEXTS)
    assert_allclose(found, minilm.encode(TEXTS, normalize_embeddings=True), atol=1e-5)
    forbid_models(monkeypatch)
    assert_array_equal(features.sentence_vectors(study, TEXTS), found)
    with study.db.read() as tx:
        assert tx.value("SELECT count(*) FROM embeddings") == len(set(TEXTS))


def test_without_a_study_nothing_is_stored(study):
    assert keywords.extract(study.settings, TEXTS[2:3])[0].words
    with study.db.read() as tx:
        assert tx.value("SELECT count(*) FROM embeddings") == 0
        assert tx.value("SELECT count(*) FROM keywords") == 0


def test_threads_share_a_model():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: keywords.extract(Settings(), [text])[0], TEXTS))
    assert together == keywords.extract(Settings(), TEXTS)


def test_bfloat16_moves_vectors_only_slightly(monkeypatch):
    # Forced, so that the format is tried on processors that only emulate it.
    monkeypatch.setattr(encoders, "number_format", lambda *_: torch.bfloat16)
    reduced = encoders.SentenceEncoder(Settings().keyword_model, "bfloat16").encode(STRINGS)
    monkeypatch.undo()
    errors = np.linalg.norm(reduced - embeddings.encode_sentences(Settings(), STRINGS), axis=1)
    assert 1e-4 < errors.max() < 0.03


def test_batches_hold_every_text_once_within_the_budget_and_with_little_padding():
    lengths = np.random.default_rng(0).integers(3, 60, 2000).tolist()
    batches = list(encoders.length_batches(lengths, 1024))
    assert sorted(index for batch in batches for index in batch) == list(range(2000))
    padded = [len(batch) * max(lengths[index] for index in batch) for batch in batches]
    assert max(padded) <= 1024
    assert sum(padded) < 1.04 * sum(lengths)
