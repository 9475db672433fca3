"""Other kinds of model and machine than the default ones work, or are refused."""

import numpy as np
import pytest
import torch
import transformers as hf
from numpy.testing import assert_allclose
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from hallu import HalluError, progress
from hallu.models import encoders, entailment, loading
from tests.tiny_models import save_encoder, save_inference_model, save_tokenizer

TEXTS = ["waa wab wac", "wba", "wca [END] wcb wcc wcd"]
PAIRS = list(zip(TEXTS, reversed(TEXTS), strict=True))


def test_bart_gives_probabilities_and_states_whatever_the_batch(tmp_path):
    config = hf.BartConfig(
        vocab_size=save_tokenizer(tmp_path, pairs=True),
        id2label=dict(enumerate(["contradiction", "neutral", "entailment"])),
        **dict.fromkeys(("d_model", "encoder_ffn_dim", "decoder_ffn_dim"), 32),
        **dict.fromkeys(("encoder_layers", "decoder_layers"), 2),
        pad_token_id=0,
        eos_token_id=1,
    )
    hf.BartForSequenceClassification(config).save_pretrained(tmp_path)
    model = entailment.InferenceModel(str(tmp_path))
    for read, width in ((model.probabilities, 2), (model.states, 64)):
        assert read(PAIRS).shape == (3, width)
        assert_allclose(read(PAIRS), np.vstack([read([pair]) for pair in PAIRS]), atol=1e-5)


def test_a_model_that_cannot_tell_contradiction_is_refused(tmp_path):
    name = save_inference_model(tmp_path, labels=("entailment", "not_entailment"))
    with pytest.raises(HalluError, match=r"entailment, not_entailment\. Choose one that has both"):
        entailment.InferenceModel(name)


def test_a_static_keyword_model_gives_its_own_vectors(tmp_path):
    save_tokenizer(tmp_path / "words")
    table = StaticEmbedding(hf.AutoTokenizer.from_pretrained(tmp_path / "words"), embedding_dim=8)
    model = SentenceTransformer(modules=[table], device="cpu")
    model.save(str(tmp_path / "static"), create_model_card=False)
    encoder = encoders.SentenceEncoder(str(tmp_path / "static"), "float32")
    assert_allclose(
        encoder.encode(TEXTS), model.encode(TEXTS, normalize_embeddings=True), atol=1e-6
    )
    assert encoder.token_counts(TEXTS) == [3, 1, 5]


def test_a_keyword_models_default_prompt_is_applied(tmp_path):
    prompted = {"prompts": {"similar": "whh whg "}, "default_prompt_name": "similar"}
    model = SentenceTransformer(save_encoder(tmp_path / "bert"), device="cpu", **prompted)
    model.save(str(tmp_path / "prompted"), create_model_card=False)
    found = encoders.SentenceEncoder(str(tmp_path / "prompted"), "float32").encode(TEXTS)
    assert_allclose(found, model.encode(TEXTS, normalize_embeddings=True), atol=1e-5)
    assert not np.allclose(found, model.encode(TEXTS, prompt="", normalize_embeddings=True))


@pytest.mark.parametrize(
    ("name", "prompts", "expected"),
    [
        ("intfloat/e5-small-v2", {}, "query: "),
        ("/models/multilingual-e5-large", {}, "query: "),
        ("intfloat/multilingual-e5-large-instruct", {}, ""),
        ("a/both-sides", {"query": "q: ", "document": "d: "}, "q: "),
        ("a/search", {"query": "Find passages for: ", "document": ""}, ""),
    ],
)
def test_a_model_that_always_needs_a_prompt_gets_one(name, prompts, expected):
    assert encoders.prompt_for(name, prompts, None) == expected


def test_a_plain_encoder_as_the_keyword_model_is_pointed_out(tmp_path):
    warnings = []
    with progress.listen(on_warning=warnings.append):
        encoders.SentenceEncoder(save_encoder(tmp_path), "float32")
    assert "is not a sentence-transformers model" in warnings[0]


def test_a_batch_is_halved_when_mps_runs_out_of_memory_and_for_no_other_error():
    def run(batch):
        if len(batch) > 2:
            raise RuntimeError("MPS backend out of memory (MPS allocated: 17.9 GB)")
        return [2 * each for each in batch]

    assert loading.halving(run, range(7)) == [0, 2, 4, 6, 8, 10, 12]
    with pytest.raises(RuntimeError, match="size of tensor"):
        loading.halving(lambda batch: torch.ones(2) + torch.ones(3), range(7))


def test_emulated_bfloat16_is_not_used(monkeypatch):
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation
    )
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True})
    assert {encoders.number_format("bfloat16", device) for device in ("cuda", "cpu")} == {
        torch.float32
    }
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    assert encoders.number_format("bfloat16", "cpu") == torch.bfloat16


def test_without_the_private_names_the_plain_path_gives_the_same_outputs(tmp_path, monkeypatch):
    name = save_inference_model(tmp_path)
    patched = entailment.InferenceModel(name).probabilities(PAIRS)
    monkeypatch.setattr(loading, "_packed", lambda weight: torch.ops.mkldnn.renamed(weight))
    monkeypatch.setattr(loading, "_packing_works", loading._packing_works.__wrapped__)
    plain = entailment.InferenceModel(name)
    encoder = plain._model.base_model.encoder
    del encoder.position_buckets
    entailment.narrow_relative_positions(plain._model, 4)
    assert [
        m for m in plain._model.modules() if {"forward", "get_rel_embedding"} & {*vars(m)}
    ] == []
    encoder.position_buckets = 256
    monkeypatch.setattr(entailment, "narrow_relative_positions", lambda *_: None)
    assert_allclose(plain.probabilities(PAIRS), patched, atol=1e-5)
