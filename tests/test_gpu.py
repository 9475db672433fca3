"""The CUDA paths against the CPU's results. They use random-weight models and need no network."""

import numpy as np
import pytest
import torch

from hallu import Settings, progress
from hallu.generation import capacity
from hallu.generation.local import LocalModel
from hallu.generation.plan import Plan, Request, Sampling, Writer
from hallu.generation.presets import as_questions
from hallu.models import loading
from hallu.models.encoders import SentenceEncoder, TokenEncoder
from hallu.models.entailment import InferenceModel
from hallu.models.reader import ReaderModel
from hallu.models.traces import Turn
from hallu.paper import distances, gpu
from tests.tiny_models import WORDS, save_encoder, save_inference_model, save_writer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA GPU.")

TEXTS = [" ".join(np.random.default_rng(size).choice(WORDS, size)) for size in range(1, 60)]


def test_a_study_runs_from_4_bit_generation_to_a_verdict(empty, tmp_path):
    encoder = save_encoder(tmp_path / "encoder")
    study = empty.generate(
        "gpu",
        hallucinated_model=save_writer(tmp_path / "old", 1),
        genuine_model=save_writer(tmp_path / "new", 2),
        questions=TEXTS[2:12],
        samples=10,
        max_new_tokens=24,
        settings=Settings(
            keyword_model=encoder,
            embedding_model=encoder,
            entailment_model=save_inference_model(tmp_path / "inference"),
        ),
        analyze=True,
    )
    rows = study.responses()
    assert set(zip(rows["device"], rows["weights"], strict=True)) == {("cuda", "nf4")}
    assert study.grid()["accuracy"].notna().any()
    study.fit()
    assert np.isfinite(study.check(TEXTS[9], question=TEXTS[2], samples=TEXTS[5:8]).score)


def test_running_out_of_memory_halves_the_batch_and_goes_on(tmp_path):
    folder = save_writer(tmp_path, window=20_000)
    model = LocalModel(folder, Sampling(max_new_tokens=4000))
    requests = [Request(TEXTS[3], seed) for seed in range(512)]
    torch.cuda.empty_cache()
    # The whole batch's cache takes a gigabyte.
    room = torch.cuda.memory_reserved() + 400e6
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    warnings = []
    try:
        with progress.listen(on_warning=warnings.append):
            completions = model.complete(requests)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert len(completions) == 512
    assert "halved" in warnings[0]


def test_the_memory_estimate_is_for_4_bit_weights(tmp_path):
    folder = save_writer(tmp_path)
    plan = Plan(questions=as_questions(["waa"]), writers=(Writer(folder),))
    footprint = capacity.footprint(folder, plan)
    assert (footprint.weights, footprint.fits) == ("nf4", True)


def test_embeddings_and_entailment_agree_with_the_cpu(tmp_path, monkeypatch):
    encoder, inference = save_encoder(tmp_path / "a"), save_inference_model(tmp_path / "b")
    pairs = list(zip(TEXTS, TEXTS[::-1], strict=True))

    def outputs():
        reader = InferenceModel(inference)
        return [
            TokenEncoder(encoder, "float32", "mean").encode(TEXTS),
            SentenceEncoder(encoder, "float32").encode(TEXTS),
            reader.probabilities(pairs),
            reader.states(pairs),
        ]

    on_gpu = outputs()
    monkeypatch.setattr(loading, "best_device", lambda: "cpu")
    for found, expected in zip(on_gpu, outputs(), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_distances_agree_with_the_cpu(monkeypatch):
    vectors = np.random.default_rng(0).normal(size=(1024, 768)).astype(np.float32)
    ps = [0.5, 1, 2, 3]
    assert gpu.available()
    monkeypatch.setattr(distances, "MIN_GPU_DIFFERENCES", 0)
    on_gpu = distances.within(vectors, ps)
    monkeypatch.setattr(gpu, "available", lambda: False)
    np.testing.assert_allclose(on_gpu, distances.within(vectors, ps), rtol=1e-5)


def test_the_reader_in_4_bit_reads_together_as_it_does_one_by_one(tmp_path):
    reader, turns = ReaderModel(save_writer(tmp_path)), [Turn(TEXTS[3], t) for t in TEXTS[4:12]]
    assert reader._causal.model.is_loaded_in_4bit
    for turn, trace in zip(turns, reader.read(turns), strict=True):
        np.testing.assert_allclose(trace.logprobs, reader.read([turn])[0].logprobs, atol=0.1)
